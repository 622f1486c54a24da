"""The instruction browser."""

from collections.abc import Iterable

import ipywidgets
import traitlets

from isalab.catalog.lookup import TargetLike
from isalab.catalog.targets import architectures
from isalab.errors import IsalabError
from isalab.frames import Row, frame_rows
from isalab.machine_code.bundled import isa_targets
from isalab.machine_code.search import generations, search_instructions
from isalab.markup import render
from isalab.porting.names import phantoms
from isalab.porting.subjects import Subject
from isalab.views.base import Shown, View
from isalab.views.controls import Picker
from isalab.views.python_line import call
from isalab.views.spelling import (
    Names,
    target_name,
)

DEFAULT_TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250")
_MOST_ROWS = 200


class InstructionBrowser(View):
    """Searches the instructions, and shows which targets have each match.

    `.frame` is that of `isalab.search_instructions`.

    Args:
        search: Words to look for in mnemonics, groups, encodings and summaries.
        targets: The targets to give a column each.

    Example:
        >>> isalab.views.InstructionBrowser("xf32 32x32", ["gfx942", "gfx950"]).frame.index.tolist()
        ['v_mfma_f32_32x32x4_xf32']
    """

    search = traitlets.Unicode().tag(state=True)
    targets = Names(target_name)

    def __init__(
        self,
        search: str = "ds_ b64 read",
        targets: Iterable[TargetLike] = DEFAULT_TARGETS,
    ) -> None:
        super().__init__(search=search, targets=targets)
        box = ipywidgets.Text(description="Search", placeholder="such as mfma f8, or transpose")
        groups = {
            found.name: [name for name in isa_targets() if name in found.targets] for found in architectures()
        }
        picker = Picker("Targets", groups, {"Every generation": generations()})
        self._start([self._linked("search", box), self._linked("targets", picker)])

    def _show(self) -> Shown:
        if not self.targets:
            raise IsalabError("Pick at least one target.")
        frame = search_instructions(self.search, self.targets)
        listed = frame_rows(frame.head(_MOST_ROWS).reset_index())
        unreal = {target: phantoms(Subject.named(target)) for target in self.targets}
        doubted = [(row, at) for row in listed for at in self.targets if row["mnemonic"] in unreal[at]]
        for row, target in doubted:
            row[target] += " †"
        rows = [row | {"alias": _shared_alias(row, self.targets)} for row in listed]
        body = render(
            "instruction_browser", rows=rows, total=len(frame), targets=self.targets, is_doubted=bool(doubted)
        )
        return Shown(frame, call("search_instructions", self.search, self.targets), body)


def _shared_alias(row: Row, targets: list[str]) -> str | None:
    """An alias is named once, under the mnemonic, unless it stands for different things."""
    aliases = {text for target in targets if (text := row[target]) and text.startswith("→")}
    return aliases.pop() if len(aliases) == 1 else None
