"""Sums that are rounded only once, though float64 cannot hold them."""

import math
from fractions import Fraction

import numpy as np

from isalab.numerics.adding.powers import leading_power, stored
from isalab.numerics.arrays import Array
from isalab.numerics.floats import FloatFormat

_LOW_BITS = (1 << 40) - 1
_SPLITTER = 2.0**27 + 1
# Within these, no step of the float64 method overflows or loses bits to underflow.
_SAFE = (2.0**-450, 2.0**450)


def sum_of_products(a: Array, b: Array) -> Array:
    """Sums a * b over the first axis, in the operands' own precision."""
    return np.asarray(a[0] * b[0] if len(a) == 1 else np.einsum("k...,k...->...", a, b))


def rounded_once(a: Array, b: Array, c: Array, result: FloatFormat) -> Array:
    """The nearest value to c + sum(a * b), for factors whose products float64 holds."""
    total = sum_of_products(a, b)
    total += c
    rounded = stored(total, result)
    # Where float64's own rounding could matter, or the sign of a zero, look at the terms.
    if len(a) == 1:  # It has rounded only once, which matters only if that made a tie.
        half = 1 << 51 - result.mantissa_bits
        is_doubtful = total.view(np.int64) & 2 * half - 1 == half
        is_doubtful |= np.abs(total) < result.smallest_normal
    else:
        size = np.abs(a).sum(0) * np.abs(b).max(0) + np.abs(c)
        error = size * ((len(a) + 2) * 2.0**-53)
        is_doubtful = (stored(total - error, result) != stored(total + error, result)) | (rounded == 0)
    if is_doubtful.any():
        is_doubtful &= np.isfinite(total)
        first, second = (np.broadcast_to(each, (len(a), *c.shape))[:, is_doubtful] for each in (a, b))
        rounded[is_doubtful] = stored(_odd_sums(np.vstack([first * second, c[is_doubtful]])), result)
    return rounded


def _odd_sums(terms: Array) -> Array:
    """The sum of each column. An inexact one has its last bit set, so that it rounds rightly once more."""
    # An FMA keeps the sign that two zeros share. A wide adder has only one zero.
    sums = terms.sum(0, initial=-0.0 if len(terms) == 2 else 0.0)
    pivot = 4 * leading_power(np.abs(terms).sum(0), -1000)
    for column in np.flatnonzero((terms + pivot - pivot != terms).any(0)):
        addends = terms[:, column].tolist()
        sums[column] = nearest = math.fsum(addends)
        if (rest := math.fsum([*addends, -nearest])) and not nearest / math.ulp(nearest) % 2:
            sums[column] = math.nextafter(nearest, math.copysign(math.inf, rest))
    return np.asarray(sums)


def fused_multiply_add(a: Array, b: Array, c: Array) -> Array:
    """a * b + c with one rounding, in float64, by Boldo and Melquiond's rounding to odd."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product_error = a_high * b_high
    product_error -= product
    for first, second in ((a_high, b_low), (a_low, b_high), (a_low, b_low)):
        product_error += first * second
    total, total_error = _two_sum(c, product)
    rest = total_error + product_error
    result: Array = total + rest
    # Only a rest with a short mantissa can make a tie, or be a zero whose sign counts.
    if (is_short := rest.view(np.int64) & _LOW_BITS == 0).any():
        rest, lost = _two_sum(total_error[is_short], product_error[is_short])
        rest = np.where(lost == 0, rest, np.nextafter(rest, np.copysign(np.inf, lost)))
        result[is_short] = np.where(rest == 0, total[is_short], total[is_short] + rest)
    if _is_unsafe(a).any() or _is_unsafe(b).any() or not np.isfinite(result).all():
        is_unsafe = _is_unsafe(a) | _is_unsafe(b) | ~np.isfinite(result)
        operands = (np.broadcast_to(each, c.shape)[is_unsafe].tolist() for each in (a, b, c))
        result[is_unsafe] = list(map(_scalar_multiply_add, *operands))
    return result


def _is_unsafe(factors: Array) -> Array:
    sizes = np.abs(factors)
    return np.asarray((sizes != 0) & ~((_SAFE[0] < sizes) & (sizes < _SAFE[1])))


def _scalar_multiply_add(a: float, b: float, c: float) -> float:
    if not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _halves(values: Array) -> tuple[Array, Array]:
    spread = values * _SPLITTER
    high = spread - (spread - values)
    return high, values - high


def _two_sum(x: Array, y: Array) -> tuple[Array, Array]:
    total = x + y
    share = total - x
    error = x - (total - share)
    error += y - share
    return total, error
