"""Learns modifiers and symbolic operands by trying every value of the fields that they depend on."""

import re

from isalab.machine_code.bitfields import Field
from isalab.machine_code.codecs.base import Context
from tools.isa_probe.candidates import spec
from tools.isa_probe.computed import Tables, add_messages, computed
from tools.isa_probe.sampling import MISREAD_DPP, Samples

# Modifiers that one field spells with several keywords.
_FAMILIES = {
    "dpp_ctrl": r"quad_perm|(?:row|wave)_(?!mask|en)\w+",
    "omod": r"mul|div",
    "target": r"mrt\w+|pos\d|param\d+|prim|null|dual_src\w+|invalid_target_\d+",
}
_MOST_BITS = 10


def modifier_candidate(context: Context, samples: Samples, token: str, tables: Tables) -> str | None:
    """The codec for the modifier that `token` is an instance of."""
    keyword = token.split(":")[0]
    label = next((name for name, pattern in _FAMILIES.items() if re.fullmatch(pattern, keyword)), keyword)
    pattern = re.compile(rf"(?<!,) ((?:{_FAMILIES.get(label, re.escape(label))})(?::\S+)?)(?= |$)")

    def spelled(body: str) -> str:
        return match[1] if (match := pattern.search(body)) else ""

    seen = {word: spelled(body) for word, body in samples.bodies.items()}
    if len(set(seen.values())) == 1:
        return spec("flag", token) if token in context.encoding.fields and seen[samples.base] else None
    fields = samples.prober.free_fields()
    anchor = next(word for word, text in seen.items() if text)
    deciding = _deciding_fields(seen, fields, samples.base)
    if deciding is None:
        return None
    table = {}
    for value in range(1 << sum(field.bits for field in deciding)):
        words, rest = [anchor, samples.base], value
        for field in deciding:
            words, rest = [field.put(word, rest % (1 << field.bits)) for word in words], rest >> field.bits
        # A value can be invalid beside one sample's other fields, and valid beside another's.
        if text := spelled(next(filter(None, map(samples.body, words)), "")):
            table[value] = text
    reference = "+".join(field.name for field in deciding)
    if len(deciding) == 1 and len(set(table.values())) == 1 and "," not in token:
        for bit in range(deciding[0].bits):
            if all(bool(text) == bool(deciding[0].of(word) >> bit & 1) for word, text in seen.items()):
                place = reference + (f".{bit}" if deciding[0].bits > 1 else "")
                return spec("flag", token, place if place != keyword else "")
    if label == "dpp_ctrl":
        table = {value: text for value, text in table.items() if value not in MISREAD_DPP}
    return computed(context, tables, label, reference, table) if table else None


def _deciding_fields(seen: dict[int, str], fields: list[Field], base: int) -> list[Field] | None:
    """The fields where one flipped bit changes the text, and if those do not settle it, one more."""
    changed = [
        word ^ base for word, text in seen.items() if text != seen[base] and (word ^ base).bit_count() == 1
    ]
    flipped = [field for field in fields if any(bit & field.mask for bit in changed)]
    if [field.name for field in flipped] == ["th"]:  # One hint in 32 is named by its scope.
        flipped += [field for field in fields if field.name == "scope"]
    for deciding in (
        [*flipped, *extra] for extra in ([], *([field] for field in fields if field not in flipped))
    ):
        mask = sum(field.mask for field in deciding)
        texts: dict[int, str] = {}
        if 0 < mask.bit_count() <= _MOST_BITS and all(
            texts.setdefault(w & mask, t) == t for w, t in seen.items()
        ):
            return deciding
    return None


def symbol_candidates(samples: Samples, tables: Tables) -> list[str]:
    """Codecs for a last operand that LLVM spells with names, such as a message or a hardware register."""
    fields = samples.prober.encoding.fields
    name = next((name for name in ("simm16", "ssrc1", "ssrc0") if name in fields), None)
    if name is None:
        return []
    values = range(1 << min(fields[name].bits, _MOST_BITS))
    bodies = {value: samples.body(fields[name].put(samples.base, value)) or "" for value in values}
    add_messages(tables, {value: body[body.find("sendmsg(") :] for value, body in bodies.items()})
    for value, body in bodies.items():
        if found := re.search(r"hwreg\((HW_\w+)", body):
            tables.setdefault("hardware_registers", {})[value & 63] = found[1]
    kinds = {"hwreg(": "hardware_register", "sendmsg(": "message", "gpr_idx(": "index_mode", "UC_": "version"}
    argument = "" if name == "simm16" else name
    return [spec(kind, argument) for mark, kind in kinds.items() if mark in "".join(bodies.values())]
