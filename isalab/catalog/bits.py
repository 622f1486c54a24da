"""Bit patterns as people type and read them."""

import re
from itertools import groupby
from numbers import Integral

from isalab.errors import IsalabError

REGISTER_BITS = 32
_NUMBER = re.compile(r"(~?)\s*([-+]?)(0x[0-9a-f_]+|0b[01_]+|\d[\d_]*)(?:u?l{0,2})")


def as_integer(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise IsalabError(f"Expected a whole number, got {value!r}.")
    return int(value)


def parse_number(text: str) -> int | None:
    """Reads `17`, `0x11`, `0b10001`, `~0x2` or `17u`. None if the text is no number."""
    if not (match := _NUMBER.fullmatch(text.strip().lower())):
        return None
    negated, sign, digits = match.groups()
    try:
        value = int(sign + digits, 0 if digits[:2] in ("0x", "0b") else 10)
    except ValueError:
        return None
    return ~value if negated else value


def as_unsigned(value: int, width: int, what: str) -> int:
    """`value` in `width` bits. LLVM prints a value with the top bit set as a negative number."""
    if not -(1 << width - 1) <= value < 1 << width:
        raise IsalabError(f"{value:#x} does not fit in the {width} bits of {what}.")
    return value & (1 << width) - 1


def set_bits(mask: int) -> list[int]:
    return [position for position in range(mask.bit_length()) if mask >> position & 1]


def name_bits(mask: int) -> str:
    """0xf4 is "bits 2, 4-7"."""
    positions = set_bits(mask)
    runs = [
        [position for _, position in run] for _, run in groupby(enumerate(positions), lambda p: p[1] - p[0])
    ]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"bit{'s' if len(positions) > 1 else ''} {spans}"
