"""What each mnemonic does, in plain words. The tables are model-written: see docs/instructions.md."""

import csv
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from isalab.folders import WRITTEN
from isalab.words import without_suffixes

_SIZED = re.compile(r"([biu])(\d+)")
_SIZED_WORDS = {"b": "{}-bit value", "i": "signed {}-bit integer", "u": "unsigned {}-bit integer"}
_SHAPE = re.compile(r"(\d+)x(\d+)x(\d+)")
_MATRIX = "Multiplies a {M}×{K} matrix by a {K}×{N} one, across the wave, and adds a matrix of {D}s."
_TAKES_AN = re.compile(r"\ba(?= (unsigned|8-|FP|xf))")


class Meaning(NamedTuple):
    summary: str
    operation: str


class Modifier(NamedTuple):
    example: str
    summary: str


def summary(mnemonic: str) -> str:
    """It may have a listing's suffix. Empty for a name that the tables do not know."""
    found = meaning(without_suffixes(mnemonic))
    return found.summary if found else ""


@lru_cache(maxsize=4096)
def meaning(mnemonic: str) -> Meaning | None:
    words = _SHAPE.sub(r"\g<0>_", mnemonic).replace("__", "_").split("_")
    stem = "_".join(word for word in words if not _type_words(word))
    return _composed(stem, [word for word in words if _type_words(word)])


@cache
def modifiers() -> dict[str, Modifier]:
    return {name: Modifier(*cells) for name, *cells in _table("summary_modifiers")}


def search_text(mnemonic: str, encodings: Iterable[str]) -> str:
    """Its summary in lower case, and the names of the DPP and SDWA modifiers that these encodings bring."""
    listed = " ".join(encodings)
    kinds = tuple(f"{kind}:" for kind in ("DPP", "SDWA") if kind in listed)
    names = [name for name, modifier in modifiers().items() if modifier.summary.startswith(kinds)]
    return " ".join([summary(mnemonic), *names]).casefold()


def _composed(stem: str, types: list[str]) -> Meaning | None:
    key = f"{stem}:{'_'.join(types)}"
    for pattern, row in _rows():
        if match := pattern.fullmatch(key):
            parts = {}
            for kind, word in match.groupdict().items():
                part = _composed(f"v_{word}", types) if kind == "base" else _variant(kind, word)
                if part is None:
                    return None
                parts[kind] = part
            values = _type_values(stem, types) | {kind: part.summary for kind, part in parts.items()}
            text = row.summary.replace("{matrix}", _MATRIX).format_map(values)
            operation = row.operation.format_map({kind: part.operation for kind, part in parts.items()})
            return Meaning(_TAKES_AN.sub("an", text), operation)
    return None


def _variant(kind: str, word: str) -> Meaning:
    """A group that no table explains, such as a count, stands for itself."""
    return _variants().get(kind, {}).get(word, Meaning(word, word))


def _type_values(stem: str, types: list[str]) -> dict[str, str]:
    """D is the first type and T the last. A and B are the factors of a product."""
    names = [_type_words(word) for word in types or ["b32"]]
    first, last = names[-2] if len(names) > 2 else names[-1], names[-1]
    factors = f"A and B are {last}s." if first == last else f"A holds {first}s, and B {last}s."
    values = {"D": names[0], "T": last, "A": first, "B": last, "factors": factors}
    shape = _SHAPE.search(stem)
    return values | (dict(zip("MNK", shape.groups(), strict=True)) if shape else {})


def _type_words(word: str) -> str:
    if sized := _SIZED.fullmatch(word):
        return _SIZED_WORDS[sized[1]].format(sized[2])
    found = _variants()["type"].get(word)
    return found.summary if found else ""


@cache
def _variants() -> dict[str, dict[str, Meaning]]:
    kinds: dict[str, dict[str, Meaning]] = {}
    for kind, words, *texts in _table("summary_words"):
        kinds.setdefault(kind, {}).update(dict.fromkeys(words.split(" "), Meaning(*texts)))
    return kinds


@cache
def _rows() -> list[tuple[re.Pattern[str], Meaning]]:
    def group(kind: re.Match[str]) -> str:
        words = r"\w+" if kind[1] == "base" else "|".join(_variants()[kind[1]])
        return f"(?P{kind[0]}{words})"

    def compiled(pattern: str) -> re.Pattern[str]:
        return re.compile("(?:{})(?::.*)?".format(re.sub(r"(?<!\?P)<(\w+)>", group, pattern)))

    return [(compiled(pattern), Meaning(*texts)) for pattern, *texts in _table("summaries")]


def _table(name: str) -> list[list[str]]:
    with (WRITTEN / "isa" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]
