"""Inline constants and literals, as LLVM prints them for each type of operand."""

import math
import struct
from dataclasses import dataclass

LITERAL_CODE, LITERAL64_CODE = 255, 254
INLINE_INTEGERS = {128 + number: number for number in range(65)} | {
    192 + number: -number for number in range(1, 17)
}
_FLOATS = dict(zip(range(240, 249), (0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 1 / math.tau), strict=True))
INLINE_CODES = frozenset({*INLINE_INTEGERS, *_FLOATS})


def _bits(layout: str, value: float) -> int:
    return int.from_bytes(struct.pack(f"<{layout}", value), "little")


_F16 = {code: _bits("e", value) for code, value in _FLOATS.items()}
_F32 = {code: _bits("f", value) for code, value in _FLOATS.items()}
_BF16 = {code: bits >> 16 for code, bits in _F32.items()}
# The hardware's 1/(2 pi) is one unit below the nearest double.
_F64 = {code: _bits("d", value) for code, value in _FLOATS.items()} | {248: 0x3FC45F306DC9C882}


@dataclass(frozen=True)
class _Type:
    floats: dict[int, int]  # The bits of the inline floats.
    compared_bits: int  # How much of a literal decides whether it could have been inline.
    printed_bits: int


TYPES = {
    "b32": _Type(_F32, 32, 32),
    "f16": _Type(_F16, 16, 16),
    "i16": _Type(_F32, 32, 16),
    "bf16": _Type(_BF16, 16, 32),
    "v2f16": _Type(_F16, 32, 32),
    "v2bf16": _Type(_BF16, 32, 32),
    "i64": _Type(_F64, 64, 32),
    "f64": _Type(_F64, 64, 32),
}


def signed(value: int, bits: int) -> int:
    return (value & (1 << bits) - 1) - ((value >> bits - 1 & 1) << bits)


def inline_text(code: int, type_name: str) -> str:
    if code in INLINE_INTEGERS:
        return str(INLINE_INTEGERS[code])
    if type_name == "i16":
        return hex(_F16[code])
    if code == 248:
        return "0.15915494309189532" if TYPES[type_name].compared_bits == 64 else "0.15915494"
    return str(_FLOATS[code])


def as_inline(value: int, type_name: str) -> str | None:
    kind = TYPES[type_name]
    value &= (1 << kind.compared_bits) - 1
    if -16 <= (number := signed(value, kind.compared_bits)) <= 64:
        return str(number)
    return next((inline_text(code, type_name) for code, bits in kind.floats.items() if bits == value), None)


def literal_text(value: int, type_name: str) -> str:
    """LLVM wraps a literal in `lit()` where its assembler would otherwise make it inline."""
    if type_name == "f64":  # The literal is the high half.
        return as_inline(value << 32, type_name) or hex(value)
    if as_inline(value, type_name):
        return f"lit({value:#x})"
    return hex(value & (1 << TYPES[type_name].printed_bits) - 1)


def literal64_text(value: int, type_name: str) -> str:
    if value >> 32 == 0:
        return f"lit64({value:#x})"
    is_high_half = type_name == "f64" and value % 2**32 == 0
    return as_inline(value, type_name) or hex(value >> 32 if is_high_half else value)
