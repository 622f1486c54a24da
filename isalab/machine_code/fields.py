"""One instruction as bit fields, and back."""

from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from isalab.catalog.bits import as_integer
from isalab.errors import IsalabError, choice, unknown_name
from isalab.frames import build_frame
from isalab.machine_code.bitfields import Encoding, Field, union
from isalab.machine_code.bundled import IsaLike, find_isa
from isalab.machine_code.classifier import MOST_DWORDS, NO_FORM
from isalab.machine_code.constants import signed
from isalab.machine_code.forms import Form
from isalab.machine_code.hex_input import CodeLike, as_bytes
from isalab.machine_code.isa import Isa
from isalab.machine_code.meanings import field_description, meaning
from isalab.machine_code.scan import scan

_COLUMNS = {
    "field": "string",
    "bit_offset": "Int64",
    "bits": "Int64",
    "value": "Int64",
    "meaning": "string",
    "description": "string",
}
_SIGNED_FIELDS = ("simm16", "offset", "ioffset", "literal", "literal_hi")
_LONGEST = 4 * (MOST_DWORDS + 2)


@dataclass(frozen=True)
class Instruction:
    form: Form
    size: int
    word: int


def first_instruction(data: bytes, isa: Isa) -> Instruction | None:
    found = scan(data[:_LONGEST], isa)
    if not len(found.forms) or found.forms[0] == NO_FORM:
        return None
    size = 4 * int(found.sizes[0])
    return Instruction(isa.forms[found.forms[0]], size, int.from_bytes(data[:size], "little"))


def all_fields(encoding: Encoding, size: int) -> list[Field]:
    """The encoding's fields, its unassigned bits, and the dwords of a literal, lowest first."""
    covered = union(encoding.fields.values())
    found = list(encoding.fields.values())
    for (is_covered, _), run in groupby(
        range(8 * encoding.size), lambda bit: (covered >> bit & 1, bit // 32)
    ):
        if not is_covered:
            bits = list(run)
            found.append(Field(f"reserved_{bits[0]}", bits[0], len(bits)))
    literals = zip(("literal", "literal_hi"), range(8 * encoding.size, 8 * size, 32), strict=False)
    return sorted(
        [*found, *(Field(name, offset, 32) for name, offset in literals)], key=lambda field: field.offset
    )


def fields(
    code: CodeLike, target: IsaLike, *, wave: int | None = None, order: str | None = None
) -> pd.DataFrame:
    """Every bit of the first instruction, as fields with their values and meanings.

    A row per field, lowest bits first. The arguments are as in `decode`. `plots.bit_fields` draws the result.
    """
    isa = find_isa(target)
    data = as_bytes(code, order)
    instruction = first_instruction(data, isa)
    if instruction is None:
        if len(data) < (needed := _least_size(data, isa)):
            raise IsalabError(f"The instruction is cut short, at {len(data)} of {needed} bytes.")
        raise IsalabError(f"{data[:8].hex(' ')} starts no valid {isa.name} instruction. Try valid_targets().")
    form, word = instruction.form, instruction.word | isa.wave_bit(wave)
    rows = (
        {
            "field": field.name,
            "bit_offset": field.offset,
            "bits": field.bits,
            "value": field.of(word),
            "meaning": meaning(field, form, word, isa) or None,
            "description": field_description(field),
        }
        for field in all_fields(form.encoding, instruction.size)
    )
    frame = build_frame(rows, _COLUMNS)
    frame.attrs = {"text": form.text(word), "encoding": form.encoding.name, "target": isa.name}
    return frame


def _least_size(data: bytes, isa: Isa) -> int:
    """The size of the shortest instruction that could start with `data`."""
    if len(data) < 4:
        return 4
    if whole := first_instruction(data.ljust(_LONGEST, b"\0"), isa):
        return whole.size
    word, present = int.from_bytes(data, "little"), (1 << 8 * len(data)) - 1
    return min(
        (form.encoding.size for form in isa.forms if not (word ^ form.value) & form.mask & present), default=4
    )


def encode(mnemonic: str, target: IsaLike, **values: int | str) -> bytes:
    """The bytes of an instruction, in the shortest encoding that has the given fields.

    The fields are those of `encodings(target)`, as in `encode("v_add_f32", "gfx942", vdst=1, src0="s2")`. The
    others get their lowest valid value. A register field also takes a name such as "v[2:3]", and `encoding`
    takes a name such as "VOP3".
    """
    isa = find_isa(target)
    given = {name.strip().lower(): value for name, value in values.items()}
    forms = isa.forms_named(mnemonic)
    if isinstance(given.get("encoding"), str):
        wanted = choice(
            f"encoding of {mnemonic}",
            given.pop("encoding"),
            dict.fromkeys(form.encoding.name for form in forms),
        )
        forms = [form for form in forms if form.encoding.name == wanted]
    layouts = {
        form.encoding: {field.name: field for field in all_fields(form.encoding, _LONGEST)} for form in forms
    }
    refusals = []
    for form in forms:
        if given.keys() <= layouts[form.encoding].keys():
            try:
                return _assemble(form, layouts[form.encoding], given, isa)
            except IsalabError as refusal:
                refusals.append(refusal)
    if refusals:
        raise refusals[0]
    known = dict.fromkeys(name for layout in layouts.values() for name in layout)
    if strange := [name for name in given if name not in known]:
        raise unknown_name(f"field of {mnemonic}", strange[0], known)
    raise IsalabError(f"No encoding of {mnemonic} has all of the fields {', '.join(given)}.")


def _assemble(form: Form, layout: dict[str, Field], given: dict[str, int | str], isa: Isa) -> bytes:
    word = _blank(form)
    # Names last: which register a name stands for can depend on the other fields.
    for name, value in sorted(given.items(), key=lambda item: isinstance(item[1], str)):
        field = layout[name]
        word = field.put(
            word,
            _named_value(form, field, word | isa.wave_bit(None), value)
            if isinstance(value, str)
            else _fitted(field, value),
        )
    for field in layout.values():
        if (word ^ form.value) & form.mask & field.mask:
            needed = field.of(form.value | word & ~form.mask)
            raise IsalabError(f"{field.name} must be {needed} in {form.mnemonic} ({form.encoding.name}).")
    data = word.to_bytes(_LONGEST, "little")
    found = first_instruction(data, isa)
    if found is None or (found.form.mnemonic, found.form.encoding) != (form.mnemonic, form.encoding):
        bad = [f"{c.field.name}={c.field.of(word)}" for c in form.checks if not c.verdicts[c.field.of(word)]]
        raise IsalabError(
            f"{form.mnemonic} ({form.encoding.name}) does not take {', '.join(bad) or 'these values'}."
        )
    if word >> 8 * found.size:
        raise IsalabError(f"No source of this {form.mnemonic} reads the literal. Set one to 255.")
    return data[: found.size]


def _blank(form: Form) -> int:
    """The form with the usual or the lowest valid value in every field."""
    word = form.value | form.usual
    for check in form.checks:
        if not check.verdicts[check.field.of(word)]:
            word = check.field.put(
                word, next((value for value, verdict in enumerate(check.verdicts) if verdict), 0)
            )
    return word


def _fitted(field: Field, value: object) -> int:
    number = int(value) if isinstance(value, bool) else as_integer(value)
    is_signed = field.name in _SIGNED_FIELDS and number < 0 and signed(number, field.bits) == number
    if not is_signed and not 0 <= number < 1 << field.bits:
        raise IsalabError(f"{field.name}={number} does not fit in its {field.bits} bits.")
    return number % (1 << field.bits)


def _named_value(form: Form, field: Field, word: int, name: str) -> int:
    pieces = [piece for piece in form.pieces if piece.fields == (field.name,) and field.bits <= 9]
    for value in range(1 << field.bits) if pieces else ():
        if any(piece.text(field.put(word, value)).lower() == name.strip().lower() for piece in pieces):
            return value
    example = next(filter(None, (piece.text(word) for piece in pieces)), None)
    hint = f"It takes a number, or a name such as {example}." if example else "It takes a number."
    raise IsalabError(
        f"{name!r} is no value of {field.name} in {form.mnemonic} ({form.encoding.name}). {hint}"
    )
