"""Reads the formulas of `data/written/layouts.csv`.

Every layout deals the bits of an element's coordinates (block `b`, row `i`, column `j`, depth `k`) to two
numbers: its lane, and its item within the lane. A formula lists each number's bits, highest first:

    k5-4, k3    those bits of a coordinate; one that it is too short to have is a gap
    k^          as many of its top bits as the wave has room for
    k           the bits that are named nowhere else
    h0, h1-0    which half or quarter of the columns it is in; `j` then counts within that part
    *           either value: the element has a copy in both lanes
    0           a gap

B has A's formula, with its column for `i`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from isalab.catalog.bundled import load_rows
from isalab.frames import Row

_TOKEN = re.compile(r"(?P<name>[bhijk])(?:(?P<high>\d)(?:-(?P<low>\d))?|(?P<top>\^))?")
_CONDITIONS = ("kind", "wave", "m", "k", "bits")  # A cell can list several kinds.
COPY = "copy"

_Bit = tuple[str, int] | None


@dataclass(frozen=True)
class Run:
    """`width` neighbouring bits of a coordinate, from bit `source` up, that go to bit `destination` up."""

    coordinate: str
    source: int
    width: int
    destination: int


@dataclass(frozen=True)
class Formula:
    lane: tuple[Run, ...]
    item: tuple[Run, ...]
    copies: int
    items: int  # In a lane, gaps included.
    lanes: int  # Gaps included.


def formula_row(architecture: str, order: str, operand: str, traits: Mapping[str, object]) -> Row | None:
    """Empty cells match anything. The most specific matching row wins."""
    matches = [
        row
        for row in _rows().get((architecture, order, operand), ())
        if all(row[name] is None or traits[name] in row[name] for name in _CONDITIONS)
    ]
    return max(matches, key=lambda row: sum(row[name] is not None for name in _CONDITIONS), default=None)


def column_parts(lane_text: str) -> int:
    """How many parts `h` tells apart."""
    return 4 if "h1" in lane_text else 2 if "h0" in lane_text else 1


@cache
def parse_formula(lane_text: str, item_text: str, wave: int, **bits: range) -> Formula:
    """`bits` has, for each coordinate, those of its bits that choose a place."""
    lane, item = lane_text.split(), item_text.split()
    unnamed = {name: list(reversed(positions)) for name, positions in bits.items()}
    dealt: dict[str, list[_Bit]] = {"0": [None], "*": [(COPY, 0)]}
    parsed = [found for token in lane + item if (found := _TOKEN.fullmatch(token))]

    def deal(token: re.Match[str], positions: list[int]) -> None:
        name = token["name"]
        dealt[token[0]] = [(name, position) if position in bits[name] else None for position in positions]
        unnamed[name] = [left for left in unnamed[name] if left not in positions]

    for token in parsed:
        if token["high"]:
            deal(token, list(range(int(token["high"]), int(token["low"] or token["high"]) - 1, -1)))
    for token in parsed:
        if token["top"]:
            taken = sum(len(dealt.get(other, unnamed.get(other, ()))) for other in lane if other != token[0])
            deal(token, unnamed[token["name"]][: wave.bit_length() - 1 - taken])
    for token in parsed:
        if token[0] not in dealt:
            deal(token, unnamed[token["name"]])
    lane_bits, item_bits = ([bit for token in tokens for bit in dealt[token]] for tokens in (lane, item))
    sizes = (1 << count for count in (lane.count("*"), len(item_bits), len(lane_bits)))
    return Formula(_runs(lane_bits), _runs(item_bits), *sizes)


def _runs(highest_first: list[_Bit]) -> tuple[Run, ...]:
    runs: list[Run] = []
    for destination, bit in enumerate(reversed(highest_first)):
        if bit is None:
            continue
        name, source = bit
        last = runs[-1] if runs else None
        is_adjacent = last and last.coordinate == name and destination == last.destination + last.width
        if last and is_adjacent and (name == COPY or source == last.source + last.width):
            runs[-1] = Run(name, last.source, last.width + 1, last.destination)
        else:
            runs.append(Run(name, source, 1, destination))
    return tuple(runs)


@cache
def _rows() -> dict[tuple[str, str, str], list[Row]]:
    dtypes = dict.fromkeys(("architectures", "operands", *_CONDITIONS), "object")
    rows: dict[tuple[str, str, str], list[Row]] = {}
    for row in load_rows("layouts", dtypes):
        for architecture in row["architectures"]:
            for operand in row["operands"]:
                rows.setdefault((architecture, row["order"], operand), []).append(row)
    return rows
