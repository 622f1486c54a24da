"""Where the elements of one operand are, with the modifiers applied."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from isalab.catalog.bits import REGISTER_BITS
from isalab.matrix.formulas import COPY, Formula, Run
from isalab.numerics.arrays import Array

GROUP = 4  # Of this many neighbours along K, a sparse A keeps two.


class Places(NamedTuple):
    """Each has the shape (blocks, rows, columns, copies)."""

    lane: Array
    position: Array  # The first bit, counted through the lane's registers.


@dataclass(frozen=True)
class Placement:
    operand: str
    shape: tuple[int, int, int]  # Blocks, rows, columns.
    axes: tuple[str, str]  # The formula's names for row and column.
    formula: Formula
    item_bits: int
    is_grouped: bool  # An item is the two values, or the two indices, that serve a group of four.
    source: str
    note: str | None
    dispute: str | None
    first_item: int = 0
    broadcast: tuple[int, int] = (1, 0)  # The size of a group of blocks, and the one that serves it.
    lane_pattern: tuple[int, int, int] | None = None  # Rotation, period and start.
    negated: tuple[bool, bool] = (False, False)  # In the low and in the high half of a register.
    absolute: bool = False

    @cached_property
    def places(self) -> Places:
        shape = (*self.shape, self.formula.copies)
        index = dict(zip(("b", *self.axes, COPY), np.indices(shape, sparse=True), strict=True))
        size, chosen = self.broadcast
        index["b"] = index["b"] // size * size + chosen
        lane = _gather(self.formula.lane, index)
        if self.lane_pattern:
            rotation, period, start = self.lane_pattern
            lane = (lane + rotation) % period + start
        position = (_gather(self.formula.item, index) + self.first_item) * self.item_bits
        return Places(np.broadcast_to(lane, shape), np.broadcast_to(position, shape))

    @property
    def value_bits(self) -> int:
        return self.item_bits // 2 if self.is_grouped else self.item_bits

    @cached_property
    def stored(self) -> Places:
        """As `places`, but for a sparse A or K, of only the two in four that are stored."""
        if not self.is_grouped:
            return self.places
        lane, position = (np.repeat(array[:, :, ::GROUP], 2, axis=2) for array in self.places)
        return Places(lane, position + self.value_bits * (np.arange(lane.shape[2]) % 2)[:, None])

    @property
    def registers(self) -> int:
        return -(-(self.first_item + self.formula.items) * self.item_bits // REGISTER_BITS)

    def signs(self, position: Array) -> Array:
        low, high = (-1 if negated else 1 for negated in self.negated)
        return np.where(position & REGISTER_BITS // 2, high, low)

    def frame(self) -> pd.DataFrame:
        return _frame(self).copy()


# Many instructions share a placement, and copying a frame is several times as fast as building one.
@lru_cache(maxsize=128)
def _frame(placement: Placement) -> pd.DataFrame:
    lane, position = (array.flatten() for array in placement.places)
    block, row, col, _ = np.indices(placement.places.lane.shape).reshape(4, -1)
    # Which half of its pair holds a sparse element depends on the indices.
    is_unknown = np.full(lane.shape, placement.is_grouped and placement.negated[0] != placement.negated[1])
    columns = {
        "block": block,
        "row": row,
        "col": col,
        "lane": lane,
        "register": position >> 5,
        "bit_offset": position & REGISTER_BITS - 1,
        "bits": np.full(lane.shape, placement.item_bits),
        "sign": pd.arrays.IntegerArray(placement.signs(position), is_unknown),
        "absolute": np.full(lane.shape, placement.absolute),
    }
    return pd.DataFrame(columns)


def _gather(runs: tuple[Run, ...], index: Mapping[str, Array]) -> Array:
    total = np.zeros((), np.int64)
    for run in runs:
        total = total + ((index[run.coordinate] >> run.source & (1 << run.width) - 1) << run.destination)
    return total
