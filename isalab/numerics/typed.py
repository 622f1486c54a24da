"""A value as someone typed it, kept exact: 0.1 is a tenth, which not even fp64 holds."""

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Number

import numpy as np

from isalab.errors import IsalabError
from isalab.numerics.base import NumberFormat, number_text


@dataclass(frozen=True)
class Typed:
    text: str
    nearest: float
    exact: Fraction | float  # A float for zeros, infinities and NaN.

    def encode(self, found: NumberFormat, rounding: str, saturate: bool) -> int:
        return int(found.encode(self._stand_in(found, rounding), rounding=rounding, saturate=saturate))

    def outcome(self, found: NumberFormat, pattern: int) -> tuple[str, bool]:
        """What storing it did, and whether it was out of range."""
        stored = found.decode(pattern)
        if math.isnan(self.nearest):
            return "", False
        if stored == self.exact:
            return f"{self.text} is exact.", False
        # The shortest text of a double may be just what was typed.
        becomes = f"{self.text} becomes " + (
            f"{stored:.20g}" if found.name == "fp64" else number_text(stored)
        )
        if not found.min <= self.exact <= found.max:
            limits = f"{number_text(found.min)} to {number_text(found.max)}"
            return f"{becomes}: it is outside the range, {limits}.", True
        exact = Fraction(self.exact)
        error = Fraction(stored) - exact
        return (
            f"{becomes}: an error of {float(error):+.3g}, or {float(abs(error / exact)) * 100:.3g}%.",
            False,
        )

    def _stand_in(self, found: NumberFormat, rounding: str) -> float:
        """A Python number that rounds to the same pattern."""
        if not isinstance(self.exact, Fraction) or self.exact == self.nearest:
            return self.nearest
        if self.exact.denominator == 1 and found.overflow == "wraps":
            return int(self.exact)
        beyond = math.nextafter(self.nearest, math.inf if self.exact > self.nearest else -math.inf)
        pair = sorted((self.nearest, beyond))
        if found.name == "fp64":
            return {"down": pair[0], "up": pair[1], "toward_zero": min(pair, key=abs)}.get(
                rounding, self.nearest
            )
        # The odd one of the two is never a value or a tie of a narrower format.
        return max(pair, key=lambda each: int(np.float64(each).view(np.uint64)) & 1)


def parse_value(value: object) -> Typed:
    """One number, or text such as 0.1, 1e-3, 1/3, 0x1.8p3 or inf."""
    if not isinstance(value, str | Number | np.generic):
        raise IsalabError(f"Expected one value, got {value!r}.")
    text = (
        str(value.item() if isinstance(value, np.generic) else value).strip().replace("\N{MINUS SIGN}", "-")
    )
    try:
        if "p" in text.lower():
            nearest = float.fromhex(text)
            return Typed(text, nearest, Fraction(nearest) or nearest)
        nearest = float(Fraction(text)) if "/" in text else float(text)
        return Typed(text, nearest, Fraction(text) if nearest and math.isfinite(nearest) else nearest)
    except (ValueError, ZeroDivisionError, OverflowError):
        raise IsalabError(
            f"{value!r} is no value. Write one as in 0.1, 1e-3, 1/3, 0x1.8p3 or inf, or give it as a pattern."
        ) from None
