"""Finds the elements that a user's own loading code put in the wrong place."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from isalab.catalog.bits import REGISTER_BITS
from isalab.errors import IsalabError
from isalab.matrix import sparsity
from isalab.matrix.registers import Operand
from isalab.numerics.arrays import Array, as_floats

Loader = Callable[[Array, int], Any]
_FOUND = ("found_block", "found_row", "found_col")


def check(operand: Operand, registers: object, matrix: object) -> pd.DataFrame:
    whole = operand.whole(matrix)
    wanted = operand.encode(operand.kept(whole))
    expected = np.asarray(operand.format.decode(wanted))
    found = np.asarray(operand.format.decode(operand.patterns(registers)))
    both_nan = np.isnan(found) & np.isnan(expected[..., None])
    is_wrong = (found != expected[..., None]) & ~both_nan
    frame = _wrong_places(operand, is_wrong)
    frame["expected"] = np.broadcast_to(expected[..., None], found.shape)[is_wrong]
    frame["found"] = found[is_wrong]
    # A value tells which element it is only if no other has it.
    values, first, counts = np.unique(expected, return_index=True, return_counts=True)
    nearest = np.searchsorted(values, found[is_wrong]).clip(max=len(values) - 1)
    is_known = (values[nearest] == found[is_wrong]) & (counts[nearest] == 1)
    frame = _with_origins(frame, first[nearest], is_known, expected.shape)
    if operand.placement.is_grouped:
        group = operand.placement.group
        columns = sparsity.columns(sparsity.compress(whole, group)[1], group)
        if operand.name == "K":  # It has two indices for each group, whatever A keeps.
            columns = sparsity.columns(sparsity.compress(whole, group)[1]) * group // 4
        frame["col"] = columns[0, frame["row"], frame["col"]]
        origins = columns.ravel()[first[nearest]]
        frame["found_col"] = pd.arrays.IntegerArray(origins.astype(np.int64), ~is_known)
    return frame


def trace(operand: Operand, load: Loader) -> pd.DataFrame:
    if not callable(load):
        raise IsalabError("`trace` takes a function load(matrix, lane). For registers, use `check`.")
    lane, position = operand.placement.stored
    shape = lane.shape[:3]
    # From 1, so that a slot that was left at zero is no element.
    numbers = np.arange(1, np.prod(shape) + 1).reshape(shape)
    shown = numbers if shape[0] > 1 else numbers[0]
    fragments = [as_floats(load(shown.copy(), number)).ravel() for number in range(operand.lanes)]
    if len(lengths := {len(fragment) for fragment in fragments}) > 1:
        raise IsalabError(f"Every lane must load as many values, but they load {sorted(lengths)}.")
    found = operand.lane_values(np.array(fragments))[lane, position // operand.placement.slot_bits]
    # Under a broadcast, a place that serves several elements may hold any of them.
    place = position * operand.lanes + lane
    is_element = np.isin(found, numbers)
    origin = np.where(is_element, found, 1).astype(np.int64) - 1
    is_wrong = ~is_element | ~(place.reshape(numbers.size, -1)[origin] == place[..., None]).any(axis=-1)
    return _with_origins(_wrong_places(operand, is_wrong), origin[is_wrong], is_element[is_wrong], shape)


def _wrong_places(operand: Operand, is_wrong: Array) -> pd.DataFrame:
    block, row, col, _ = np.nonzero(is_wrong)
    lane, position = (array[is_wrong] for array in operand.placement.stored)
    register, bit_offset = np.divmod(position, REGISTER_BITS)
    return pd.DataFrame(
        {"block": block, "row": row, "col": col, "lane": lane, "register": register, "bit_offset": bit_offset}
    )


def _with_origins(
    frame: pd.DataFrame, origin: Array, is_known: Array, shape: tuple[int, ...]
) -> pd.DataFrame:
    for name, index in zip(_FOUND, np.unravel_index(origin, shape), strict=True):
        frame[name] = pd.arrays.IntegerArray(index.astype(np.int64), ~is_known)
    return frame
