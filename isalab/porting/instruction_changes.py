"""The instructions that one target removed, renamed, changed, re-encoded or added, against another."""

import re
from functools import lru_cache

from isalab.frames import Row
from isalab.machine_code.forms import Description, OperandFormat
from isalab.machine_code.isa import Isa
from isalab.porting.encoding_changes import encoding_pairs, encodings_by_name
from isalab.porting.matrix_changes import CHANGES
from isalab.porting.names import phantoms, replacement, vocabulary
from isalab.porting.subjects import Subject

COLUMNS = {
    "mnemonic": "string",
    "change": "string",
    "counterpart": "string",
    "group": "string",
    "assembles": "boolean",
    "operands": "string",
    "encoding": "string",
    "note": "string",
}
Forms = dict[str, Description]  # One mnemonic's, by encoding, the plainest first.

# Addresses are left out: how many registers they take depends on the modifiers.
_DATA_FIELD = re.compile(r"[sv]?(dst|src|data)\d?")
_SAME_FIELD = {"vsrc1": "src1", "vsrc": "data"}
_LANE_MASKS = ("sdst", "vdst", "src2")


@lru_cache(maxsize=32)
def instruction_changes(a: Subject, b: Subject) -> dict[str, Row]:
    """By mnemonic: `a`'s, or for an addition `b`'s."""
    before, after = a.isa.by_mnemonic, b.isa.by_mnemonic
    rows = [change_of(name, a, b) for name in before]
    not_new = set(map(vocabulary(b).own_name, before)) | phantoms(b)
    rows += [
        {
            "mnemonic": name,
            "change": "added",
            "group": plainest(forms).group,
            "encoding": _place(plainest(forms)),
        }
        for name, forms in after.items()
        if name not in not_new
    ]
    changed = sorted(filter(None, rows), key=lambda row: (CHANGES.index(row["change"]), row["mnemonic"]))
    return {row["mnemonic"]: dict.fromkeys(COLUMNS) | row for row in changed}


def change_of(mnemonic: str, a: Subject, b: Subject) -> Row | None:
    """What becomes of one of `a`'s mnemonics. Columns that do not apply are left out."""
    before, heir = a.isa.by_mnemonic[mnemonic], vocabulary(b).own_name(mnemonic)
    return _kept(before, b.isa.by_mnemonic[heir], a, b) if heir else _removed(plainest(before), b)


def plainest(forms: Forms) -> Description:
    return next(iter(forms.values()))


def _removed(old: Description, b: Subject) -> Row:
    words = vocabulary(b)
    nearest, note = replacement(old.mnemonic, b)
    if namesake := words.aliases.get(old.mnemonic):
        note = f"{note or ''} On {b.name} the old name means {namesake}, another instruction.".strip()
    return {
        "mnemonic": old.mnemonic,
        "change": "removed",
        "counterpart": nearest,
        "group": old.group,
        "assembles": words.assembles(old.mnemonic),
        "operands": None,
        "note": note,
    }


def _kept(before: Forms, after: Forms, a: Subject, b: Subject) -> Row | None:
    old, new = plainest(before), plainest(after)
    operands, encoding = _operand_change(before, after, a, b), _encoding_change(before, after, a, b)
    is_renamed = old.mnemonic != new.mnemonic
    if not (is_renamed or operands or encoding):
        return None
    return {
        "mnemonic": old.mnemonic,
        "change": "renamed" if is_renamed else "changed" if operands else "reencoded",
        "counterpart": new.mnemonic if is_renamed else None,
        "group": old.group,
        "assembles": vocabulary(b).assembles(old.mnemonic),
        "operands": operands,
        "encoding": encoding,
    }


def _place(row: Description) -> str:
    return f"{row.encoding} {row.opcode}"


def _encoding_change(before: Forms, after: Forms, a: Subject, b: Subject) -> str | None:
    """Whether other bits select the instruction. Fields that move for all are in `.encodings`."""
    pairs = encoding_pairs(a.isa, b.isa)
    lost = [name for name in before if pairs.get(name) not in after]
    if plainest(before).encoding in lost:
        return f"{_place(plainest(before))} → {_place(plainest(after))}"
    shared = ((row, after[pairs[name]]) for name, row in before.items() if name not in lost)
    parts = []
    if moved := next((pair for pair in shared if _has_moved(*pair, a.isa, b.isa)), None):
        old, new = map(_place, moved)
        parts.append(f"{old} → {new}" if old != new else f"{old}, in other bits")
    # A file and the bundled tables divide the variants of an encoding differently.
    if lost and bool(a.own_isa) == bool(b.own_isa):
        parts.append(f"loses {', '.join(lost)}")
    return "; ".join(parts) or None


def _has_moved(old: Description, new: Description, a: Isa, b: Isa) -> bool:
    first, second = encodings_by_name(a)[old.encoding], encodings_by_name(b)[new.encoding]
    (mask, value), (new_mask, new_value) = first.identity, second.identity
    is_marked_anew = bool((value ^ new_value) & mask & new_mask)
    return is_marked_anew or first.opcode_bits(old.opcode) != second.opcode_bits(new.opcode)


def _registers(forms: Forms) -> dict[str, int]:
    # The long form spells out what the short one implies, such as the carry in VCC.
    row = forms.get("VOP3SD") or forms.get("VOP3") or plainest(forms)
    return _data_registers(row.operands)


@lru_cache(maxsize=4096)
def _data_registers(operands: tuple[OperandFormat, ...]) -> dict[str, int]:
    return {
        _SAME_FIELD.get(operand.field, operand.field): -(-operand.bits // 32)
        for operand in operands
        if operand.field and operand.bits and _DATA_FIELD.fullmatch(operand.field)
    }


def _operand_change(before: Forms, after: Forms, a: Subject, b: Subject) -> str | None:
    row = plainest(before)
    if row.mnemonic.startswith("image_"):  # dmask sets the size of the data.
        return None
    old, new = _registers(before), _registers(after)
    if old == new:
        return None
    mask_sizes = tuple(side.isa.wave_sizes[0] // 32 for side in (a, b))
    # A file lists implied operands too, so only those that both sides list can be compared.
    is_like_for_like = bool(a.own_isa) == bool(b.own_isa)
    parts = []
    for field in old | new:
        sizes = old.get(field), new.get(field)
        is_lane_mask = row.group == "VALU" and field in _LANE_MASKS and sizes == mask_sizes
        if sizes[0] == sizes[1] or is_lane_mask:
            continue
        if all(sizes):
            parts.append(f"{field} {sizes[0]} → {sizes[1]} register{'s' * (sizes[1] != 1)}")
        elif is_like_for_like:
            parts.append(f"{'loses' if sizes[0] else 'gains'} {field}")
    return ", ".join(parts) or None
