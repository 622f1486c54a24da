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

GROUP = 4  # Of this many neighbours along K, a sparse A keeps half. NVIDIA's TF32 has 2, and 4-bit types 8.
REGISTERS, TENSOR_MEMORY, SHARED_MEMORY = "registers", "tensor memory", "shared memory"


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
    lanes: int
    value_bits: int
    slot_bits: int  # A value with its padding.
    group: int  # Of a sparse A or K, the columns that an item serves. Elsewhere 1.
    source: str
    note: str | None
    dispute: str | None
    storage: str = REGISTERS
    padding: int = 0  # The bits of a slot that are below its value.
    part: int = 0  # Where the formula has `h`, the columns in each part.
    first_lane: int = 0
    first_item: int = 0
    broadcast: tuple[int, int] = (1, 0)  # The size of a group of blocks, and the one that serves it.
    lane_pattern: tuple[int, int, int] | None = None  # Rotation, period and start.
    negated: tuple[bool, bool] = (False, False)  # In the low and in the high half of a register.
    absolute: bool = False

    @property
    def is_grouped(self) -> bool:
        return self.group > 1

    @property
    def kept(self) -> int:
        """The values in an item. K has two indices for a group of any size."""
        return 2 if self.operand == "K" else max(self.group // 2, 1)

    @property
    def item_bits(self) -> int:
        return self.kept * self.slot_bits

    @cached_property
    def places(self) -> Places:
        shape = (*self.shape, self.formula.copies)
        index = dict(zip(("b", *self.axes, COPY), np.indices(shape, sparse=True), strict=True))
        size, chosen = self.broadcast
        index["b"] = index["b"] // size * size + chosen
        if self.part:
            index["h"], index["j"] = np.divmod(index["j"], self.part)
        lane = _gather(self.formula.lane, index) + self.first_lane
        if self.lane_pattern:
            rotation, period, start = self.lane_pattern
            lane = (lane + rotation) % period + start
        position = (_gather(self.formula.item, index) + self.first_item) * self.item_bits + self.padding
        return Places(np.broadcast_to(lane, shape), np.broadcast_to(position, shape))

    @cached_property
    def stored(self) -> Places:
        """As `places`, but for a sparse A or K, of only what is stored."""
        if not self.is_grouped:
            return self.places
        lane, position = (np.repeat(array[:, :, :: self.group], self.kept, axis=2) for array in self.places)
        return Places(lane, position + self.slot_bits * (np.arange(lane.shape[2]) % self.kept)[:, None])

    @property
    def used_bits(self) -> int:
        """Of an item, from the first bit of its first value to the last of its last."""
        return self.item_bits - self.slot_bits + self.value_bits

    @cached_property
    def registers(self) -> int:
        return -(-(int(self.places.position.max()) + self.used_bits) // REGISTER_BITS)

    def signs(self, position: Array) -> Array:
        low, high = (-1 if negated else 1 for negated in self.negated)
        return np.where(position & REGISTER_BITS // 2, high, low)

    def frame(self) -> pd.DataFrame:
        return _frame(self).copy()


# Many instructions share a placement, and copying a frame is several times as fast as building one.
@lru_cache(maxsize=64)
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
        "register": position // REGISTER_BITS,
        "bit_offset": position % REGISTER_BITS,
        "bits": np.full(lane.shape, placement.used_bits),
        "sign": pd.arrays.IntegerArray(placement.signs(position), is_unknown),
        "absolute": np.full(lane.shape, placement.absolute),
    }
    return pd.DataFrame(columns)


def _gather(runs: tuple[Run, ...], index: Mapping[str, Array]) -> Array:
    total = np.zeros((), np.int64)
    for run in runs:
        total = total + ((index[run.coordinate] >> run.source & (1 << run.width) - 1) << run.destination)
    return total
