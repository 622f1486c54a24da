"""The half of `mma`'s result that says where elements are."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from isalab.catalog.bits import REGISTER_BITS
from isalab.errors import IsalabError
from isalab.markup import page
from isalab.matrix import card
from isalab.matrix.comparison import compare_layouts
from isalab.matrix.configuration import Configuration
from isalab.matrix.formula_text import formula_text
from isalab.matrix.placement import SHARED_MEMORY, Placement


class MmaLayouts:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

    @property
    def card(self) -> "pd.Series[Any]":
        """Shape, cycles, co-execution, size and alignment."""
        facts = card.facts(self._configuration)
        return pd.Series(
            {name: pd.NA if fact is None else fact for name, fact in facts.items()}, dtype=object
        )

    @property
    def operands(self) -> pd.DataFrame:
        """A row per operand: its shape, type and registers, and what its layout was checked against."""
        return card.operands(self._configuration)

    @property
    def modifiers(self) -> pd.DataFrame:
        """A row for each legal value of each modifier."""
        return card.modifiers(self._configuration)

    def layout(self, operand: str) -> pd.DataFrame:
        """The place of every element of an operand, as `isalab.layout` gives it.

        Args:
            operand: `"A"`, `"B"`, `"C"`, `"D"`, the sparse index `"K"`, or a scale, `"SA"` or `"SB"`.

        Example:
            >>> mfma = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
            >>> mfma.layout("D")[["row", "col", "lane", "register"]].tail(2)
                 row  col  lane  register
            254   15   14    62         3
            255   15   15    63         3
        """
        placement, operation = self._placement(operand), self._configuration.operation
        frame = placement.frame()
        if operation.form and operation.form.opcode in ("ldmatrix", "stmatrix"):
            frame["address_lane"] = frame["block"] * operation.m + frame["row"]
        frame.attrs = {
            "instruction": operation.name,
            "target": operation.target.name,
            "wave": operation.wave,
            "operand": placement.operand,
            "storage": placement.storage,
            "slot_bits": placement.item_bits,
            "order": self._configuration.order,
            "modifiers": dict(self._configuration.values),
            "checked_against": self._configuration.checked_against(operand),
            "note": placement.dispute or placement.note,
        }
        return frame

    def locate(self, operand: str, row: int, col: int, block: int = 0) -> pd.DataFrame:
        """Where one element is.

        Args:
            operand: Its operand, such as `"A"`.
            row, col: The element. A sparse A counts its zeros.
            block: Its block, for an instruction that has several.

        Returns:
            A row of `layout` for each copy of the element.

        Example:
            >>> wmma = isalab.mma("v_wmma_f32_16x16x16_f16", "gfx1100")
            >>> wmma.locate("A", 3, 5)[["lane", "register", "bit_offset"]]
               lane  register  bit_offset
            0     3         2          16
            1    19         2          16
        """
        placement = self._placement(operand)
        wanted = {"block": block, "row": row, "col": col}
        for (name, index), size in zip(wanted.items(), placement.shape, strict=True):
            _check_index(f"A {name} of {placement.operand}", index, size)
        return _matching(self.layout(operand), **wanted)

    def elements(self, operand: str, lane: int | None = None, register: int | None = None) -> pd.DataFrame:
        """The elements that a lane or a register holds.

        Args:
            operand: Their operand, such as `"A"`.
            lane: Keeps only this lane.
            register: Keeps only this register, counted from the operand's first.

        Returns:
            Rows of `layout`, in the order of their lanes, registers and bits.

        Example:
            >>> mfma = isalab.mma("v_mfma_f32_16x16x16_f16", "MI300X")
            >>> mfma.elements("A", lane=17, register=1)[["row", "col", "bit_offset"]]
               row  col  bit_offset
            0    1    6           0
            1    1    7          16
        """
        frame = self.layout(operand)
        if frame.attrs["storage"] == SHARED_MEMORY:
            raise IsalabError(
                f"{frame.attrs['operand']} is in shared memory. Its `layout` has the addresses."
            )
        if lane is not None:
            _check_index("A lane", lane, self._configuration.operation.wave)
            frame = _matching(frame, lane=lane)
        if register is not None:
            _check_index(
                f"A register of {frame.attrs['operand']}", register, self._placement(operand).registers
            )
            # An fp64 or fp6 element can reach into the next register.
            last = frame["register"] + (frame["bit_offset"] + frame["bits"] - 1) // REGISTER_BITS
            frame = frame[(frame["register"] <= register) & (register <= last)]
        return frame.sort_values(["lane", "register", "bit_offset"], ignore_index=True)

    def inputs(self, row: int, col: int, block: int = 0) -> pd.DataFrame:
        """The elements that feed one element of D.

        Args:
            row, col: The element of D.
            block: Its block, for an instruction that has several.

        Returns:
            Rows of `layout` for each other operand, which the column `operand` names.

        Example:
            >>> feeding = isalab.mma("v_mfma_f32_32x32x2_f32", "MI300X").inputs(3, 5)
            >>> feeding[["operand", "row", "col", "lane", "register"]]
              operand  row  col  lane  register
            0       A    3    0     3         0
            1       A    3    1    35         0
            2       B    0    5     5         0
            3       B    1    5    37         0
            4       C    3    5     5         3
        """
        self.locate("D", row, col, block)
        parts = {}
        if self._configuration.operation.is_move:
            raise IsalabError(f"{self._configuration.operation.name} only moves data, so D has no inputs.")
        for operand in self._configuration.placed_operands():
            if operand != "D":
                across, down = self._placement(operand).axes
                fixed = ({"row": row} if across == "i" else {}) | ({"col": col} if down == "j" else {})
                parts[operand] = _matching(self.layout(operand), block=block, **fixed)
        frame = pd.concat(parts, names=["operand", None]).reset_index(level=0).reset_index(drop=True)
        return frame.astype({"operand": "string"})

    def formula(self, operand: str) -> str:
        """An operand's layout as lines of Python: from an element to its place, and back.

        Args:
            operand: An operand, such as `"D"`.

        Example:
            >>> print(isalab.mma("v_wmma_f32_16x16x16_f16", "gfx1100").formula("D"))
            # Where D[i][j] is
            lane = j + 16 * (i % 2)
            item = i // 2
            register = item
            bit_offset = 0
            <BLANKLINE>
            # What a place holds
            item = register
            i = lane // 16 + 2 * item
            j = lane % 16
        """
        return formula_text(self._placement(operand))

    def compare(self, other: "MmaLayouts") -> pd.DataFrame:
        """How the layouts of two instructions differ.

        Args:
            other: Another result of `isalab.mma`.

        Returns:
            A row per operand. `verdict` is `identical`, `different`, `unknown` or `K permuted`. The last
            means that all operands renumber K alike, by `k_permutation`, so the product is the same.

        Example:
            >>> rdna3, rdna4 = (isalab.mma("v_wmma_f32_16x16x16_f16", name) for name in ("RDNA3", "RDNA4"))
            >>> rdna3.compare(rdna4)[["verdict", "detail"]]
                       verdict                         detail
            operand
            A        different  copies 2 → 1, registers 8 → 4
            B        different  copies 2 → 1, registers 8 → 4
            C        different       224 of 256 elements move
            D        different       224 of 256 elements move
        """
        if not isinstance(other, MmaLayouts):
            raise IsalabError(f"Compare with another result of isalab.mma, not with {other!r}.")
        return compare_layouts(self._configuration, other._configuration)

    def __repr__(self) -> str:
        return card.card_text(self._configuration)

    def _repr_html_(self) -> str:
        operation = self._configuration.operation
        title = f"{operation.name} on {operation.target.name}"
        return page("card", title=title, summary=card.summary(self._configuration), operands=self.operands)

    def _placement(self, operand: str) -> Placement:
        self._configuration.warn_of_dispute(operand)
        return self._configuration.placement(operand)


def _check_index(what: str, index: object, size: int) -> None:
    if not isinstance(index, Integral) or not 0 <= int(index) < size:
        raise IsalabError(f"{what} is a whole number from 0 to {size - 1}, not {index!r}.")


def _matching(frame: pd.DataFrame, **wanted: int) -> pd.DataFrame:
    matches = np.logical_and.reduce([frame[name].to_numpy() == value for name, value in wanted.items()])
    return frame[matches].reset_index(drop=True)
