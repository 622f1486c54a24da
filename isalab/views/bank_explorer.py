"""The LDS bank explorer."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import ipywidgets
import pandas as pd
import traitlets

from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError, choice
from isalab.execution.banks.fragments import fragment_shape
from isalab.execution.banks.tiles import Tile
from isalab.frames import frame_rows
from isalab.markup import render
from isalab.matrix.operations import register_names
from isalab.plots.geometry.banks import bank_picture
from isalab.views.base import Shown, State, View
from isalab.views.controls import Chips
from isalab.views.fields import number_field, offer
from isalab.views.python_line import call
from isalab.views.spelling import (
    Name,
    target_name,
)

_PLAIN_FP16 = re.compile(r"v_(mfma|wmma)_f32_16x16x\d\d_?f16|mma.sync.aligned.m16n8k16.*f32.f16.f16.f32")


class BankExplorer(View):
    """Draws a matrix operand's tile by LDS bank, and ranks the paddings and swizzles of that tile.

    `.frame` is that of `isalab.lds_layouts`.

    Args:
        instruction: The matrix instruction that uses the tile.
        target: A target or device.
        operand: `"A"`, `"B"`, `"C"` or `"D"`.
        rows, cols: The size of the tile, in elements.
        major: Whether the tile is stored by `"row"` or by `"column"`. The default gives the widest reads.
        arrangement: The layout to draw: a `layout` of the frame, or `"best"`.
        side: The access to draw: `"read"` or `"write"`.
        phase: The number of the group of lanes to mark in the tile.

    Example:
        >>> view = isalab.views.BankExplorer("v_mfma_f32_16x16x32_f16", "MI355X", "A", 64, 64)
        >>> view.frame.set_index("layout").loc["plain", "read_ways"].item()
        4
    """

    instruction = traitlets.Any().tag(state=True)
    target = Name(target_name)
    operand = traitlets.Any().tag(state=True)
    rows = traitlets.Any().tag(state=True)
    cols = traitlets.Any().tag(state=True)
    major = traitlets.Any().tag(state=True)
    arrangement = traitlets.Any().tag(state=True)
    side = traitlets.Any().tag(state=True)
    phase = traitlets.Any().tag(state=True)

    def __init__(
        self,
        instruction: str = "v_mfma_f32_16x16x32_f16",
        target: TargetLike = "gfx950",
        operand: str = "A",
        rows: int = 64,
        cols: int = 64,
        *,
        major: str | None = None,
        arrangement: str = "plain",
        side: str = "read",
        phase: int = 0,
    ) -> None:
        tile = {"instruction": instruction, "operand": operand, "rows": rows, "cols": cols, "major": major}
        super().__init__(target=target, arrangement=arrangement, side=side, phase=phase, **tile)
        self._menus = {
            name: ipywidgets.Dropdown(description=label, layout={"width": width})
            for name, label, width in (
                ("target", "Target", "150px"),
                ("instruction", "Instruction", "400px"),
                ("arrangement", "Layout", "330px"),
            )
        }
        self._operands, self._phases = Chips("Operand", {name: name for name in "ABCD"}), Chips("Phase", {})
        self._on_input(self._menus["target"], lambda name: self._follow(target=name))
        self._on_input(self._menus["instruction"], lambda name: self._follow(instruction=name))
        self._on_input(self._operands, lambda name: self._follow(operand=name))
        self._on_input(self._menus["arrangement"], lambda name: self._update(arrangement=name))
        self._on_input(self._phases, lambda number: self._update(phase=number))
        stored = Chips("Stored by", {None: "widest reads", "row": "row", "column": "column"})
        self._start(
            [self._menus["target"], self._menus["instruction"], self._operands],
            [
                number_field(self, "rows", "Rows", 4),
                number_field(self, "cols", "Columns", 4),
                self._linked("major", stored),
            ],
            [
                self._menus["arrangement"],
                self._linked("side", Chips("Access", {"read": "read", "write": "write"})),
                self._phases,
            ],
        )

    def _follow(self, **state: Any) -> None:
        """Keeps what the new choice allows, and grows the tile to whole fragments."""
        settings = self._settings() | state
        with suppress(IsalabError):
            settings |= fitted_tile(
                *(settings[name] for name in ("instruction", "target", "operand", "rows", "cols"))
            )
        self._update(**settings | {"arrangement": "best" if self.arrangement != "plain" else "plain"})

    def _offer(self, name: str, options: dict[str, str]) -> None:
        offer(self._menus[name], [(label, key) for key, label in options.items()], str(getattr(self, name)))

    def _show(self) -> Shown:
        self._offer("target", {name: name for name in all_targets() if _instructions(name)})
        known = _instructions(self.target) if self.target in all_targets() else []
        self._offer("instruction", {name: name for name in known})
        self._offer("arrangement", {})
        self._operands.value, self._phases.options, self._phases.value = self.operand, [], None
        settings = (str(self.instruction), self.target, str(self.operand), self.rows, self.cols)
        if not all(isinstance(size, int) for size in settings[3:]):
            raise IsalabError("The rows and the columns must be whole numbers.")
        tile, frame = _ranked(*settings, str(self.major) if self.major else None)
        rows = {row["layout"]: row for row in frame_rows(frame)}
        labels = {name: f"{name} · {row['cycles']:,} cycles" for name, row in rows.items()}
        self._offer("arrangement", {"best": "the best"} | labels)
        # A swizzle that a smaller tile has no room for gives way to the best.
        name = str(self.arrangement) if str(self.arrangement) in rows else next(iter(rows))
        arrangement = next(each for each in tile.arrangements() if each.name == name)
        side = choice("access", self.side, ("read", "write"))
        moves = tile.accesses(arrangement)[side]
        phase = self.phase if isinstance(self.phase, int) else 0
        picture = bank_picture(tile, arrangement, moves, phase)
        self._phases.options = [(number, str(number)) for number in range(min(len(picture.phases), 16))]
        self._phases.value = phase = phase % len(picture.phases)
        values = {"tile": tile, "picture": picture, "moves": moves, "side": side, "phase": phase}
        body = render("bank_explorer", rows=list(rows.values()), chosen=rows[name], **values)
        return Shown(frame, call("lds_layouts", *settings, major=self.major or None), body)


def fitted_tile(instruction: object, target: str, operand: object, rows: object, cols: object) -> State:
    """The instruction if the target has it, else one that it has, with a tile of whole fragments."""
    known = _instructions(find_target(target).name)
    if instruction not in known:
        instruction = next(iter([*filter(_PLAIN_FP16.fullmatch, known), *known]), "")
    sizes = (size if isinstance(size, int) and size > 0 else 64 for size in (rows, cols))
    steps = _fragment_shape(str(instruction), target, str(operand))
    rows, cols = (-(-size // step) * step for size, step in zip(sizes, steps, strict=True))
    return {"instruction": instruction, "target": target, "rows": rows, "cols": cols}


@cache
def _instructions(target: str) -> list[str]:
    return list(register_names(all_targets()[target]))


@lru_cache(maxsize=8)
def _ranked(
    instruction: str, target: str, operand: str, rows: int, cols: int, major: str | None
) -> tuple[Tile, pd.DataFrame]:
    tile = Tile(instruction, target, operand, rows, cols, major=major)
    return tile, tile.frame()


_fragment_shape = lru_cache(maxsize=256)(fragment_shape)
