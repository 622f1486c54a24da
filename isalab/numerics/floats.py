"""Floating-point formats. numpy and ml_dtypes turn values into bits, and the wider formats back."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isalab.errors import IsalabError
from isalab.numerics.arrays import Array, as_floats, unsigned_type
from isalab.numerics.base import ROUNDINGS, Field, NumberFormat, number_text


@dataclass(frozen=True, repr=False)
class FloatFormat(NumberFormat):
    exponent_bits: int
    mantissa_bits: int
    bias: int
    # ieee: the top exponent is for infinities and NaNs. fn: all ones is NaN.
    # fnuz: the pattern of negative zero is NaN. finite: every pattern is a number.
    specials: str
    numpy: str

    @cached_property
    def dtype(self) -> np.dtype[Any] | None:
        """The numpy type with these bits. The releases of ml_dtypes that work with numpy 1 have no E5M3."""
        import ml_dtypes

        found = getattr(ml_dtypes, self.numpy, None) or getattr(np, self.numpy, None)
        return None if found is None else np.dtype(found)

    @property
    def ignored_bits(self) -> int:
        return self.bits - self.signed - self.exponent_bits - self.mantissa_bits

    @property
    def fields(self) -> tuple[Field, ...]:
        fields = (
            Field("sign", self.bits - 1, int(self.signed)),
            Field("exponent", self.ignored_bits + self.mantissa_bits, self.exponent_bits),
            Field("mantissa", self.ignored_bits, self.mantissa_bits),
            Field("ignored", 0, self.ignored_bits),
        )
        return tuple(field for field in fields if field.bits)

    @property
    def has_infinity(self) -> bool:
        return self.specials == "ieee"

    @property
    def has_nan(self) -> bool:
        return self.specials != "finite"

    @property
    def has_zero(self) -> bool:
        # Zero is the first subnormal, and without a mantissa there are none.
        return self.mantissa_bits > 0

    @property
    def has_negative_zero(self) -> bool:
        return self.signed and self.specials != "fnuz"

    @cached_property
    def max(self) -> float:
        reserved = {"ieee": 1 << self.mantissa_bits, "fn": 1}.get(self.specials, 0)
        magnitudes = 1 << self.exponent_bits + self.mantissa_bits
        return float(self.decode(magnitudes - reserved - 1 << self.ignored_bits))

    @property
    def min(self) -> float:
        return -self.max if self.signed else float(self.decode(0))

    @property
    def min_exponent(self) -> int:
        """The power of two of the smallest normal value."""
        return self.has_zero - self.bias

    @property
    def smallest_normal(self) -> float:
        return math.ldexp(1, self.min_exponent)

    @property
    def smallest_subnormal(self) -> float | None:
        return self.smallest_normal * self.eps if self.has_zero else None

    @property
    def eps(self) -> float:
        """The step from 1 to the next value."""
        return math.ldexp(1, -self.mantissa_bits)

    @property
    def overflow(self) -> str:
        return "infinity" if self.has_infinity else "NaN" if self.has_nan else "saturates"

    def facts(self) -> dict[str, str]:
        subnormal = self.smallest_subnormal
        zeros = [0.0, -0.0][: self.has_zero + self.has_negative_zero]
        facts = {
            "Fields": ", ".join(f"{field.name} {field.bits}" for field in self.fields),
            "Bias": str(self.bias),
            "Largest": number_text(self.max),
            "Smallest normal": _power_text(self.smallest_normal),
            "Smallest subnormal": _power_text(subnormal) if subnormal else "none",
            "Step above 1": _power_text(self.eps),
            "Zero": self._patterns_text(zeros),
            "Infinity": self._patterns_text([math.inf, -math.inf] if self.has_infinity else []),
            "NaN": self._nan_text(),
            "Rounding": "to nearest, ties to even" if self.mantissa_bits else "to nearest, ties up",
            "Overflow": f"to {self.overflow}, unless saturating" if self.has_nan else self.overflow,
        }
        return facts | ({"Note": self.note} if self.note else {})

    def _patterns_text(self, values: list[float]) -> str:
        return ", ".join(self.hex(self.encode(value)) for value in values) or "none"

    def _nan_text(self) -> str:
        if self.has_infinity:
            return "exponent all ones, mantissa not 0"
        return self._patterns_text([math.nan, -math.nan][: self.has_nan * (1 + self.has_negative_zero)])

    def _decode(self, patterns: Array) -> Array:
        if self.bits <= 8 or self.dtype is None:
            return np.asarray(self._every_value.take(patterns))
        if self.ignored_bits:
            patterns = np.asarray(patterns & ~patterns.dtype.type((1 << self.ignored_bits) - 1))
        return as_floats(patterns.view(self.dtype))

    @cached_property
    def _every_value(self) -> Array:
        """The value of each pattern. It spares narrow formats the slow import of ml_dtypes."""
        is_negative, magnitude = np.divmod(np.arange(1 << self.bits), 1 << self.bits - self.signed)
        exponent, mantissa = np.divmod(magnitude, 1 << self.mantissa_bits)
        is_normal = exponent >= self.has_zero
        values = np.ldexp(is_normal + mantissa * self.eps, np.maximum(exponent, self.has_zero) - self.bias)
        if self.specials == "ieee":
            values = np.where(exponent == exponent.max(), np.where(mantissa, np.nan, np.inf), values)
        elif self.specials == "fn":
            values[magnitude == magnitude.max()] = np.nan
        elif self.specials == "fnuz":
            values[1 << self.bits - 1] = np.nan
        return np.asarray(np.copysign(values, -is_negative))

    def _encode(self, value: object, rounding: str, saturate: bool) -> Array:
        values = as_floats(value)
        if not self.has_nan and np.isnan(values).any():
            raise IsalabError(f"{self.name} has no NaN, so NaN cannot be encoded.")
        with np.errstate(over="ignore", invalid="ignore"):
            stored = self._in_range(self._rounded(values, rounding), values, rounding, saturate)
            if self.dtype is None:  # E5M3, whose values rise with their patterns, up to NaN.
                return np.asarray(np.searchsorted(self._every_value, stored), unsigned_type(self.bits))
            return np.asarray(stored).astype(self.dtype).view(unsigned_type(self.bits))

    def _rounded(self, values: Array, rounding: str) -> Array:
        """Rounds as if the format had no largest value. A cast has only one mode, and none for TF32."""
        step = np.maximum(np.frexp(values)[1] - 1, self.min_exponent) - self.mantissa_bits
        return np.asarray(np.ldexp(ROUNDINGS[rounding](np.ldexp(values, -step)), step))

    def _in_range(self, rounded: Array, values: Array, rounding: str, saturate: bool) -> Array:
        clamped = np.clip(rounded, self.min, self.max)
        if not self.signed:
            clamped = np.abs(clamped)  # Negative zero is zero.
        if saturate or not self.has_nan:
            return clamped
        # As in IEEE 754, a finite value that is rounded inwards stops at the largest one.
        outwards = {"nearest_even": True, "toward_zero": False, "up": values > 0, "down": values < 0}
        overflows = (np.abs(rounded) > self.max) & (np.isinf(values) | outwards[rounding])
        stored = np.where(overflows, np.copysign(np.inf if self.has_infinity else np.nan, values), clamped)
        if self.signed:
            return stored
        return np.where(values < 0 if self.has_zero else values <= 0, np.nan, stored)

    def _explain(self, pattern: int) -> str:
        value = self.decode(pattern)
        if not math.isfinite(value) or value == 0:
            return number_text(value)
        parts = {field.name: field.of(pattern) for field in self.fields}
        is_normal = abs(value) >= self.smallest_normal
        power = f"2^({parts['exponent'] if is_normal else 1} - {self.bias})"
        if self.mantissa_bits:
            denominator = 2**self.mantissa_bits if self.mantissa_bits <= 10 else f"2^{self.mantissa_bits}"
            power = f"({int(is_normal)} + {parts['mantissa']}/{denominator}) × {power}"
        return f"{'-' * (value < 0)}{power} = {number_text(value)}"

    def _ranks(self) -> range:
        top = self._rank(self.encode(self.max)) + self.has_infinity
        return range(-top if self.signed else 0, top + 1)

    def _rank(self, pattern: int) -> int:
        is_negative, magnitude = divmod(pattern, 1 << self.bits - self.signed)
        return (magnitude >> self.ignored_bits) * (-1 if is_negative else 1)

    def _ranked(self, rank: int) -> int:
        return (rank < 0) << self.bits - 1 | abs(rank) << self.ignored_bits

    def _kinds(self, values: Array) -> Array:
        return np.select(
            [np.isnan(values), np.isinf(values), values == 0, np.abs(values) < self.smallest_normal],
            ["NaN", "infinity", "zero", "subnormal"],
            "normal",
        )


def _power_text(value: float) -> str:
    is_exact = value >= 2**-10
    return f"2^{math.frexp(value)[1] - 1} " + (f"= {number_text(value)}" if is_exact else f"≈ {value:.4g}")
