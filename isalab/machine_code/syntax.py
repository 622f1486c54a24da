"""An instruction's assembly syntax: a list of pieces, written as `vgpr(vdst) number(offset,label=offset)`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from isalab.machine_code import control_words, immediates, operands
from isalab.machine_code.pieces import Context, Piece, field_names

_MAKERS: dict[str, Callable[..., Piece]] = {
    maker.__name__: maker
    for maker in (
        operands.vgpr,
        operands.operand,
        operands.addresses,
        immediates.number,
        immediates.literal,
        immediates.word,
        immediates.flag,
        immediates.lookup,
        immediates.symbol,
        immediates.attribute,
        immediates.interpolation_slot,
        immediates.dpp8,
        control_words.counters,
        control_words.dependency_counters,
        control_words.alu_delay,
        control_words.hardware_register,
        control_words.swizzle,
    )
}
PAIR = "::"  # Between the two operations of a dual instruction.


@cache
def make_piece(context: Context, spec: str) -> Piece:
    """Any piece takes `when=CONDITION`."""
    name, _, inside = spec[:-1].partition("(")
    arguments = [argument.partition("=") for argument in inside.split(",") if argument]
    options = {key: value for key, equals, value in arguments if equals}
    condition = options.pop("when", None)
    piece = _MAKERS[name](context, *(key for key, equals, _ in arguments if not equals), **options)
    if condition is None:
        return piece
    applies, text = context.encoding.getter(condition), piece.text
    fields = piece.fields or (field_names(condition.split("=")[0]) if name == "flag" else ())
    return replace(piece, text=lambda word: text(word) if applies(word) else "", fields=fields, check=None)


@cache
def make_syntax(context: Context, specs: str) -> tuple[Piece, ...]:
    return tuple(make_piece(context, spec) for spec in specs.split())


def render(pieces: tuple[Piece, ...], word: int) -> str:
    """What follows the mnemonic, with its leading space."""
    text = ""
    after_operand = False
    for piece in pieces:
        if part := piece.text(word):
            text += (", " if after_operand and piece.is_operand else " ") + part
            after_operand = piece.is_operand
    return text
