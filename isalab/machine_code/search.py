"""Finds instructions across targets."""

import re
from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from isalab.catalog.lookup import one_or_many
from isalab.catalog.search import matcher
from isalab.catalog.targets import architectures
from isalab.frames import Row, build_frame
from isalab.machine_code.bundled import IsaLike, find_isa, isa_targets
from isalab.machine_code.isa import Isa
from isalab.summaries import search_text
from isalab.words import without_suffixes


def generations() -> list[str]:
    """One target for each architecture that has instruction tables."""
    return [found.targets[0] for found in architectures() if found.targets[0] in isa_targets()]


def search_instructions(words: str = "", targets: IsaLike | Iterable[IsaLike] | None = None) -> pd.DataFrame:
    """Finds instructions by name or by meaning, and shows which targets have them.

    Args:
        words: All must appear in an instruction's name, group, encodings or aliases. Matches in its summary,
            such as `"transpose"`, come after those.
        targets: One or several. The default is one of each architecture.

    Returns:
        A row per mnemonic. A target's column has the encoding and opcode, or the name that the instruction
        has there, or else NA.

    Example:
        >>> isalab.search_instructions("ds_read_b64", ["gfx942", "gfx1100"]).loc["ds_read_b64"].tolist()
        ['LDS', 'DS 118', '→ ds_load_b64']
    """
    isas = list(dict.fromkeys(map(find_isa, generations() if targets is None else one_or_many(targets))))
    matches = matcher(without_suffixes(str(words)))
    entries = [_entries(isa) for isa in isas]
    groups = {
        mnemonic: group
        for entry in entries
        for mnemonic, (group, _, haystack) in entry.items()
        if haystack and matches(haystack)
    }
    named = sorted(groups)
    meant = {} if named and re.search(r"[\d_]", str(words)) else _by_meaning(str(words), isas, named)
    groups |= meant
    rows: list[Row] = [
        {"mnemonic": mnemonic, "group": groups[mnemonic]}
        | {
            isa.name: entry[mnemonic][1]
            for isa, entry in zip(isas, entries, strict=True)
            if mnemonic in entry
        }
        for mnemonic in (*named, *sorted(meant))
    ]
    return build_frame(
        rows, dict.fromkeys(("mnemonic", "group", *(isa.name for isa in isas)), "string"), "mnemonic"
    )


def _by_meaning(words: str, isas: list[Isa], found: list[str]) -> dict[str, str | None]:
    """The groups of further mnemonics. Each word must start a word, or "sin" would find "single"."""
    finders = [re.compile(rf"(?<![a-z]){re.escape(word)}").search for word in words.casefold().split()]
    known = set(found)
    return {
        mnemonic: _entries(isa)[mnemonic][0]
        for isa in isas
        for mnemonic, text in _meanings(isa).items()
        if mnemonic not in known and all(find(text) for find in finders)
    }


@lru_cache(maxsize=16)
def _meanings(isa: Isa) -> dict[str, str]:
    return {name: f"{name} {search_text(name, rows)}" for name, rows in isa.by_mnemonic.items()}


@lru_cache(maxsize=16)
def _entries(isa: Isa) -> dict[str, tuple[str | None, str, str]]:
    """By mnemonic or alias: the group, the cell's text, and the text to search."""
    entries = {}
    for mnemonic, rows in isa.by_mnemonic.items():
        plainest = next(iter(rows.values()))
        haystack = " ".join([mnemonic, plainest.group or "", *plainest.aliases, *rows]).casefold()
        entries[mnemonic] = plainest.group, f"{plainest.encoding} {plainest.opcode}", haystack
    return {alias: (entries[meant][0], f"→ {meant}", "") for alias, meant in isa.aliases.items()} | entries
