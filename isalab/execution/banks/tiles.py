"""Paddings and XOR swizzles of a matrix operand's tile in LDS, and their bank conflicts."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import gcd
from numbers import Integral

import numpy as np
import pandas as pd

from isalab.catalog.bits import REGISTER_BITS
from isalab.catalog.lookup import TargetLike, find_target
from isalab.errors import IsalabError, choice
from isalab.execution.banks.access import MATRIX_ROWS, BankAccess, access_name, access_of
from isalab.execution.banks.counting import count_conflicts
from isalab.execution.banks.fragments import run_length, shape_of, stored_places
from isalab.frames import Row, build_frame
from isalab.matrix.mma import layout
from isalab.numerics.arrays import Array

WIDEST = 16  # Bytes that one lane moves.
_MOST_BYTES = 1 << 19  # More than any LDS holds.
_COLUMNS = {
    "layout": "string",
    **dict.fromkeys(("write_ways", "read_ways", "cycles", "bytes"), "Int64"),
    **dict.fromkeys(("formula", "write", "read"), "string"),
    **dict.fromkeys(("write_cycles", "read_cycles", "pad", "chunk", "per_phase", "max_phase"), "Int64"),
    "basis": "string",
}


@dataclass(frozen=True)
class Arrangement:
    """A line is a row of a row-major tile, or a column of a column-major one. Sizes are in elements."""

    pad: int = 0
    chunk: int = 0  # Neighbours that a swizzle keeps together.
    per_phase: int = 1  # Lines that share an XOR value.
    max_phase: int = 1  # XOR values.

    @property
    def name(self) -> str:
        if self.chunk:
            return f"xor {self.chunk}, {self.per_phase}, {self.max_phase}"
        return f"pad {self.pad}" if self.pad else "plain"

    def index(self, line: Array, along: Array, length: int) -> Array:
        swizzle = line // self.per_phase % self.max_phase * self.chunk
        return np.asarray(line * (length + self.pad) + (along ^ swizzle))

    def formula(self, line: str, along: str, length: int) -> str:
        if self.chunk:
            step = f"{line} // {self.per_phase}" if self.per_phase > 1 else line
            along = f"({along} ^ ({step} % {self.max_phase} * {self.chunk}))"
        return f"{line} * {length + self.pad} + {along}"


@dataclass(frozen=True, eq=False)
class Accesses:
    """The instructions that move a whole tile once. The arrays are instructions by lanes."""

    name: str
    access: BankAccess
    addresses: Array
    active: Array


class Tile:
    """A tile that lanes copy in or out in order, and that a matrix instruction's fragments cover."""

    def __init__(
        self,
        instruction: str,
        target: TargetLike,
        operand: str,
        rows: int,
        cols: int,
        wave: int | None = None,
        major: str | None = None,
    ) -> None:
        self.target = find_target(target)
        self.operand = choice("operand for a tile", operand, ("A", "B", "C", "D"))
        places = stored_places(layout(instruction, target, self.operand, wave), self.operand)
        self.wave = self.target.wave_size(wave)
        self.bits = int(places["bits"].iloc[0])
        self.fragment = shape_of(places)
        for name, size, step in zip(("rows", "cols"), (rows, cols), self.fragment, strict=True):
            if not isinstance(size, Integral) or size <= 0 or size % step:
                raise IsalabError(
                    f"{self.operand} of {instruction} is {self.fragment[0]} × {self.fragment[1]}, "
                    f"so {name} must be a multiple of {step}, not {size!r}."
                )
        self.rows, self.cols = int(rows), int(cols)
        if (size := self.rows * self.cols * self.bits // 8) > _MOST_BYTES:
            raise IsalabError(f"A tile of {rows} × {cols} takes {size:,} bytes, which no LDS holds.")
        row, col = (places[name].to_numpy().reshape(places["lane"].nunique(), -1) for name in ("row", "col"))
        runs = {"row": run_length(row, col), "column": run_length(col, row)}
        if major is None:
            along_k = "column" if self.operand == "B" else "row"
            major = max((along_k, *runs), key=runs.__getitem__)
        self.major = choice("order", major, runs)
        flip = 1 if self.major == "row" else -1
        self._line, self._along = (row, col)[::flip]
        self.lines, self.length = (self.rows, self.cols)[::flip]
        self._steps = self.fragment[::flip]
        self._run = runs[self.major]
        if self._run * self.bits % 8:
            raise IsalabError(f"A lane's {self.bits}-bit elements fill no byte of a {self.major}-major tile.")

    def arrangements(self) -> Iterator[Arrangement]:
        yield Arrangement()
        sizes = [size for size in (1, 2, 4, 8, 16, 32, 64, 128) if size * self.bits % 32 == 0]
        yield from (Arrangement(pad=size) for size in sizes if size * self.bits <= 64 * 8)
        chunks = [size for size in sizes if min(self._run * self.bits, 64) <= size * self.bits <= 64 * 8]
        for chunk, per_phase, max_phase in product(chunks, (1, 2, 4, 8), (2, 4, 8, 16, 32)):
            # Longer periods than a fragment's lines change nothing within one instruction.
            if self.length % (chunk * max_phase) == 0 and per_phase * max_phase <= self._steps[0]:
                yield Arrangement(0, chunk, per_phase, max_phase)

    def accesses(self, arrangement: Arrangement) -> dict[str, Accesses]:
        """The write and the read. D goes from the fragments to the tile, and the others the other way."""
        if self.operand == "D":
            return {"write": self._fragments(arrangement, "write"), "read": self._copy(arrangement, "read")}
        return {"write": self._copy(arrangement, "write"), "read": self._fragments(arrangement, "read")}

    def row(self, arrangement: Arrangement) -> Row:
        names = ("row", "col") if self.major == "row" else ("col", "row")
        row: Row = {
            "layout": arrangement.name,
            "bytes": self.lines * (self.length + arrangement.pad) * self.bits // 8,
            "formula": arrangement.formula(*names, self.length),
            "pad": arrangement.pad,
        } | (vars(arrangement) if arrangement.chunk else {})
        sides, repeats = self._period.accesses(arrangement), self.lines // self._period.lines
        for side, moves in sides.items():
            ways, cycles = count_conflicts(moves.access, moves.addresses, moves.active)
            total = int(cycles.sum()) * repeats
            row |= {side: moves.name, f"{side}_ways": int(ways.max()), f"{side}_cycles": total}
        bases = [moves.access.basis for moves in sides.values()]
        basis = bases[0] if len(set(bases)) == 1 else f"write {bases[0]}, read {bases[1]}"
        return row | {"cycles": row["write_cycles"] + row["read_cycles"], "basis": basis}

    def frame(self) -> pd.DataFrame:
        def rank(row: Row) -> tuple[int, ...]:
            # Of equals, the one that keeps the widest accesses comes first.
            return row["cycles"], row["bytes"], -(row.get("chunk") or self.length), row.get("max_phase", 0)

        rows = sorted(map(self.row, self.arrangements()), key=rank)
        frame = build_frame(rows, _COLUMNS)
        frame.attrs = {"target": self.target.name, "operand": self.operand, "major": self.major}
        return frame

    @cached_property
    def _period(self) -> "Tile":
        """The first lines, if the rest repeat them: whole fragments, and whole instructions of the copy."""
        period, step = copy(self), self._steps[0]
        fitting = (lines for lines in range(step, self.lines, step) if self.lines % lines == 0)
        copied = 8 * WIDEST * self.wave
        period.lines = next(
            (each for each in fitting if each * self.length * self.bits % copied == 0), self.lines
        )
        return period

    def _width(self, arrangement: Arrangement, run: int) -> int:
        """Bytes for a lane: the most that stay side by side and aligned."""
        return gcd(WIDEST, gcd(run, self.length + arrangement.pad, arrangement.chunk) * self.bits // 8)

    def _copy(self, arrangement: Arrangement, kind: str) -> Accesses:
        """Each lane takes the next 16 bytes, as a coalesced global access gives them."""
        width = self._width(arrangement, self.length)
        piece = gcd(WIDEST, self.length * self.bits // 8)
        pieces = self.lines * self.length * self.bits // 8 // piece
        lanes = np.arange(-(-pieces // self.wave) * self.wave).reshape(-1, 1, self.wave)
        starts = (lanes * piece + np.arange(0, piece, width)[:, None]).reshape(-1, self.wave)
        line, bit = np.divmod(starts * 8, self.length * self.bits)
        return self._accesses(arrangement, kind, width, line, bit, line < self.lines)

    def _fragments(self, arrangement: Arrangement, kind: str) -> Accesses:
        lines, length = self._steps
        if kind == "read" and self._has_ldmatrix() and self._width(arrangement, length) == WIDEST:
            blocks = np.indices((self.lines // lines, self.length * self.bits // 128, lines)).reshape(3, -1)
            on = np.arange(-(-blocks.shape[1] // 32) * 32).reshape(-1, 32) < blocks.shape[1]
            fragment, column, line = (np.resize(each, on.shape) for each in blocks)
            return self._accesses(arrangement, "matrix", WIDEST, fragment * lines + line, column * 128, on)
        width = self._width(arrangement, self._run)
        within = np.arange(0, self._run * self.bits, width * 8)
        bit = (self._along[:, :: self._run, None] * self.bits + within).reshape(len(self._along), -1).T
        line = np.repeat(self._line[:, :: self._run], len(within), axis=1).T
        corners = np.indices((self.lines // lines, self.length // length)).reshape(2, -1, 1, 1)
        line = (corners[0] * lines + line).reshape(-1, self.wave)
        bit = (corners[1] * length * self.bits + bit).reshape(-1, self.wave)
        return self._accesses(arrangement, kind, width, line, bit, np.ones(line.shape, bool))

    def _has_ldmatrix(self) -> bool:
        """It hands each lane 4 bytes of a line, or with `.trans` 16-bit elements of two lines."""
        architecture = self.target.architecture
        is_able = architecture.vendor == "NVIDIA" and architecture.name not in ("Pascal", "Volta")
        fits = self._run * self.bits == REGISTER_BITS or self.bits == 16
        return is_able and fits and self.operand in "AB" and self._steps[0] % MATRIX_ROWS == 0

    def _accesses(
        self, arrangement: Arrangement, kind: str, width: int, line: Array, bit: Array, active: Array
    ) -> Accesses:
        along, inside = np.divmod(bit, self.bits)  # An access can start inside a 6-bit element.
        addresses = (arrangement.index(line, along, self.length) * self.bits + inside) // 8
        access = access_of(kind, width, self.target.name, self.wave)
        return Accesses(access_name(kind, width, self.target), access, addresses, active)


def lds_layouts(
    instruction: str,
    target: TargetLike,
    operand: str,
    rows: int,
    cols: int,
    *,
    wave: int | None = None,
    major: str | None = None,
) -> pd.DataFrame:
    """Ranks the paddings and XOR swizzles of a matrix operand's tile in LDS by their bank conflicts.

    Args:
        instruction: The matrix instruction that uses the tile.
        target: A target or a device.
        operand: `"A"`, `"B"`, `"C"` or `"D"`.
        rows, cols: The tile's size. A is M × K, B is K × N, and C and D are M × N.
        wave: 32 or 64, where the target has both.
        major: `"row"` or `"column"`. The default gives the widest reads.

    Returns:
        A row per `layout`, the fastest first, with `write_ways`, `read_ways`, `cycles` and `bytes`.
        `formula` gives an element's index from its `row` and `col`.

    Example:
        >>> layouts = isalab.lds_layouts("v_mfma_f32_16x16x32_f16", "gfx950", "A", 64, 64)
        >>> layouts[["layout", "read_ways", "formula"]].head(1)
                 layout  read_ways                                 formula
        0  xor 16, 2, 4          1  row * 64 + (col ^ (row // 2 % 4 * 16))
    """
    return Tile(instruction, target, operand, rows, cols, wave, major).frame()
