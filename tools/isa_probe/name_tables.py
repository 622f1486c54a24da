"""Learns modifiers and symbolic operands by trying every value of the fields that they depend on."""

import itertools
import re
from hashlib import sha256

from isalab.machine_code.bitfields import Field
from isalab.machine_code.immediates import NUMBER_STYLES, symbol_text
from tools.isa_probe.candidates import spec
from tools.isa_probe.sampling import Samples

Tables = dict[str, dict[int, str]]

# Modifiers that one field spells with several keywords.
_FAMILIES = {
    "dpp_ctrl": r"quad_perm|(?:row|wave)_(?!mask|en)\w+",
    "omod": r"mul|div",
    "target": r"mrt\w+|pos\d|param\d+|prim|null|dual_src\w+|invalid_target_\d+",
}
_MOST_BITS = 10


def register(tables: Tables, label: str, table: dict[int, str]) -> str:
    """Names a table by its content, so that equal tables are stored once."""
    name = f"{label}_{sha256(repr(sorted(table.items())).encode()).hexdigest()[:4]}"
    assert tables.setdefault(name, table) == table
    return name


def modifier_candidate(samples: Samples, token: str, tables: Tables) -> str | None:
    """The piece for the modifier that `token` is an instance of."""
    keyword = token.split(":")[0]
    label = next((name for name, pattern in _FAMILIES.items() if re.fullmatch(pattern, keyword)), keyword)
    pattern = re.compile(rf"(?<!,) ((?:{_FAMILIES.get(label, re.escape(label))})(?::\S+)?)(?= |$)")

    def spelled(body: str) -> str:
        return match[1] if (match := pattern.search(body)) else ""

    seen = {word: spelled(body) for word, body in samples.bodies.items()}
    if len(set(seen.values())) == 1:
        return spec("flag", token) if "," not in token and seen[samples.base] else None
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
                return spec("flag", token, f"when={reference}" + (f".{bit}" if deciding[0].bits > 1 else ""))
    is_required = len(deciding) == 1 and all(seen.values()) and len(table) < 1 << deciding[0].bits
    return spec("lookup", reference, register(tables, label, table), "required=1" if is_required else "")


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
    """Pieces for a last operand that LLVM spells with names, such as a message or a hardware register."""
    fields = samples.prober.encoding.fields
    if any("hwreg(" in body for body in samples.bodies.values()):
        bodies = (
            (number, samples.body(fields["simm16"].put(samples.base, 0xF800 | number)))
            for number in range(64)
        )
        names = {
            number: match[1] for number, body in bodies if (match := re.search(r"\((HW_\w+)", body or ""))
        }
        return [spec("hardware_register", register(tables, "hwreg", names))]
    name = next((name for name in ("simm16", "ssrc1", "ssrc0") if name in fields), None)
    if name is None:
        return []
    field = fields[name]
    leading = samples.reading.body.split("(")[0].count(",")
    texts = {}
    for value in range(1 << field.bits):
        if body := samples.body(field.put(samples.base, value)):
            texts[value] = body.split(", ", leading)[-1].strip()
    options = []
    for style, mask in itertools.product(("dec", "hex", "short"), (0xFF, 0x3FF, 0xFFFF)):
        names = {
            value: text
            for value, text in texts.items()
            if value <= mask and text != NUMBER_STYLES[style](value, 16)
        }
        if all(symbol_text(value, names, style, mask) == text for value, text in texts.items()):
            options.append((len(names), style, mask, names))
    _, style, mask, names = min(options, key=lambda option: option[:3])
    return [spec("symbol", name, register(tables, samples.reading.mnemonic, names), style, str(mask))]
