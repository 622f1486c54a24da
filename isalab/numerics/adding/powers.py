"""Powers of two and rounding on float64 arrays, by their bits: several times as fast as `frexp`."""

import math

import numpy as np

from isalab.numerics.arrays import Array
from isalab.numerics.base import ROUNDINGS
from isalab.numerics.floats import FloatFormat

_BIAS, _MANTISSA_BITS = 1023, 52
_EXPONENT_MASK = 0x7FF << _MANTISSA_BITS
# Above every finite term, and far enough from float64's limits that an infinity stays one when it is scaled.
_HIGHEST = 2.0**600


def power_of_two(exponents: Array, lowest: int) -> Array:
    biased = np.maximum(exponents, lowest).astype(np.int64)
    biased += _BIAS
    biased <<= _MANTISSA_BITS
    return biased.view(np.float64)


def leading_power(values: Array, lowest: int) -> Array:
    """The worth of each value's leading bit, or 2^lowest if that is more."""
    powers = (values.view(np.int64) & _EXPONENT_MASK).view(np.float64)
    return powers.clip(2.0**lowest, _HIGHEST, out=powers)


def last_place(values: Array, found: FloatFormat, bits: int | None = None) -> Array:
    """The worth of the last bit that a format keeps of each value, or of the last of `bits`."""
    powers = leading_power(values, found.min_exponent)
    powers *= 2.0 ** -(bits or found.mantissa_bits)
    return powers


def on_grid(values: Array, step: Array, rounding: str) -> Array:
    """Rounded to a multiple of `step`, which is a power of two."""
    steps = ROUNDINGS[rounding](values / step)
    steps *= step
    return steps


def stored(
    values: Array, found: FloatFormat, rounding: str = "nearest_even", bits: int | None = None
) -> Array:
    """The values as an accumulator holds them. Overflow gives infinity, whatever the rounding."""
    if (found.name, rounding, bits) == ("fp32", "nearest_even", None):
        return values.astype(np.float32).astype(np.float64)
    rounded = on_grid(values, last_place(values, found, bits), rounding)
    headroom = 2.0 ** (_BIAS + 1 - math.frexp(found.max)[1])
    rounded *= headroom
    rounded *= 1 / headroom
    return rounded
