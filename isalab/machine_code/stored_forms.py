"""Makes the decoder's forms of a bundled set."""

from functools import cache

from isalab.machine_code.forms import Form
from isalab.machine_code.pieces import VALID, Check, Context, Piece
from isalab.machine_code.stored import Syntax, contexts_of, stored_forms
from isalab.machine_code.syntax import PAIR, make_syntax


@cache
def forms_of(set_name: str) -> list[Form]:
    contexts, forms = contexts_of(set_name), []
    for row in stored_forms(set_name):
        encoding = contexts[row.encoding].encoding
        mask, value, pieces, checks = _shape(contexts[row.encoding], row.syntax)
        value |= encoding.opcode_bits(row.opcode)
        first, _, second = row.mnemonic.partition(PAIR)
        bits = mask, value & mask
        forms.append(
            Form(
                first, encoding, row.opcode, *bits, pieces, checks, row.suffix, second or None, value & ~mask
            )
        )
    return forms


@cache
def _shape(context: Context, syntax: Syntax) -> tuple[int, int, tuple[Piece, ...], tuple[Check, ...]]:
    """What the opcodes with one syntax share: the mask, the value, the pieces and the checks."""
    encoding, pieces = context.encoding, make_syntax(context, syntax.pieces)
    checks = [piece.check for piece in pieces if piece.check and set(piece.check.verdicts) != {VALID}]
    for field in encoding.fields.values():
        if len(field.values) > 1:
            checks.append(Check(field, bytes(value in field.values for value in range(1 << field.bits))))
    mask, value = encoding.identity
    mask |= encoding.opcode_mask | int(syntax.fixed_mask, 16)
    return mask, value | int(syntax.fixed_value, 16), pieces, tuple(checks)
