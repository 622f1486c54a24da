"""Splits machine code into instructions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isalab.machine_code.classifier import MOST_DWORDS, NO_FORM, Classifier, Dwords, Indices, Integers
from isalab.machine_code.isa import Isa

_CHUNK_DWORDS = 1 << 16  # Small enough to stay in the cache.


@dataclass(frozen=True)
class Scan:
    """A row for each instruction, or invalid dword. Bytes past the last whole dword have none."""

    dwords: Dwords  # Padded with zeros.
    starts: Indices
    sizes: Integers
    forms: Integers
    kinds: Indices  # Rows with the same number are the same but for a literal.
    has_literal: NDArray[np.bool_]

    def words(self, rows: Indices) -> list[int]:
        """Each instruction as one integer."""
        places = np.arange(self.sizes.take(rows).max(initial=1))
        table = self.dwords.take(self.starts.take(rows)[:, None] + places).astype("<u4")
        table *= places < self.sizes.take(rows)[:, None]
        return [int.from_bytes(code, "little") for code in table.view(f"V{4 * len(places)}").ravel().tolist()]


def scan(code: bytes, isa: Isa) -> Scan:
    total = len(code) // 4
    dwords = np.zeros(total + 2 * MOST_DWORDS, np.uint32)
    dwords[:total] = np.frombuffer(code, "<u4", total)
    # Code repeats itself, so only one position of each kind is classified.
    kind_at, examples = _kinds(dwords, total, isa.classifier)
    forms, sizes, has_literal = isa.classifier.classify(dwords, examples)
    starts = _starts(kind_at, sizes)
    kinds = kind_at.take(starts)
    if total and starts[-1] + sizes[kinds[-1]] > total:
        # The last instruction is cut short, so its dwords must not read as others.
        remnant = np.arange(total - starts[-1])
        starts = np.append(starts[:-1], starts[-1] + remnant)
        kinds = np.append(kinds[:-1], len(forms) + remnant)
        added = (0, len(remnant))
        forms, sizes = np.pad(forms, added, constant_values=NO_FORM), np.pad(sizes, added, constant_values=1)
        has_literal = np.pad(has_literal, added)
    return Scan(dwords, starts, sizes.take(kinds), forms.take(kinds), kinds, has_literal.take(kinds))


def _kinds(dwords: Dwords, total: int, classifier: Classifier) -> tuple[Indices, Indices]:
    """Numbers the positions by the dwords that decide their form, and gives a position for each number."""
    kinds, examples = _numbered(dwords[:total])
    settled = 0
    for count in range(1, MOST_DWORDS):
        is_open = np.append(np.zeros(settled, bool), classifier.looks_past(dwords, examples[settled:], count))
        if not is_open.any():
            break
        rows, settled = np.flatnonzero(is_open.take(kinds)), len(examples)
        examples = np.append(examples, _split(kinds, rows, dwords[count:].take(rows), settled))
    return kinds, examples


def _numbered(values: NDArray[np.integer]) -> tuple[Indices, Indices]:
    """The same number for equal values, and an index for each number."""
    numbers, uniques = pd.factorize(values, size_hint=1 << 10)  # A small table stays in the cache.
    return numbers, _examples(numbers, len(uniques))


def _examples(numbers: Indices, count: int) -> Indices:
    """An index of each number below `count`, or -1."""
    examples = np.full(count, -1)
    for start in range(0, len(numbers), _CHUNK_DWORDS):
        chunk = numbers[start : start + _CHUNK_DWORDS]
        examples[chunk] = np.arange(start, start + len(chunk))
    return examples


def _split(numbers: Indices, rows: Indices, values: NDArray[np.integer], first: int) -> Indices:
    """Renumbers `rows` from `first`, by their number and value. Gives a row for each new number."""
    if not len(rows):
        return rows
    keys = numbers.take(rows)
    keys <<= 32
    keys |= values
    refined, examples = _numbered(keys)
    refined += first
    numbers[rows] = refined
    return rows.take(examples)


def _starts(kind_at: Indices, sizes: Integers) -> Indices:
    parts, position = [np.empty(0, np.intp)], 0
    while position < len(kind_at):
        parts.append(position + _walk(sizes.take(kind_at[position : position + _CHUNK_DWORDS])))
        position = int(parts[-1][-1] + sizes[kind_at[parts[-1][-1]]])
    return np.concatenate(parts)


def _walk(sizes: Integers) -> Indices:
    """The positions that a reader from 0 visits."""
    ends = np.arange(len(sizes), dtype=np.int32) + sizes
    # It cannot miss a position that no earlier instruction spans, so it is followed from all those at once.
    taken = np.ones(len(sizes) + 2 * MOST_DWORDS, bool)
    taken[1 : len(sizes)] = np.maximum.accumulate(ends)[:-1] <= np.arange(1, len(sizes))
    front = ends[taken[: len(sizes)]]
    while len(front := front[~taken[front]]) > 8:
        taken[front] = True
        front = ends[front]
    for position in front.tolist():
        while not taken[position]:
            taken[position] = True
            position = ends[position]
    return np.flatnonzero(taken[: len(sizes)])


def distinct(found: Scan, states: NDArray[np.signedinteger] | None = None) -> tuple[Indices, Indices]:
    """A row for each distinct instruction, and for every row, the number of its instruction among those.

    The same bytes in another of the `states` count as another instruction.
    """
    states = np.zeros(len(found.starts), np.int8) if states is None else states
    with_literal, with_state = np.flatnonzero(found.has_literal), np.flatnonzero(states)
    ends = found.starts.take(with_literal) + found.sizes.take(with_literal)
    literals = [(with_literal, found.dwords.take(ends - back)) for back in (1, 2)]
    examples, numbers = _refined(found.kinds.copy(), [*literals, (with_state, states.take(with_state))])
    # A kind may also depend on the dword after its instruction, so two can be the same instruction.
    starts, sizes = found.starts.take(examples), found.sizes.take(examples)
    reaching = [np.flatnonzero(sizes > index) for index in range(sizes.max(initial=0))]
    dwords = [(rows, found.dwords.take(starts.take(rows) + index)) for index, rows in enumerate(reaching)]
    kept, merged = _refined(
        states.take(examples).astype(np.intp) << 1 | (found.forms.take(examples) == NO_FORM), dwords
    )
    return examples.take(kept), renumbered(numbers, merged)


def _refined(numbers: Indices, differences: list[tuple[Indices, NDArray[Any]]]) -> tuple[Indices, Indices]:
    """Parts the rows of one number that differ in a value. Gives a row of each part, and each row's part."""
    count = int(numbers.max(initial=0)) + 1
    for rows, values in differences:
        count += len(_split(numbers, rows, values, count))
    examples = _examples(numbers, count)
    is_used = examples >= 0
    return examples[is_used], renumbered(numbers, np.cumsum(is_used) - 1)


def renumbered(numbers: Indices, new: Indices) -> Indices:
    """In place, since fresh memory for a million rows costs more than the work."""
    return new.take(numbers, out=numbers, mode="clip") if len(numbers) else numbers
