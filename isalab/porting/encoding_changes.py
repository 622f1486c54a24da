"""The bit fields that moved, grew or vanished from one target to another."""

from functools import lru_cache

from isalab.frames import Row
from isalab.machine_code.bitfields import Encoding, Field
from isalab.machine_code.isa import Isa

COLUMNS = {
    "encoding": "string",
    "field": "string",
    "change": "string",
    "counterpart": "string",
    "old_bit_offset": "Int64",
    "old_bits": "Int64",
    "new_bit_offset": "Int64",
    "new_bits": "Int64",
    "detail": "string",
}
# One thing under the names that different generations give it. MTBUF became part of VBUFFER.
_SAME_ENCODING = (
    ("FLAT", "VFLAT"),
    ("GLOBAL", "VGLOBAL"),
    ("SCRATCH", "VSCRATCH"),
    ("MUBUF", "VBUFFER"),
    ("VBUFFER", "MTBUF"),
    ("MIMG", "VIMAGE"),
    ("VSAMPLE", "MIMG"),
    ("EXP", "VEXPORT"),
    ("LDSDIR", "VDSDIR"),
    ("DS", "VDS"),
)
_SAME_FIELD = (
    ("glc", "sc0"),
    ("slc", "nt"),
    ("scc", "sc1"),
    ("offset", "ioffset"),
    ("addr", "vaddr"),
    ("vaddr", "vaddr0"),
    ("data", "vsrc"),
    ("srsrc", "rsrc"),
    ("ssamp", "samp"),
    ("wait_vdst", "wait_va_vdst"),
)


@lru_cache(maxsize=32)
def encodings_by_name(isa: Isa) -> dict[str, Encoding]:
    return {found.name: found for found in isa.encodings}


@lru_cache(maxsize=32)
def encoding_pairs(a: Isa, b: Isa) -> dict[str, str]:
    """For each of `a`'s encodings that `b` has, its name there."""
    return _pairs(list(encodings_by_name(a)), list(encodings_by_name(b)), _SAME_ENCODING)


@lru_cache(maxsize=32)
def encoding_changes(a: Isa, b: Isa) -> list[Row]:
    """A row per field that differs. One without a field is about the whole encoding."""
    pairs, after = encoding_pairs(a, b), encodings_by_name(b)
    rows: list[Row] = []
    for old in a.encodings:
        if old.name in pairs:
            rows += [{"encoding": old.name} | row for row in _changes(old, after[pairs[old.name]])]
        else:
            rows.append({"encoding": old.name, "change": "removed", "detail": f"{old.size} bytes"})
    added = (found for found in b.encodings if found.name not in pairs.values())
    rows += [{"encoding": new.name, "change": "added", "detail": f"{new.size} bytes"} for new in added]
    return [dict.fromkeys(COLUMNS) | row for row in rows]


def _pairs(before: list[str], after: list[str], same: tuple[tuple[str, str], ...]) -> dict[str, str]:
    pairs = {name: name for name in before if name in after}
    for old, new in (*same, *(pair[::-1] for pair in same)):
        if old in before and new in after and new not in before:
            pairs.setdefault(old, new)
    return pairs


def _changes(old: Encoding, new: Encoding) -> list[Row]:
    rows: list[Row] = []
    size = f"{old.size} → {new.size} bytes" if old.size != new.size else None
    if old.name != new.name:
        rows.append({"change": "renamed", "counterpart": new.name, "detail": size})
    elif size:
        rows.append({"change": "changed", "detail": size})
    pairs = _pairs(list(old.fields), list(new.fields), _SAME_FIELD)
    fields: list[tuple[Field | None, Field | None]] = [
        (field, new.fields.get(pairs.get(name, ""))) for name, field in old.fields.items()
    ]
    fields += [(None, field) for name, field in new.fields.items() if name not in pairs.values()]
    return rows + [row for before, after in fields if (row := _field_change(before, after))]


def _field_change(old: Field | None, new: Field | None) -> Row | None:
    row: Row = {}
    for side, field in (("new", new), ("old", old)):
        if field:
            row |= {"field": field.name, f"{side}_bit_offset": field.offset, f"{side}_bits": field.bits}
    if not (old and new):
        return row | {"change": "removed" if old else "added", "detail": _span(old or new)}
    parts = []
    if old.bits != new.bits:
        parts.append(f"{'grew' if new.bits > old.bits else 'shrank'} from {old.bits} to {new.bits} bits")
    if old.mask != new.mask:
        parts.append(f"{'moved from ' * (old.bits == new.bits)}{_span(old)} to {_span(new)}")
    if old.values and new.values and old.values != new.values:
        marks = ("/".join(map(hex, field.values)) for field in (old, new))
        parts.append("value {} → {}".format(*marks))
    if old.name != new.name:
        row |= {"change": "renamed", "counterpart": new.name}
    elif parts:
        row["change"] = "reencoded" if old.bits == new.bits else "changed"
    else:
        return None
    return row | {"detail": ", ".join(parts) or _span(old)}


def _span(field: Field | None) -> str:
    assert field
    return (
        f"bit {field.offset}" if field.bits == 1 else f"bits {field.offset + field.bits - 1}:{field.offset}"
    )
