"""Moves bit patterns into and out of a wave's registers: an array of uint32, lanes by registers."""

import numpy as np

from isalab.catalog.bits import REGISTER_BITS
from isalab.errors import IsalabError
from isalab.matrix.placement import Places
from isalab.numerics.arrays import Array, as_patterns


def as_registers(given: object, operand: str, lanes: int, count: int) -> Array:
    """Registers beyond `count` are allowed and unused, as with fp4 in a builtin's eight."""
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise IsalabError(f"The lanes of {operand} differ in their number of registers.") from error
    if array.dtype.kind not in "iu":
        raise IsalabError(
            f"The registers of {operand} are 32-bit patterns, not {array.dtype}. "
            "`pack` makes them from a matrix, and `from_lanes` from each lane's values."
        )
    if array.ndim == 1 and count == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[0] != lanes or not count <= array.shape[1] <= max(count, 16):
        raise IsalabError(
            f"{operand} takes {lanes} lanes by {count} registers, and this has the shape {np.shape(array)}."
        )
    return as_patterns(array[:, :count], REGISTER_BITS, "a register")


def read_patterns(registers: Array, places: Places, width: int) -> Array:
    bits = np.unpackbits(np.ascontiguousarray(registers, "<u4").view(np.uint8), axis=1, bitorder="little")
    shifts = np.arange(width)
    chosen = bits[places.lane[..., None], places.position[..., None] + shifts].astype(np.uint64)
    return np.asarray(np.bitwise_or.reduce(chosen << shifts.astype(np.uint64), axis=-1))


def write_patterns(patterns: Array, places: Places, width: int, lanes: int, count: int) -> Array:
    bits = np.zeros((lanes, count * REGISTER_BITS), np.uint8)
    shifts = np.arange(width)
    spread = patterns.astype(np.uint64)[..., None] >> shifts.astype(np.uint64) & np.uint64(1)
    bits[places.lane[..., None], places.position[..., None] + shifts] = spread
    return np.packbits(bits, axis=1, bitorder="little").view("<u4").astype(np.uint32)
