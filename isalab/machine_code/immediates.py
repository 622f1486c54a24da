"""Pieces that print numbers, words and looked-up names."""

from collections.abc import Callable, Mapping

from isalab.machine_code.constants import as_inline, literal64_text, signed
from isalab.machine_code.pieces import ALWAYS_LITERAL, Check, Context, Piece, field_names

NUMBER_STYLES: dict[str, Callable[[int, int], str]] = {
    "dec": lambda value, _: str(value),
    "hex": lambda value, _: hex(value),
    "signed": lambda value, bits: str(signed(value, bits)),
    "signed_hex": lambda value, bits: hex(signed(value, bits)),
    "short": lambda value, _: str(value) if value <= 64 else hex(value),
}


def number(context: Context, field: str, style: str = "dec", label: str = "", zero: str = "") -> Piece:
    """An operand, or with `label` a modifier that is left out at 0 unless `zero` is set."""
    value, spell = context.encoding.getter(field), NUMBER_STYLES[style]
    bits = sum(context.encoding.part(part).bits for part in field.split("+"))
    if not label:
        return Piece(lambda word: spell(value(word), bits), True, field_names(field))
    return Piece(
        lambda word: f"{label}:{spell(found, bits)}" if (found := value(word)) or zero else "",
        False,
        field_names(field),
    )


def literal(context: Context, bits: str = "32", style: str = "hex") -> Piece:
    """A constant that always follows the instruction."""
    offset, mask = 8 * context.encoding.size, (1 << int(bits)) - 1

    def text(word: int) -> str:
        value = word >> offset & mask
        if style == "inline":
            return as_inline(value, "b32") or hex(value)
        return literal64_text(value, "f64") if bits == "64" else hex(value)

    return Piece(text, True, ("literal",), ALWAYS_LITERAL[bits == "64"])


def word(context: Context, text: str) -> Piece:
    """An operand with no field. `vcc_lo/vcc` gives the names in wave32 and wave64."""
    choices, is_wave64 = text.split("/"), context.encoding.getter("wave64")
    return Piece(lambda bits: choices[-is_wave64(bits)], True)


def flag(_: Context, text: str) -> Piece:
    """A modifier with no value. Like any piece, it can have a condition."""
    return Piece(lambda _: text, False)


def lookup(context: Context, field: str, table: str, required: str = "") -> Piece:
    """A modifier from a table of names. If it is `required`, a value with no name is invalid."""
    value, names = context.encoding.getter(field), context.names.tables[table]
    check = None
    if required:
        part = context.encoding.part(field)
        check = Check(part, bytes(candidate in names for candidate in range(1 << part.bits)))
    return Piece(lambda word: names.get(value(word), ""), False, field_names(field), check)


def symbol(context: Context, field: str, table: str, style: str, mask: str) -> Piece:
    """An operand with names for some values, and numbers for the others."""
    value, names = context.encoding.getter(field), context.names.tables[table]
    return Piece(lambda word: symbol_text(value(word), names, style, int(mask)), True, field_names(field))


def symbol_text(value: int, names: Mapping[int, str], style: str, mask: int) -> str:
    """A name stands whatever the bits outside `mask` are. Entries that are only numbers do not."""
    text = names.get(value & mask, "")
    return text if text and (value <= mask or "_" in text) else NUMBER_STYLES[style](value, 16)


def attribute(context: Context, index: str, channel: str) -> Piece:
    number_of, channel_of = context.encoding.getter(index), context.encoding.getter(channel)
    return Piece(
        lambda word: f"attr{number_of(word)}.{'xyzw'[channel_of(word)]}",
        True,
        field_names(f"{index}+{channel}"),
    )


def interpolation_slot(context: Context, field: str) -> Piece:
    value, slots = context.encoding.getter(field), {0: "p10", 1: "p20", 2: "p0"}
    return Piece(lambda word: slots.get(value(word)) or f"invalid_param_{value(word)}", True, (field,))


def dpp8(context: Context) -> Piece:
    names = tuple(f"lane_sel{lane}" for lane in range(8))
    lanes = [context.encoding.getter(name) for name in names]
    return Piece(lambda word: f"dpp8:[{','.join([str(lane(word)) for lane in lanes])}]", False, names)
