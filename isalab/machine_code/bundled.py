"""Loads the instruction sets in `data/isa/`."""

import re
from dataclasses import replace
from functools import cache

from isalab.catalog.bundled import load_rows, read_cells
from isalab.catalog.lookup import TargetLike, find_target
from isalab.catalog.targets import all_targets
from isalab.errors import IsalabError
from isalab.frames import Row
from isalab.machine_code.bitfields import Encoding, family_encodings
from isalab.machine_code.forms import Description, Form, Operand
from isalab.machine_code.isa import Isa
from isalab.machine_code.pieces import VALID, Check, Context, Names, Piece
from isalab.machine_code.syntax import PAIR, make_syntax
from isalab.machine_code.vgpr_msb import SETTER

IsaLike = TargetLike | Isa


def find_isa(target: IsaLike) -> Isa:
    if isinstance(target, Isa):
        return target
    found = find_target(target)
    if found.name in isa_targets():
        return _target_isa(found.name)
    if found.architecture.vendor != "AMD":
        raise IsalabError(
            f"{found.name} has no instruction tables: NVIDIA does not publish its machine code."
        )
    raise IsalabError(
        f"{found.name} has only capabilities. Instruction tables start at CDNA1 (gfx908) and RDNA1 (gfx1010)."
    )


@cache
def isa_targets() -> dict[str, Row]:
    """Targets whose instructions are the same share one `set`."""
    return {row["target"]: row for row in load_rows("isa/targets")}


@cache
def family_of(target: str) -> str | None:
    """Which encodings a target has."""
    families = {row["architecture"]: row["family"] for row in load_rows("isa/families")}
    return families.get(all_targets()[target].architecture.name)


@cache
def _target_isa(target: str) -> Isa:
    name = isa_targets()[target]["set"]
    forms = _forms(name)
    used = {form.encoding for form in forms}
    encodings = [encoding for encoding in family_encodings(family_of(name)).values() if encoding in used]
    return Isa(
        target,
        encodings,
        forms,
        lambda: _descriptions(name),
        all_targets()[target].architecture.wave_sizes,
        target,
    )


@cache
def _table(name: str) -> list[Row]:
    return load_rows(f"isa/{name}")


def _rows_of(table: str, set_name: str) -> list[Row]:
    return [row for row in _table(table) if set_name in row["sets"].split()]


@cache
def _name_tables() -> dict[str, dict[int, str]]:
    tables: dict[str, dict[int, str]] = {}
    for table, value, text in read_cells("isa/names"):
        tables.setdefault(table, {})[int(value)] = text
    return tables


@cache
def _forms(set_name: str) -> list[Form]:
    tables, own = _name_tables(), isa_targets()[set_name]
    rows: list[Row] = [
        {"encoding": encoding, "opcode": opcode, "mnemonic": mnemonic, "suffix": suffix, "syntax": syntax}
        for encoding, opcode, mnemonic, suffix, syntax, sets in read_cells("isa/opcodes")
        if set_name in sets.split()
    ]
    has_high_vgprs = any(row["mnemonic"] == SETTER for row in rows)
    names = Names(tables[own["scalars"]], tables[own["scalar_pairs"]], tables, has_high_vgprs)
    encodings = family_encodings(family_of(set_name))
    syntaxes = {row["syntax"]: row for row in _table("syntaxes")}
    # These use their encoding's fields in ways that probing does not find.
    for number, row in enumerate(_rows_of("written_forms", set_name)):
        rows.append({**row, "syntax": f"written {number}", "suffix": ""})
        syntaxes[f"written {number}"] = row

    @cache
    def shape(encoding: Encoding, syntax: str) -> tuple[int, int, tuple[Piece, ...], tuple[Check, ...]]:
        row = syntaxes[syntax]
        pieces = make_syntax(Context(encoding, names), row["pieces"] or "")
        checks = [piece.check for piece in pieces if piece.check and set(piece.check.verdicts) != {VALID}]
        for field in encoding.fields.values():
            if len(field.values) > 1:
                checks.append(Check(field, bytes(value in field.values for value in range(1 << field.bits))))
        mask, value = encoding.identity
        return (
            mask | encoding.opcode_mask | int(row["fixed_mask"], 16),
            value | int(row["fixed_value"], 16),
            pieces,
            tuple(checks),
        )

    forms = []
    for row in rows:
        encoding, opcode = encodings[row["encoding"]], int(row["opcode"])
        mask, value, pieces, checks = shape(encoding, row["syntax"])
        first, _, second = row["mnemonic"].partition(PAIR)
        value |= encoding.opcode_bits(opcode)
        forms.append(
            Form(first, encoding, opcode, mask, value, pieces, checks, row["suffix"], second or None)
        )
    return forms + [_with_any_vdst(form) for form in forms if _writes_exec_alone(form)]


def _writes_exec_alone(form: Form) -> bool:
    vdst = form.encoding.fields.get("vdst")
    return form.mnemonic.startswith("v_cmpx") and vdst is not None and vdst.mask & ~form.mask == 0


def _with_any_vdst(form: Form) -> Form:
    """LLVM writes EXEC's code there and warns of any other, but older compilers wrote 0."""
    rest = ~form.encoding.fields["vdst"].mask
    return replace(form, mask=form.mask & rest, value=form.value & rest)


@cache
def _descriptions(set_name: str) -> list[Description]:
    aliases: dict[str, list[str]] = {}
    for row in _rows_of("aliases", set_name):
        aliases.setdefault(row["mnemonic"], []).append(row["alias"])
    types = {
        (row["mnemonic"], row["encoding"]): row["operands"] for row in _rows_of("operand_formats", set_name)
    }
    wave_bit = _target_isa(set_name).wave_bit(None)
    found: dict[tuple[str, str], Description] = {}
    for form in _forms(set_name):
        for mnemonic, opcode, pieces in _operations(form):
            key = (mnemonic, form.encoding.name)
            if key not in found:
                listed = types.get((mnemonic, re.sub(r"_(DPP\d+|SDWA|NSA\d)$", "", form.encoding.name)), "")
                operands = _operands(form, pieces, wave_bit, listed)
                found[key] = Description(
                    *key, opcode, _group(*key), operands, tuple(aliases.get(mnemonic, ()))
                )
    return sorted(found.values(), key=lambda row: (row.mnemonic, row.encoding))


def _operations(form: Form) -> list[tuple[str, int, tuple[Piece, ...]]]:
    """A dual instruction is two, each with its own opcode."""
    if not form.second:
        return [(form.mnemonic, form.opcode, form.pieces)]
    split = next(index for index, piece in enumerate(form.pieces) if piece.text(form.value) == PAIR)
    fields = form.encoding.fields
    return [
        (form.mnemonic, fields["opx"].of(form.value), form.pieces[:split]),
        (form.second, fields["opy"].of(form.value), form.pieces[split + 1 :]),
    ]


def _operands(form: Form, pieces: tuple[Piece, ...], wave_bit: int, listed: str) -> tuple[Operand, ...]:
    """Widths are those with no modifier set; where AMD's XML gives a format, its width."""
    types = {name: rest for name, *rest in (item.split(":") for item in listed.split())}
    operands: dict[str, Operand] = {}
    for piece in pieces:
        if piece.is_operand and piece.fields:
            name = piece.fields[0]
            field = form.encoding.fields.get(name)
            bits = (
                32 * max(piece.registers(form.value | wave_bit), 1)
                if piece.registers
                else field.bits
                if field
                else 32
            )
            known = types.get(name) or (types.get("src0") if name == "vsrc0" else None)
            operands.setdefault(
                name,
                Operand(name, min(bits, int(known[0])), known[1], known[2]) if known else Operand(name, bits),
            )
    return tuple(operands.values())


def _group(mnemonic: str, encoding: str) -> str | None:
    return next((group for pattern, group in _groups() if pattern.match(f"{encoding} {mnemonic}")), None)


@cache
def _groups() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(row["pattern"]), row["group"]) for row in load_rows("isa/groups")]
