"""Finds instructions across targets."""

from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from isalab.catalog.lookup import one_or_many
from isalab.catalog.targets import architectures
from isalab.frames import Row, build_frame
from isalab.machine_code.bundled import IsaLike, find_isa, isa_targets
from isalab.machine_code.isa import Isa


def generations() -> list[str]:
    """One target for each architecture that has instruction tables."""
    return [found.targets[0] for found in architectures() if found.targets[0] in isa_targets()]


def search_instructions(words: str = "", targets: IsaLike | Iterable[IsaLike] | None = None) -> pd.DataFrame:
    """A row per mnemonic that holds every word in its name, group, encodings or aliases.

    A target's column gives the encoding and opcode, or the name that it has there, or else NA. `targets`
    defaults to one of each architecture.
    """
    isas = list(dict.fromkeys(map(find_isa, generations() if targets is None else one_or_many(targets))))
    wanted = str(words).casefold().split()
    entries = [_entries(isa) for isa in isas]
    groups = {
        mnemonic: group
        for entry in entries
        for mnemonic, (group, _, haystack) in entry.items()
        if haystack and all(word in haystack for word in wanted)
    }
    rows: list[Row] = [
        {"mnemonic": mnemonic, "group": groups[mnemonic]}
        | {
            isa.name: entry[mnemonic][1]
            for isa, entry in zip(isas, entries, strict=True)
            if mnemonic in entry
        }
        for mnemonic in sorted(groups)
    ]
    return build_frame(
        rows, dict.fromkeys(("mnemonic", "group", *(isa.name for isa in isas)), "string"), "mnemonic"
    )


@lru_cache(maxsize=16)
def _entries(isa: Isa) -> dict[str, tuple[str | None, str, str]]:
    """By mnemonic or alias: the group, the cell's text, and the text to search."""
    entries = {}
    for mnemonic, rows in isa.by_mnemonic.items():
        plainest = next(iter(rows.values()))
        haystack = " ".join([mnemonic, plainest.group or "", *plainest.aliases, *rows]).casefold()
        entries[mnemonic] = plainest.group, f"{plainest.encoding} {plainest.opcode}", haystack
    return {alias: (entries[meant][0], f"→ {meant}", "") for alias, meant in isa.aliases.items()} | entries
