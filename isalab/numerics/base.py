"""What floating-point and integer formats have in common."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from isalab.catalog.bits import as_integer
from isalab.errors import IsalabError, choice
from isalab.markup import page
from isalab.numerics.arrays import Array, as_pattern, as_patterns, unsigned_type, unwrapped

ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "nearest_even": np.rint,
    "toward_zero": np.trunc,
    "up": np.ceil,
    "down": np.floor,
}
_WIDEST_TABLE = 19


class Field(NamedTuple):
    name: str
    bit_offset: int
    bits: int

    def of(self, patterns: Any) -> Any:
        return patterns >> self.bit_offset & (1 << self.bits) - 1


@dataclass(frozen=True, repr=False)
class NumberFormat(ABC):
    name: str
    title: str
    bits: int
    signed: bool
    mlir: str
    source: str
    note: str | None

    def decode(self, bits: object) -> Any:
        """The value of a bit pattern.

        Args:
            bits: A pattern or an array of them. A negative one is two's complement. As text, `"7e"`, `"126"`
                and `"0 1111 110"` all mean `0x7e` in an 8-bit format.

        Returns:
            A Python number, or an array of float64 or of integers.

        Example:
            >>> isalab.number_format("e2m1").decode([0b0001, 0b0111, 0b1010])
            array([ 0.5,  6. , -1. ])
        """
        return unwrapped(self._decode(as_patterns(bits, self.bits, self.name)))

    def encode(self, value: object, *, rounding: str = "nearest_even", saturate: bool = False) -> Any:
        """The bit pattern of a value.

        Args:
            value: A number or an array. NaN is an error in a format that has none.
            rounding: `"nearest_even"`, `"toward_zero"`, `"up"` or `"down"`.
            saturate: Clamps to `min` and `max`. Without it, `overflow` says what a larger value becomes.

        Returns:
            A Python integer, or an array of unsigned integers.

        Example:
            >>> hex(isalab.number_format("bf16").encode(0.1))
            '0x3dcd'
        """
        return unwrapped(self._encode(value, choice("rounding", rounding, ROUNDINGS), saturate))

    def round(self, value: object, *, rounding: str = "nearest_even", saturate: bool = False) -> Any:
        """What is left of a value once it is stored in this format.

        Args:
            value, rounding, saturate: As in `encode`.

        Example:
            >>> fp8 = isalab.number_format("fp8", "MI300X")
            >>> fp8.round([0.3, 300]).tolist(), fp8.round(300, saturate=True)
            ([0.3125, nan], 240.0)
        """
        return self.decode(self.encode(value, rounding=rounding, saturate=saturate))

    def values(self, bits: object = None) -> pd.DataFrame:
        """A table of bit patterns and what they mean.

        Args:
            bits: The patterns to list. The default is all of them, which is an error above 19 bits.

        Returns:
            A row per pattern, with its `hex`, its fields, its `value` and its `kind`.

        Example:
            >>> isalab.number_format("e2m1").values().head(3)
                 format  hex  sign  exponent  mantissa  value       kind
            bits
            0      e2m1  0x0     0         0         0    0.0       zero
            1      e2m1  0x1     0         0         1    0.5  subnormal
            2      e2m1  0x2     0         1         0    1.0     normal
        """
        if bits is None:
            used = self.bits - self.ignored_bits
            if used > _WIDEST_TABLE:
                raise IsalabError(
                    f"{self.name} has 2^{used} patterns, too many to list. Pass the ones you want as `bits`."
                )
            bits = np.arange(1 << used, dtype=unsigned_type(self.bits)) << self.ignored_bits
        patterns = as_patterns(bits, self.bits, self.name).ravel()
        values, digits = self._decode(patterns), self._digits
        columns = {
            "format": pd.array([self.name] * len(patterns), dtype="string"),
            "hex": pd.array([f"0x{pattern:0{digits}x}" for pattern in patterns.tolist()], dtype="string"),
            **{
                field.name: field.of(patterns).astype(np.int64)
                for field in self.fields
                if field.name != "value"
            },
            "value": values,
            "kind": pd.array(self._kinds(values), dtype="string"),
        }
        index = pd.Index(patterns.astype(np.uint64 if self.bits == 64 else np.int64), name="bits")
        return pd.DataFrame(columns, index=index)

    def neighbours(self, bits: object, count: int = 4) -> pd.DataFrame:
        """The values on each side of a bit pattern.

        Args:
            bits: One pattern. NaN has no neighbours.
            count: How many to list on each side.

        Returns:
            Rows of `values` in rising order. `steps` is the distance from the pattern.

        Example:
            >>> isalab.number_format("e4m3fn").neighbours(0x38, count=1)[["hex", "value", "steps"]]
                   hex   value  steps
            bits
            55    0x37  0.9375     -1
            56    0x38  1.0000      0
            57    0x39  1.1250      1
        """
        pattern = as_pattern(bits, self.bits, self.name)
        if as_integer(count) < 0:
            raise IsalabError(f"count cannot be negative, got {count}.")
        around = {0: pattern}
        if not math.isnan(self.decode(pattern)):
            rank, ranks = self._rank(pattern), self._ranks()
            near = range(max(rank - count, ranks.start), min(rank + count + 1, ranks.stop))
            around = {other - rank: self._ranked(other) for other in near} | around
        return self.values(list(around.values())).assign(steps=list(around))

    def explain(self, bits: object) -> str:
        """How the fields of a bit pattern give its value, as a line of text.

        Args:
            bits: One pattern.

        Example:
            >>> isalab.number_format("fp8", "MI300X").explain(0x7E)
            '(1 + 6/8) × 2^(15 - 8) = 224'
        """
        return self._explain(as_pattern(bits, self.bits, self.name))

    def hex(self, pattern: int) -> str:
        """A bit pattern in hex, with as many digits as the format is wide.

        Args:
            pattern: One pattern, as in `decode`.

        Example:
            >>> isalab.number_format("fp16").hex(1)
            '0x0001'
        """
        return f"0x{as_pattern(pattern, self.bits, self.name):0{self._digits}x}"

    @property
    def _digits(self) -> int:
        return -(-self.bits // 4)

    @property
    def ignored_bits(self) -> int:
        """How many low bits hold nothing."""
        return 0

    @property
    @abstractmethod
    def fields(self) -> tuple[Field, ...]:
        """From the top bit down."""

    @property
    @abstractmethod
    def max(self) -> float:
        """The largest finite value."""

    @property
    @abstractmethod
    def min(self) -> float:
        """The lowest finite value."""

    @property
    @abstractmethod
    def overflow(self) -> str:
        """What `encode` makes of a value beyond the range."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """The format in words, by heading."""

    @abstractmethod
    def _decode(self, patterns: Array) -> Array: ...

    @abstractmethod
    def _encode(self, value: object, rounding: str, saturate: bool) -> Array: ...

    @abstractmethod
    def _explain(self, pattern: int) -> str: ...

    @abstractmethod
    def _ranks(self) -> range:
        """The values in rising order, numbered so that neighbours differ by one."""

    @abstractmethod
    def _rank(self, pattern: int) -> int: ...

    @abstractmethod
    def _ranked(self, rank: int) -> int: ...

    @abstractmethod
    def _kinds(self, values: Array) -> Array: ...

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"  {heading}: {text}" for heading, text in self.facts().items())])

    def _repr_html_(self) -> str:
        return page("facts", title=self.title, facts=self.facts())


def split_powers(text: str) -> list[str]:
    """Text and exponents in turn, with real minus signs, for setting a formula in type."""
    parts = re.split(r"\^(\([^)]*\)|-?\d+)", text)
    return [
        re.sub(r"(?<!\w)-", "\N{MINUS SIGN}", part.strip("()") if at % 2 else part)
        for at, part in enumerate(parts)
    ]


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this value."""
    return repr(value).removesuffix(".0").replace("nan", "NaN")
