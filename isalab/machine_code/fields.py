"""One instruction as bit fields."""

from itertools import groupby

import pandas as pd

from isalab.errors import IsalabError
from isalab.frames import build_frame
from isalab.machine_code.bitfields import Encoding, Field, union
from isalab.machine_code.bundled import IsaLike, find_isa
from isalab.machine_code.forms import Form
from isalab.machine_code.hex_input import CodeLike, as_bytes
from isalab.machine_code.instruction import LONGEST, Instruction, from_bytes
from isalab.machine_code.isa import Isa
from isalab.machine_code.meanings import borrowed_description, field_description, meaning

_COLUMNS = {
    "field": "string",
    "bit_offset": "Int64",
    "bits": "Int64",
    "value": "Int64",
    "meaning": "string",
    "description": "string",
}


def first_instruction(data: bytes, isa: Isa, wave: int) -> Instruction:
    if found := from_bytes(data[:LONGEST], isa, wave):
        return found
    if len(data) < (needed := _least_size(data, isa)):
        raise IsalabError(f"The instruction is cut short, at {len(data)} of {needed} bytes.")
    form, wrong = nearest_form(data, isa)
    word = int.from_bytes(data[:LONGEST], "little")
    values = " and ".join(f"{field.name}={field.of(word)}" for field in wrong)
    cause = f": as {form.mnemonic} ({form.encoding.name}), it cannot have {values}" if form else ""
    raise IsalabError(
        f"{data[:8].hex(' ')} starts no valid {isa.name} instruction{cause}. Try valid_targets()."
    )


def nearest_form(data: bytes, isa: Isa) -> tuple[Form | None, list[Field]]:
    """For invalid bytes: the form whose opcode they have, and the fields that it does not take."""
    word = int.from_bytes(data[:LONGEST], "little")

    def wrong(form: Form) -> list[Field]:
        failed = union(check.field for check in form.checks if not check.verdicts[check.field.of(word)])
        bits = failed | (word ^ form.value) & form.mask
        return [field for field in all_fields(form.encoding, form.encoding.size) if field.mask & bits]

    marks = {own: own.identity[0] | own.opcode_mask for own in isa.encodings}
    forms = [
        own
        for own in isa.forms
        if not (word ^ own.value) & marks[own.encoding] and own.encoding.size <= len(data)
    ]
    best = min(forms, key=lambda form: (len(wrong(form)), -marks[form.encoding].bit_count()), default=None)
    return best, wrong(best) if best else []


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
    """Explains every bit of an instruction. `plots.bit_fields` draws the result.

    Args:
        code: Bytes or hex. Only the first instruction is read.
        target: An AMD target or device, or what `read_isa` returns.
        wave: `64` reads RDNA code as wave64. The default is the target's usual size.
        order: `"bytes"` or `"dwords"`, for hex that could be either.

    Returns:
        A row per field, lowest bits first: `field`, `bit_offset`, `bits`, `value`, the `meaning` of that
        value, and a `description` of the field.

    Example:
        >>> isalab.fields("02020602", "gfx942").set_index("field").meaning["src0"]
        's2: 1 SGPR'
    """
    isa = find_isa(target)
    instruction = first_instruction(as_bytes(code, order), isa, isa.wave_size(wave))
    form, word = instruction.form, instruction.word
    rows = (
        {
            "field": field.name,
            "bit_offset": field.offset,
            "bits": field.bits,
            "value": field.of(word),
            "meaning": meaning(field, form, word, isa) or None,
            "description": borrowed_description(field, form) or field_description(field),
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
    if whole := from_bytes(data.ljust(LONGEST, b"\0"), isa, isa.wave_sizes[0]):
        return whole.size
    word, present = int.from_bytes(data, "little"), (1 << 8 * len(data)) - 1
    return min(
        (form.encoding.size for form in isa.forms if not (word ^ form.value) & form.mask & present), default=4
    )
