"""An instruction's bytes from the values of its fields."""

from isalab.catalog.bits import as_integer, parse_number
from isalab.errors import IsalabError, choice, unknown_name
from isalab.machine_code.assembler.blanks import example_word, lowest_word
from isalab.machine_code.assembler.lines import line_assembler
from isalab.machine_code.assembler.matching import Mismatch
from isalab.machine_code.bitfields import WAVE64, Field
from isalab.machine_code.bundled import IsaLike, find_isa
from isalab.machine_code.codecs.base import LITERAL_DWORDS, Codec, Encoded, Refusal
from isalab.machine_code.codecs.constants import signed
from isalab.machine_code.codecs.numbers import Number
from isalab.machine_code.fields import all_fields, first_instruction
from isalab.machine_code.forms import Form
from isalab.machine_code.instruction import LONGEST, from_bytes
from isalab.machine_code.isa import Isa

_SIGNED_FIELDS = ("simm16", "offset", "ioffset", "literal", "literal_hi")


def encode(mnemonic: str, target: IsaLike, **values: int | str) -> bytes:
    """Builds a legal instruction from its fields, in the shortest encoding that has them.

    A field that you leave out gets its lowest valid value. Where that would be illegal, operands get
    registers of their own.

    Args:
        mnemonic: With or without a suffix such as `_e64`. An alias will do.
        target: An AMD target or device, or what `read_isa` returns.
        values: Fields, as `encodings(target)` names them. Each takes a number, and an operand's also takes
            text such as `"v[2:3]"` or `"-v2"`. `encoding="VOP3"` picks the encoding.

    Returns:
        The instruction's bytes.

    Example:
        >>> isalab.encode("v_add_f32", "gfx942", vdst=1, src0="s2", vsrc1="v3").hex(" ")
        '02 06 02 02'
    """
    isa = find_isa(target)
    given = {name.strip().lower(): value for name, value in values.items()}
    forms = isa.forms_named(mnemonic)
    if isinstance(given.get("encoding"), str):
        names = dict.fromkeys(form.encoding.name for form in forms)
        wanted = choice(f"encoding of {mnemonic}", given.pop("encoding"), names)
        forms = [form for form in forms if form.encoding.name == wanted]
    layouts = {
        form.encoding: {field.name: field for field in all_fields(form.encoding, LONGEST)} for form in forms
    }
    refusals = []
    # A dual instruction has a form for each partner. The one with the given opcodes says best what is wrong.
    for form in sorted(forms, key=lambda form: _differs_in_opcode(form, given)):
        if given.keys() <= layouts[form.encoding].keys():
            try:
                return _encoded(form, layouts[form.encoding], given, isa)
            except IsalabError as refusal:
                refusals.append(refusal)
    if refusals:
        raise refusals[0]
    known = dict.fromkeys(name for layout in layouts.values() for name in layout)
    if strange := [name for name in given if name not in known]:
        raise unknown_name(f"field of {mnemonic}", strange[0], known)
    raise IsalabError(f"No encoding of {mnemonic} has all of the fields {', '.join(given)}.")


def _differs_in_opcode(form: Form, given: dict[str, int | str]) -> bool:
    own = {field.name: field.of(form.value) for field in form.encoding.opcode_fields}
    return any(given.get(name, value) != value for name, value in own.items())


def with_field(code: bytes, isa: Isa, name: str, typed: str) -> bytes:
    """One field changed, to a number or to an operand's text. The result need not be legal."""
    wave_bit, wave = isa.wave_bit(None), isa.wave_sizes[0]
    found = first_instruction(code, isa, wave)
    layout = {field.name: field for field in all_fields(found.form.encoding, found.size)}
    field, number = layout[choice("field", name, layout)], parse_number(typed)
    if number is None:
        mask, bits, *_ = _named(found.form, field, found.word | wave_bit, typed, isa)[1]
    else:
        mask, bits = field.mask, field.put(0, _fitted(found.form, field, number))
    data = ((found.word & ~mask | bits) & (1 << 8 * LONGEST) - 1).to_bytes(LONGEST, "little")
    return data[: (from_bytes(data, isa, wave) or found).size]


def _encoded(form: Form, layout: dict[str, Field], given: dict[str, int | str], isa: Isa) -> bytes:
    wave_bit, subject = isa.wave_bit(None), f"{form.mnemonic} ({form.encoding.name})"
    word, chosen, counts = lowest_word(form) | wave_bit, 0, []
    # Texts last: without a parser, which register one stands for depends on the other fields.
    for name, value in sorted(given.items(), key=lambda item: isinstance(item[1], str)):
        field = layout[name]
        if isinstance(value, str):
            codec, part = _named(form, field, word, value, isa)
            counts += [(codec, part.registers, value)] * (part.registers is not None)
        else:
            part = Encoded(field.mask, field.put(0, _fitted(form, field, value, is_raw="op" in given)))
        mask = part.mask & ~LITERAL_DWORDS.mask
        word, chosen = word & ~mask | part.bits & mask, chosen | mask
    for field in layout.values():
        if (word ^ form.value) & form.mask & field.mask:
            raise IsalabError(
                f"{field.name} must be {field.of(form.value | word & ~form.mask)} in {subject}."
            )
    found = from_bytes((word & ~WAVE64.mask).to_bytes(LONGEST, "little"), isa, isa.wave_size(None))
    if found is None or (found.mnemonic, found.encoding) != (form.mnemonic, form.encoding.name):
        bad = [f"{c.field.name}={c.field.of(word)}" for c in form.checks if not c.verdicts[c.field.of(word)]]
        raise IsalabError(f"{subject} does not take {', '.join(bad) or 'these values'}.")
    if (word & ~WAVE64.mask) >> 8 * found.size:
        raise IsalabError(f"No source of this {form.mnemonic} reads the literal. Set one to 255.")
    if isa.can_assemble and (problem := found.problem):
        is_open = any(codec.fields and not chosen & layout[codec.fields[0]].mask for codec in form.codecs)
        legal = example_word(line_assembler(isa, wave_bit), form, chosen, word & chosen) if is_open else None
        if legal is None and given:
            raise IsalabError(f"{found.text} is illegal on {isa.name}: {problem.message} [{problem.rule}].")
        word = legal or word
    for codec, count, text in counts:
        if count is not None and codec.registers and not codec.takes_count(count, word):
            raise IsalabError(f"Here {codec.fields[0]} takes {codec.registers(word)} registers, not {text}.")
    return (word & (1 << 8 * found.size) - 1).to_bytes(found.size, "little")


def _fitted(form: Form, field: Field, value: object, is_raw: bool = False) -> int:
    """With the opcode among them, values are bits as `fields` gives them, so an offset has no sign."""
    number = int(value) if isinstance(value, bool) else as_integer(value)
    is_signed = field.name in _SIGNED_FIELDS and number < 0 and signed(number, field.bits) == number
    if not is_signed and not 0 <= number < 1 << field.bits:
        raise IsalabError(f"{field.name}={number} does not fit in its {field.bits} bits.")
    for codec in form.codecs:
        is_offset = isinstance(codec, Number) and codec.fields == (field.name,) and "offset" in field.name
        if (
            is_offset
            and not is_raw
            and (read := codec.value(field.put(0, number % (1 << field.bits)))) != number
        ):
            raise IsalabError(f"{field.name}={number} is out of range: the hardware would read {read}.")
    return number % (1 << field.bits)


def _named(form: Form, field: Field, word: int, text: str, isa: Isa) -> tuple[Codec, Encoded]:
    codecs, name = [own for own in form.codecs if own.fields[:1] == (field.name,)], text.strip()
    reason = "It takes a number."
    for codec in codecs:
        if not isa.can_assemble:
            values = (field.put(word, value) for value in range(1 << field.bits if field.bits <= 9 else 0))
            if (
                bits := next((own for own in values if codec.text(own).lower() == name.lower()), None)
            ) is not None:
                return codec, Encoded(field.mask, bits)
            continue
        for spelling in dict.fromkeys((name, name.lower())):
            try:
                [item] = line_assembler(isa, isa.wave_bit(None)).items(spelling)
                if bool(codec.keywords) == (
                    getattr(item, "name", None) in codec.keywords
                ) and not _is_unknown(item):
                    return codec, codec.encode(item)
            except (Mismatch, Refusal) as error:
                reason = f"{str(error)[0].upper()}{str(error)[1:]}."
            except ValueError:
                continue
    if example := next(filter(None, (codec.text(word) for codec in codecs)), None):
        reason = (
            reason.replace("It takes a number.", "") + f" It takes a number, or a name such as {example}."
        )
    raise IsalabError(
        f"{text!r} is no value of {field.name} in {form.mnemonic} ({form.encoding.name}). {reason.strip()}"
    )


def _is_unknown(item: object) -> bool:
    """A name that the assembler would leave to a linker."""
    return getattr(item, "pending", None) not in (None, "off")
