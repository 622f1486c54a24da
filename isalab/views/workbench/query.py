"""A search, taken apart into the targets that it names and the rest."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from isalab.catalog.lookup import canonical_name
from isalab.errors import IsalabError
from isalab.machine_code.search import generations
from isalab.views.base import State
from isalab.views.spelling import (
    target_name,
)

_FILLERS = {"on", "as", "in", "of", "to", "vs", "vs.", "and", "→", "->"}
_LONGEST_DEVICE = 5  # Words, as in AMD Radeon RX 7900 XTX.
_MOST_WORDS = 16  # More is a pasted listing, in which no target is looked for.


@dataclass(frozen=True)
class Query:
    text: str
    target: str
    names_target: bool

    @property
    def named_target(self) -> str | None:
        return target_name(self.target) if self.names_target else None

    @property
    def words(self) -> list[str]:
        return self.text.split()


@dataclass(frozen=True)
class Route:
    """One reading of a search: a tab, and the settings in which it differs from the tab's example."""

    label: str
    tab: str
    state: State = field(default_factory=dict)
    target: str | None = None  # The shared target moves there.
    note: str = field(default="", compare=False)


def in_instructions(words: str, label: str = "Targets that have it", only: str | None = None) -> Route:
    targets = [only] if only else generations()
    return Route(label, "Instructions", {"search": words, "targets": targets})


def in_table(table: str, words: str, label: str, target: str | None = None) -> Route:
    return Route(label, "Catalog", {"table": table, "search": words, "target": target})


def split_targets(text: str) -> tuple[list[str], str]:
    with suppress(IsalabError):
        return [canonical_name(text)], ""
    words = text.split()
    if len(words) > _MOST_WORDS:
        return [], text
    named, rest = [], []
    while words:
        # Bytes such as `b2 00`, and a number such as 4090, are no device here.
        longest = 0 if re.fullmatch(r"[0-9a-fA-F]{2}|\d+", words[0]) else _LONGEST_DEVICE
        for count in range(min(longest, len(words)), 0, -1):
            with suppress(IsalabError):
                named.append(canonical_name(" ".join(words[:count]).strip(",")))
                del words[:count]
                break
        else:
            rest.append(words.pop(0))
    return named, " ".join(word for word in rest if word.lower() not in _FILLERS)
