"""Where the workbench's search box can take a piece of text."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

import isalab
from isalab.catalog.lookup import device_or_none
from isalab.catalog.search import matcher
from isalab.errors import IsalabError, IsalabWarning
from isalab.views.catalog_browser import TABLES, TAKES_TARGET, whole_table
from isalab.views.workbench import find_code, find_values
from isalab.views.workbench.query import Query, Route, in_instructions, in_table, split_targets
from isalab.views.workbench.subjects import neighbours
from isalab.views.workbench.tabs import TABS

_OF_TARGETS = ("targets", "devices")


@lru_cache(maxsize=32)
def find_routes(text: str, target: str) -> list[Route]:
    """The readings of `text`, likeliest first. A target or device in it takes the place of `target`."""
    named, rest = split_targets(text.strip())
    if not rest:
        return _targets(named)
    query = Query(rest, named[-1] if named else target, bool(named))
    routes: list[Route] = []
    for finder in (*find_code.FINDERS, *find_values.FINDERS, _tab_by_name):
        # A finder stops at the first look-up that fails, and keeps what it gave until then.
        with suppress(IsalabError), warnings.catch_warnings(action="ignore", category=IsalabWarning):
            for route in finder(query):
                if route not in routes:
                    routes.append(route)
    routes = routes or [*_full_text(query), *_tab_by_purpose(query)]
    if not routes and named and (elsewhere := list(_full_text(replace(query, names_target=False)))):
        return [replace(route, label=f"Not on {named[-1]}. {route.label}") for route in elsewhere]
    if not routes:
        raise _no_match(rest[:80])
    return [replace(route, target=route.target or named[-1]) for route in routes] if named else routes


def _targets(names: list[str]) -> list[Route]:
    if not names:
        return []
    devices = [name for name in names if device_or_none(name)]
    if len(names) > 1:
        routes = [Route("What differs", "Compare", {"targets": names, "section": "overview"})]
        routes.append(Route("Hazards of the port", "Compare", {"targets": names, "section": "hazards"}))
        routes += [Route("Their peaks", "Peaks", {"devices": devices})] * (devices == names)
    else:
        routes = [Route("Its peaks", "Peaks"), Route("A GEMM on it", "GEMM")] * bool(devices)
        pair = {"targets": neighbours(names[0]), "section": "overview"}
        routes.append(Route("Beside another generation", "Compare", pair))
    return [replace(route, target=names[-1]) for route in routes]


def _tab_by_name(query: Query) -> Iterator[Route]:
    for name in TABS:
        if query.text.casefold().removesuffix("s") == name.casefold().removesuffix("s"):
            yield Route(f"The {name} tab", name)


def _tab_by_purpose(query: Query) -> Iterator[Route]:
    for name, tab in TABS.items():
        if len(query.text) > 3 and matcher(query.text)(tab.purpose.casefold()):
            yield Route(f"The {name} tab", name)


def _full_text(query: Query) -> Iterator[Route]:
    # A line of assembly is looked up by its mnemonic.
    words = query.words[0] if "," in query.text else query.text
    with suppress(IsalabError):  # NVIDIA's targets have no instruction tables.
        if count := len(isalab.search_instructions(words, query.named_target)):
            yield in_instructions(words, f"Instructions ({count:,})", query.named_target)
    for table in TABLES:
        target = query.named_target if table in TAKES_TARGET else None
        # A table that lists targets or devices is searched for the named one too.
        words = f"{query.text} {query.named_target or ''}".strip() if table in _OF_TARGETS else query.text
        with suppress(IsalabError):
            if count := len(isalab.search(whole_table(table, target), words)):
                yield in_table(table, words, f"{table.replace('_', ' ').capitalize()} ({count:,})", target)


def _no_match(text: str) -> IsalabError:
    indexed = (isalab.devices, isalab.targets, isalab.number_formats, isalab.search_instructions)
    known = [*(name for table in indexed for name in table().index), *isalab.enums()["enum"]]
    by_folded = {name.casefold(): name for name in known}
    close = ", ".join(by_folded[name] for name in get_close_matches(text.casefold(), by_folded))
    hint = f"Close matches: {close}." if close else "Search for a mnemonic, enum, format, device or hex."
    return IsalabError(f"Nothing matches {text!r}. {hint}")
