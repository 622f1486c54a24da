"""The tables under `isa/`. Targets with the same instructions share one set, named for the first."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import compress
from typing import NamedTuple

from isalab.catalog.bundled import load_rows, read_cells
from isalab.catalog.targets import all_targets
from isalab.frames import Row
from isalab.machine_code.bitfields import Encoding, family_encodings
from isalab.machine_code.codecs.base import Context, Names
from isalab.machine_code.counters import packed_bits
from isalab.machine_code.syntax import PAIR


class Syntax(NamedTuple):
    """Bits are in hex. Those of the fixed value that are outside the mask are only the usual ones."""

    fixed_mask: str
    fixed_value: str
    refused: str
    reads: str
    writes: str
    codecs: str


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
def family_row(target: str) -> Row:
    """Empty for a target that has no instruction tables."""
    rows = load_rows("isa/families", {"constant_bus": "Int64", "aligns_vgprs": "boolean"})
    architecture = all_targets()[target].architecture.name
    return next((row for row in rows if row["architecture"] == architecture), {})


def family_of(target: str) -> str | None:
    """Which encodings a target has."""
    return family_row(target).get("family")


def names_of(target: str, tables: Mapping[str, Mapping[int, str]]) -> Names:
    wait_bits = packed_bits(all_targets()[target].architecture.name)
    return Names(tables, wait_bits, family_of(target) == "gfx1250", family_row(target)["aligns_vgprs"])


@cache
def stored_forms(set_name: str) -> list[StoredForm]:
    syntaxes = _syntaxes()
    probed = [
        StoredForm(encoding, int(opcode), mnemonic, suffix, syntaxes[syntax])
        for encoding, opcode, mnemonic, suffix, syntax in cells_of("opcodes", set_name)
    ]
    # LLVM lacks these, or they use their encoding's fields in ways that probing does not find.
    written = [
        StoredForm(encoding, int(opcode), *_split(mnemonic), Syntax(*syntax))
        for encoding, opcode, mnemonic, *syntax in cells_of("written_forms", set_name)
    ]
    # Where an opcode has two forms, LLVM prints the one without halves.
    return sorted(probed, key=lambda form: "half=" in form.syntax.codecs) + written


def _split(name: str) -> tuple[str, str]:
    mnemonic, suffix, _ = name.partition("_e64")
    return mnemonic, suffix


@cache
def mnemonics_of(set_name: str) -> frozenset[str]:
    names = {
        _split(cells[2])[0] for table in ("opcodes", "written_forms") for cells in cells_of(table, set_name)
    }
    return frozenset(PAIR.join(names).split(PAIR))


@cache
def aliases_of(set_name: str) -> dict[str, str]:
    """The other names that LLVM's assembler takes, each with its mnemonic."""
    return {cells[0]: cells[1] for cells in cells_of("aliases", set_name)}


@cache
def encodings_of(set_name: str) -> dict[str, Encoding]:
    used = {cells[0] for table in ("opcodes", "written_forms") for cells in cells_of(table, set_name)}
    return {name: found for name, found in family_encodings(family_of(set_name)).items() if name in used}


@cache
def contexts_of(set_name: str) -> dict[str, Context]:
    """What a syntax needs to become codecs, by encoding."""
    tables: dict[str, dict[int, str]] = {}
    for table, value, text in cells_of("names", set_name):
        tables.setdefault(table, {})[int(value)] = text
    names = names_of(set_name, tables)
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
def modifier_words() -> frozenset[str]:
    """The modifiers that have no value, on any target."""
    flags = set(re.findall(r"flag\((\w+)[,)]", " ".join(syntax.codecs for syntax in _syntaxes().values())))
    return frozenset({*flags, *(f"no{flag}" for flag in flags), "row_mirror", "row_half_mirror"})


@cache
def plain_encoding(name: str) -> str:
    """The encoding that has the same operands, without DPP, SDWA or listed addresses."""
    return re.sub(r"_(DPP\d+|SDWA|NSA\d)$", "", name)
