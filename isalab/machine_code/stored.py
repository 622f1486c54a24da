"""The rows of `data/isa/`. Targets whose instructions are the same share one set, named for the first."""

from collections.abc import Iterable
from functools import cache
from itertools import compress
from typing import NamedTuple

from isalab.catalog.bundled import load_rows, read_cells
from isalab.catalog.targets import all_targets
from isalab.frames import Row
from isalab.machine_code.bitfields import Encoding, family_encodings
from isalab.machine_code.pieces import Context, Names
from isalab.machine_code.syntax import PAIR

VGPR_MSB_SETTER = "s_set_vgpr_msb"


class Syntax(NamedTuple):
    """The fixed bits are in hex. Those of the value that are outside the mask are only the usual ones."""

    fixed_mask: str
    fixed_value: str
    pieces: str


class StoredForm(NamedTuple):
    encoding: str
    opcode: int
    mnemonic: str  # A dual instruction's is `first::second`.
    suffix: str
    syntax: Syntax


@cache
def isa_targets() -> dict[str, Row]:
    return {row["target"]: row for row in load_rows("isa/targets")}


@cache
def family_of(target: str) -> str | None:
    """Which encodings a target has."""
    families = {row["architecture"]: row["family"] for row in load_rows("isa/families")}
    return families.get(all_targets()[target].architecture.name)


@cache
def stored_forms(set_name: str) -> list[StoredForm]:
    syntaxes = _syntaxes()
    probed = [
        StoredForm(encoding, int(opcode), mnemonic, suffix, syntaxes[syntax])
        for encoding, opcode, mnemonic, suffix, syntax in cells_of("opcodes", set_name)
    ]
    # These use their encoding's fields in ways that probing does not find.
    return probed + [
        StoredForm(encoding, int(opcode), mnemonic, "", Syntax(*syntax))
        for encoding, opcode, mnemonic, *syntax in cells_of("written_forms", set_name)
    ]


@cache
def mnemonics_of(set_name: str) -> frozenset[str]:
    names = {cells[2] for table in ("opcodes", "written_forms") for cells in cells_of(table, set_name)}
    return frozenset(PAIR.join(names).split(PAIR))


@cache
def aliases_of(set_name: str) -> dict[str, str]:
    """The other names that LLVM's assembler takes, each with its mnemonic."""
    written = (cells for cells in read_cells("isa/written_aliases") if cells[1] in mnemonics_of(set_name))
    return {cells[0]: cells[1] for cells in (*written, *cells_of("aliases", set_name))}


@cache
def encodings_of(set_name: str) -> dict[str, Encoding]:
    used = {cells[0] for table in ("opcodes", "written_forms") for cells in cells_of(table, set_name)}
    return {name: found for name, found in family_encodings(family_of(set_name)).items() if name in used}


@cache
def contexts_of(set_name: str) -> dict[str, Context]:
    """What a syntax needs to become pieces, by encoding."""
    tables, own = _name_tables(), isa_targets()[set_name]
    has_high_vgprs = VGPR_MSB_SETTER in mnemonics_of(set_name)
    names = Names(tables[own["scalars"]], tables[own["scalar_pairs"]], tables, has_high_vgprs)
    return {name: Context(encoding, names) for name, encoding in encodings_of(set_name).items()}


def cells_of(table: str, set_name: str) -> Iterable[tuple[str, ...]]:
    """A set's rows in a table whose last column lists sets, without that column."""
    rows, sets = _shared_table(table)
    is_own = {listed: set_name in listed.split() for listed in set(sets)}
    return compress(rows, map(is_own.get, sets))


@cache
def _shared_table(table: str) -> tuple[list[tuple[str, ...]], list[str]]:
    # The garbage collector stops tracking tuples of strings, and would walk lists again and again.
    rows, sets = [], []
    for cells in read_cells(f"isa/{table}"):
        sets.append(cells.pop())
        rows.append(tuple(cells))
    return rows, sets


@cache
def _syntaxes() -> dict[str, Syntax]:
    return {name: Syntax(*cells) for name, *cells in read_cells("isa/syntaxes")}


@cache
def _name_tables() -> dict[str, dict[int, str]]:
    tables: dict[str, dict[int, str]] = {}
    for table, value, text in read_cells("isa/names"):
        tables.setdefault(table, {})[int(value)] = text
    return tables
