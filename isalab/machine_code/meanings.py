"""Says in words what the value of each field of an instruction means."""

import re
from functools import cache

from isalab.catalog.bundled import load_rows
from isalab.catalog.cache_policy import access_of, cache_policy
from isalab.catalog.enums import enum
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError
from isalab.frames import Row
from isalab.machine_code.bitfields import Field
from isalab.machine_code.codecs.constants import INLINE_CODES, signed
from isalab.machine_code.codecs.operands import RegisterCodec
from isalab.machine_code.counters import PACKED, spellings
from isalab.machine_code.effects import effects_of
from isalab.machine_code.forms import Form
from isalab.machine_code.isa import Isa
from isalab.machine_code.syntax import PAIR
from isalab.words import counted

# Where each cache field goes in the `aux` operand.
_AUX_SHIFTS = {"glc": 0, "sc0": 0, "th": 0, "slc": 1, "nt": 1, "dlc": 2, "scope": 3, "scc": 4, "sc1": 4}
_REGISTER_KINDS = {
    "v": ("VGPR",),
    "a": ("AGPR",),
    "s": ("SGPR",),
    "ttmp": ("trap temporary", "trap temporaries"),
}


def field_description(field: Field) -> str | None:
    """What a field is for, whatever its value."""
    return field.description or next(
        (text for pattern, text in _glossary() if pattern.fullmatch(field.name)), None
    )


def meaning(field: Field, form: Form, word: int, isa: Isa) -> str:
    if field.name in ("op", "opx", "opy", "op_hi"):
        return str(form.second if field.name == "opy" else form.mnemonic)
    if field.values:
        return f"marks {form.encoding.name}"
    parts = [
        *_printed(field, form, word),
        *_immediate(field, form, word, isa),
        *_by_rule(field, form, word, isa),
        *_cache_policy(field, form, word, isa),
    ]
    return "; ".join(parts) or _effect(field, form, word, isa)


def _printed(field: Field, form: Form, word: int) -> list[str]:
    found = []
    for codec in form.codecs:
        if field.name.removesuffix("_hi" if field.name == "literal_hi" else "") in codec.fields and (
            text := codec.text(word)
        ):
            if field.name.startswith("lane_sel"):
                text = f"lane {field.name[-1]} reads lane {field.of(word)}"
            elif explained := codec.explain(word):
                text = explained
            elif isinstance(codec, RegisterCodec):
                text += _operand_kind(codec, word)
            found.append(text)
    return list(dict.fromkeys(found))


def _operand_kind(codec: RegisterCodec, word: int) -> str:
    if register := codec.register(word):
        kind = _REGISTER_KINDS.get(register.bank)
        if kind and register.half is not None:
            return f": the {('low', 'high')[register.half]} half of a {kind[0]}"
        return f": {counted(register.count, *kind)}" if kind else ""
    if codec.constant(word) is None:
        return ""
    return ": inline constant" if codec.code(word) in INLINE_CODES else ": the literal that follows"


def _immediate(field: Field, form: Form, word: int, isa: Isa) -> list[str]:
    """Where a branch leads, or the counters that one number packs."""
    if field.name != "simm16":
        return []
    if effects_of(form.encoding.name, form.mnemonic).flow in ("jump", "branch", "call"):
        return [f"target: {4 * signed(field.of(word), 16):+} bytes from the next instruction"]
    counters = spellings(all_targets()[isa.target].architecture.name) if isa.target else ()
    packed = [own for own in counters if own.instruction == form.mnemonic != PACKED]
    return [f"{own.name}: {own.bits.of(word)}" for own in packed if len(packed) > 1]


def borrowed_description(field: Field, form: Form) -> str | None:
    """For a field that holds another modifier than the one that it is named for."""
    for codec in form.codecs:
        if codec.keywords and field.name in codec.fields and not field.name.startswith(codec.keywords[0]):
            return _borrowed().get(codec.keywords[0])
    return None


def _by_rule(field: Field, form: Form, word: int, isa: Isa) -> list[str]:
    subject = f"{isa.target} {form.mnemonic}"
    found = []
    for rule in _rules():
        has_fields = form.encoding.fields.keys() >= set(rule["fields"])
        if has_fields and field.name in rule["fields"] and re.fullmatch(rule["pattern"], subject):
            value = form.encoding.getter(rule["bits"])(word)
            found.append(f"{rule['label']}: {_enum_text(rule['reading'], value)} ({rule['reading']})")
    return found


def _enum_text(name: str, value: int) -> str:
    try:
        return enum(name).format(value)
    except IsalabError:
        return f"reserved value {value}"


def _cache_policy(field: Field, form: Form, word: int, isa: Isa) -> list[str]:
    """The whole policy, on the first of the fields that make it up."""
    access = access_of(form.mnemonic)
    parts = [part for name, part in form.encoding.fields.items() if name in _AUX_SHIFTS]
    if not (access and isa.target and parts) or field is not parts[0]:
        return []
    policy = cache_policy(sum(part.of(word) << _AUX_SHIFTS[part.name] for part in parts), isa.target, access)
    return [f"policy {policy.text} ({policy.enum}): {policy.meaning}"]


def _effect(field: Field, form: Form, word: int, isa: Isa) -> str:
    """For a field with no text of its own: what clearing or flipping it does to the others."""
    if field.name.startswith("literal"):
        return f"{field.of(word):#x}, the value of a source"
    if field.mask & ~form.mask == 0:
        return f"must be {field.of(word)}"
    if not any(other.codecs for other in isa.forms):  # Without a syntax, the effect is unknown.
        return ""

    def texts(bits: int) -> list[str]:
        return [text for codec in form.codecs if (text := codec.text(bits)) != PAIR]

    now = texts(word)
    if changes := [(old, new) for old, new in zip(texts(field.put(word, 0)), now, strict=True) if old != new]:
        return ", ".join(f"{old or 'nothing'} becomes {new or 'nothing'}" for old, new in changes)
    is_live = any(texts(word ^ 1 << field.offset + bit) != now for bit in range(field.bits))
    return "not set" if is_live and not field.of(word) else "no effect here"


@cache
def _rules() -> list[Row]:
    return load_rows("isa/field_readings", {"fields": "object"})


@cache
def _glossary() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(row["field"]), row["description"]) for row in load_rows("isa/field_notes")]


@cache
def _borrowed() -> dict[str, str]:
    """In the glossary, a modifier with no field of its own ends in a colon."""
    return {pattern.pattern[:-1]: text for pattern, text in _glossary() if pattern.pattern.endswith(":")}
