"""Pieces that print registers and sources."""

import re
from collections.abc import Callable
from functools import cache

from isalab.machine_code.bitfields import Getter
from isalab.machine_code.constants import (
    INLINE_CODES,
    LITERAL64_CODE,
    LITERAL_CODE,
    inline_text,
    literal64_text,
    literal_text,
)
from isalab.machine_code.pieces import (
    INVALID,
    LITERAL32,
    LITERAL64,
    VALID,
    Check,
    Context,
    Names,
    Piece,
    field_names,
)
from isalab.machine_code.register_counts import register_count

FIRST_VGPR = 256
_NUMBERED = re.compile(r"(s|ttmp)(\d+)")


def vgpr(
    context: Context,
    field: str,
    regs: str = "1",
    acc: str = "0",
    half: str = "",
    scalar: str = "",
    parity: str = "",
    type: str = "b32",
    **signs: str,
) -> Piece:
    """A field that numbers a VGPR.

    With the bit `scalar` (SDWA) it holds an operand code instead. With `parity` (VOPD) it lacks its lowest
    bit, which is the opposite of that one.
    """
    encoding = context.encoding
    value, is_scalar, other = (encoding.getter(reference or "0") for reference in (field, scalar, parity))

    def code(word: int) -> int:
        if parity:
            return 2 * value(word) + 1 - other(word) + FIRST_VGPR
        return value(word) if scalar and is_scalar(word) else value(word) + FIRST_VGPR

    check = None
    if not scalar and not parity and regs.isdigit() and int(regs) > 1:
        check = Check(encoding.part(field), _verdicts(context.names, 512, 1, int(regs), "v")[FIRST_VGPR:])
    count = register_count(encoding, regs)
    return Piece(
        _printer(context, code, count, acc, half, type, signs), True, field_names(field), check, count
    )


def operand(
    context: Context,
    field: str,
    regs: str = "1",
    acc: str = "0",
    half: str = "",
    scale: str = "1",
    off: str = "",
    takes: str = "svc",
    type: str = "b32",
    **signs: str,
) -> Piece:
    """A field that holds an operand code, or one divided by `scale`. The codes in `off` mean no operand.

    `takes` has a letter for each class: scalar and vector registers, constants, literal and 64-bit Literal.
    """
    encoding = context.encoding
    part, value, factor = encoding.part(field), encoding.getter(field), int(scale)
    count = register_count(encoding, regs)
    code = value if factor == 1 else lambda word: value(word) * factor
    printer = _printer(context, code, count, acc, half, type, signs)
    verdicts = _verdicts(context.names, 1 << part.bits, factor, count(0), takes)
    if absent := {int(number) for number in off.split("/") if number}:
        verdicts = bytes(VALID if number in absent else verdict for number, verdict in enumerate(verdicts))
    text = (lambda word: "off" if value(word) in absent else printer(word)) if absent else printer
    return Piece(text, True, (part.name,), Check(part, verdicts), count)


def addresses(context: Context, fields: str, regs: str = "", sizes: str = "") -> Piece:
    """An image's address registers, each in a field of its own. The last takes what is left of `regs`."""
    names = fields.split("+")
    values = [context.encoding.getter(name) for name in names]
    count = register_count(context.encoding, regs or sizes.replace("/", "+"))
    fixed = [int(size) for size in sizes.split("/") if size]

    def text(word: int) -> str:
        singles = min(count(word), len(names)) - 1
        widths = fixed or [1] * singles + [count(word) - singles]
        listed = [_vector_name("v", value(word), width) for value, width in zip(values, widths, strict=False)]
        return listed[0] if len(listed) == 1 else f"[{', '.join(listed)}]"

    return Piece(text, True, tuple(names), None, count)


def _vector_name(bank: str, first: int, count: int) -> str:
    return f"{bank}{first}" if count == 1 else f"{bank}[{first}:{first + count - 1}]"


@cache
def scalar_name(names: Names, code: int, count: int) -> str | None:
    """A run of scalar registers starts at the aligned register below, whatever the low bits say."""
    if count <= 2:
        return (names.scalars if count == 1 else names.scalar_pairs).get(code)
    name = names.scalars.get(code, "")
    if not (numbered := _NUMBERED.fullmatch(name)):
        return name if name == "null" else None
    first = int(numbered[2]) & ~3
    # Runs are named up to s105 on every target, even where the last few have other names.
    fits = first + count <= (106 if numbered[1] == "s" else 16)
    return f"{numbered[1]}[{first}:{first + count - 1}]" if fits else None


@cache
def _verdicts(names: Names, values: int, scale: int, count: int, takes: str) -> bytes:
    def verdict(code: int) -> int:
        if code == LITERAL_CODE:
            return LITERAL32 if "l" in takes else INVALID
        if code == LITERAL64_CODE and "L" in takes:
            return LITERAL64
        if code in INLINE_CODES:
            return "c" in takes
        return "s" in takes and scalar_name(names, code, count) is not None

    codes = range(0, values * scale, scale)
    vgpr_end = (2 * FIRST_VGPR + 1 - (1 if names.has_high_vgprs else count)) * ("v" in takes)
    return bytes([verdict(code) if code < FIRST_VGPR else code < vgpr_end for code in codes])


def _printer(
    context: Context,
    code_of: Getter,
    count_of: Getter,
    acc: str,
    half: str,
    type_name: str,
    signs: dict[str, str],
) -> Callable[[int], str]:
    encoding, names = context.encoding, context.names
    is_accumulator = None if acc == "0" else encoding.getter(acc)
    is_high = encoding.getter(half) if half not in ("", "top") else None
    literal_offset = 8 * encoding.size

    def plain(word: int) -> str:
        code, count = code_of(word), count_of(word)
        if not count:
            return "off"
        if code >= FIRST_VGPR:
            index = code - FIRST_VGPR
            if is_high:
                return f"v{index}.{'lh'[is_high(word)]}"
            if half:
                return f"v{index & 127}.{'lh'[index >> 7]}"
            return _vector_name("a" if is_accumulator and is_accumulator(word) else "v", index, count)
        if code in INLINE_CODES:
            return inline_text(code, type_name)
        if code == LITERAL_CODE:
            return literal_text(word >> literal_offset & 0xFFFFFFFF, type_name)
        if name := scalar_name(names, code, count):
            return name
        if code == LITERAL64_CODE:
            return literal64_text(word >> literal_offset & 2**64 - 1, type_name)
        return f"/*reserved code {code}*/"

    if not signs:
        return plain
    neg, absolute, sext = (encoding.getter(signs.get(name, "0")) for name in ("neg", "abs", "sext"))
    any_sign = sum(encoding.part(reference).mask for reference in signs.values())

    def with_signs(word: int) -> str:
        text = plain(word)
        if not word & any_sign:
            return text
        if sext(word):
            return f"sext({text})"
        if absolute(word):
            return f"-|{text}|" if neg(word) else f"|{text}|"
        # A minus before a number would read as another number.
        return f"neg({text})" if text[0] in "-0123456789" else f"-{text}"

    return with_signs
