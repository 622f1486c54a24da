"""Two's complement and unsigned integers."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from isalab.errors import IsalabError
from isalab.numerics.arrays import Array, as_floats, unsigned_type
from isalab.numerics.base import ROUNDINGS, Field, NumberFormat
from isalab.words import counted

WIDTHS = (4, 8, 16, 24, 32, 64)
UNSIGNED_WIDTHS = (1, 2)  # The inputs of NVIDIA's one-bit products, and the indices of a sparse A.


@dataclass(frozen=True, repr=False)
class IntegerFormat(NumberFormat):
    @classmethod
    def of(cls, bits: int, signed: bool) -> "IntegerFormat":
        name, mlir = (f"int{bits}", f"i{bits}") if signed else (f"uint{bits}", f"ui{bits}")
        return cls(name, name.upper(), bits, signed, mlir, source="by definition", note=None)

    @property
    def fields(self) -> tuple[Field, ...]:
        sign = (Field("sign", self.bits - 1, 1),) if self.signed else ()
        return (*sign, Field("value", 0, self.bits - self.signed))

    @property
    def max(self) -> int:
        return (1 << self.bits - self.signed) - 1

    @property
    def min(self) -> int:
        return -self.max - 1 if self.signed else 0

    @property
    def overflow(self) -> str:
        return "wraps"

    def facts(self) -> dict[str, str]:
        return {
            "Fields": counted(self.bits, "bit") + (", two's complement" if self.signed else ", unsigned"),
            "Largest": str(self.max),
            "Lowest": str(self.min),
            "Rounding": "to nearest, ties to even",
            "Overflow": "wraps, unless saturating",
        }

    def _decode(self, patterns: Array) -> Array:
        if not self.signed:
            return patterns.astype(np.uint64 if self.bits == 64 else np.int64)
        spare = 64 - self.bits
        return np.asarray(patterns.astype(np.int64) << spare >> spare)

    def _encode(self, value: object, rounding: str, saturate: bool) -> Array:
        whole = self._whole(value, rounding, saturate)
        if saturate:
            whole = np.clip(whole, self.min, self.max)
        patterns = np.asarray(whole & (1 << self.bits) - 1)
        return patterns.astype(unsigned_type(self.bits)).reshape(np.asarray(value).shape)

    def _whole(self, value: object, rounding: str, saturate: bool) -> Array:
        """Flat whole numbers: int64 where a float holds them exactly, else Python's own."""
        floats = as_floats(value).ravel()
        if np.isnan(floats).any() or (np.isinf(floats).any() and not saturate):
            raise IsalabError(f"{self.name} has no NaN or infinity, so they cannot be encoded.")
        rounded = ROUNDINGS[rounding](np.nan_to_num(floats))
        if self.bits < 64 and (np.abs(rounded) < 2**53).all():
            return rounded.astype(np.int64)
        given = np.asarray(value, dtype=object).ravel()
        exact = [
            int(item if isinstance(item, Integral) else near)
            for item, near in zip(given, rounded, strict=True)
        ]
        return np.array(exact, dtype=object)

    def _explain(self, pattern: int) -> str:
        value = self.decode(pattern)
        return f"{pattern} - 2^{self.bits} = {value}" if value < 0 else str(value)

    def _ranks(self) -> range:
        return range(self.min, self.max + 1)

    def _rank(self, pattern: int) -> int:
        return int(self.decode(pattern))

    def _ranked(self, rank: int) -> int:
        return rank % (1 << self.bits)

    def _kinds(self, values: Array) -> Array:
        return np.full(values.shape, "integer")
