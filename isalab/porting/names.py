"""What each target calls an instruction, and what comes nearest where it has none."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import pandas as pd

from isalab.catalog.bundled import load_rows, read_cells
from isalab.catalog.targets import all_targets
from isalab.errors import unknown_name
from isalab.frames import build_frame
from isalab.machine_code.isa import Isa
from isalab.machine_code.stored import aliases_of, isa_targets, mnemonics_of
from isalab.matrix.lookup import Signature, is_mnemonic, nearest_instruction, signature, spelled_instruction
from isalab.porting.subjects import Subject
from isalab.words import without_suffixes


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A target's names. They load much faster than its whole instruction set."""

    mnemonics: frozenset[str]
    aliases: Mapping[str, str]

    def assembles(self, name: str) -> bool:
        return name in self.mnemonics or name in self.aliases

    def own_name(self, name: str) -> str | None:
        """What this target calls the instruction that `name` is on some target."""
        if name in self.mnemonics:
            return name
        # An alias can be an older matrix instruction's name, reused for another shape.
        if name.startswith("v_") and is_mnemonic(name):
            return self._matrix.get(signature(spelled_instruction(name)))
        return self.aliases.get(name) or min(_synonyms().get(name, set()) & self.mnemonics, default=None)

    @cached_property
    def _matrix(self) -> dict[Signature, str]:
        return {signature(spelled_instruction(name)): name for name in self.mnemonics if is_mnemonic(name)}


def vocabulary(subject: Subject) -> Vocabulary:
    if subject.own_isa:
        return _read_vocabulary(subject.own_isa)
    return _bundled(isa_targets()[subject.target.name]["set"])


@lru_cache(maxsize=64)
def phantoms(subject: Subject) -> frozenset[str]:
    """Matrix instructions of other targets that LLVM assembles for this one, although its manual has none."""
    if subject.own_isa or not subject.has_tables:
        return frozenset()
    real = {row.instruction for row in subject.instructions()}
    return frozenset(filter(is_mnemonic, vocabulary(subject).mnemonics - real))


def instruction_names(mnemonic: str) -> pd.DataFrame:
    """What each target calls an instruction.

    Args:
        mnemonic: The instruction's name on any target.

    Returns:
        A row per target that has it: its `mnemonic` there, and the `aliases` that also assemble.
        `assembles` says whether the name that you gave does.

    Example:
        >>> isalab.instruction_names("ds_load_b64").loc[["gfx942", "gfx1201"]]
                    mnemonic         aliases  assembles
        target
        gfx942   ds_read_b64              ()      False
        gfx1201  ds_load_b64  (ds_read_b64,)       True
    """
    name = without_suffixes("".join(str(mnemonic).lower().split()[:1]))
    rows = []
    for target in filter(isa_targets().__contains__, all_targets()):
        subject = Subject(all_targets()[target])
        words = vocabulary(subject)
        if (own := words.own_name(name)) and own not in phantoms(subject):
            rows.append(
                {
                    "target": target,
                    "mnemonic": own,
                    "aliases": tuple(alias for alias, meant in words.aliases.items() if meant == own),
                    "assembles": words.assembles(name),
                }
            )
    if not rows:
        known = sorted({name for row in isa_targets().values() for name in mnemonics_of(row["set"])})
        raise unknown_name("instruction", mnemonic, known)
    columns = {"target": "string", "mnemonic": "string", "aliases": "object", "assembles": "boolean"}
    return build_frame(rows, columns, index="target")


def replacement(name: str, subject: Subject) -> tuple[str | None, str | None]:
    """The nearest instruction to one that the subject lacks, and how it differs."""
    if is_mnemonic(name) and subject.is_catalogued:
        old = spelled_instruction(name)
        if not (new := nearest_instruction(old, subject.target)):
            return None, None
        kind = "sparse " * new.sparse + str(new.dtype if new.condition else new.a_type)
        blocks = f" in {new.blocks} blocks" * (new.blocks != 1)
        return new.instruction, f"It is {new.m}×{new.n}×{new.k}{blocks}, on {kind}."
    words = vocabulary(subject)
    for pattern, template, note in _replacements():
        if (match := pattern.fullmatch(name)) and (own := words.own_name(match.expand(template))):
            return own, note
    return None, None


@lru_cache(maxsize=8)
def _read_vocabulary(isa: Isa) -> Vocabulary:
    return Vocabulary(frozenset(isa.by_mnemonic), isa.aliases)


@cache
def _bundled(set_name: str) -> Vocabulary:
    return Vocabulary(mnemonics_of(set_name), aliases_of(set_name))


@cache
def _synonyms() -> dict[str, set[str]]:
    """Names that some assembler takes for each other, and the renames that none does."""
    tables = ("isa/aliases", "renames")
    pairs = [cells[:2] for table in tables for cells in read_cells(table)]
    groups: dict[str, set[str]] = {}
    for first, second in pairs:
        merged = groups.get(first, {first}) | groups.get(second, {second})
        groups |= dict.fromkeys(merged, merged)
    return groups


@cache
def _replacements() -> list[tuple[re.Pattern[str], str, str | None]]:
    return [
        (re.compile(row["pattern"]), row["replacement"], row["note"]) for row in load_rows("replacements")
    ]
