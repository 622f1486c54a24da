"""Splits machine code into instructions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isalab.machine_code.classifier import MOST_DWORDS, NO_FORM, Dwords, Integers
from isalab.machine_code.isa import Isa

# Small enough for the classifier's arrays to stay in the cache.
_CHUNK_DWORDS = 1 << 16


@dataclass(frozen=True)
class Scan:
    """A row for each instruction, or invalid dword. Bytes past the last whole dword have none."""

    dwords: Dwords  # Padded with zeros.
    starts: NDArray[np.int64]
    sizes: Integers
    forms: Integers


def scan(code: bytes, isa: Isa) -> Scan:
    total = len(code) // 4
    dwords = np.zeros(total + 2 * MOST_DWORDS, np.uint32)
    dwords[:total] = np.frombuffer(code, "<u4", total)
    starts, sizes, forms = [np.empty(0, np.int64)], [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    chunk = 0
    while chunk < total:
        count = min(_CHUNK_DWORDS, total - chunk)
        form_at, size_at = isa.classifier.classify(dwords[chunk:], count)
        taken = _walk(size_at)
        starts.append(taken + chunk)
        sizes.append(size_at[taken])
        forms.append(form_at[taken])
        chunk += int(taken[-1] + size_at[taken[-1]])
    if chunk > total:  # The last instruction is cut short, so its dwords must not read as others.
        remnant = np.arange(starts[-1][-1], total)
        starts[-1] = np.concatenate([starts[-1][:-1], remnant])
        sizes[-1] = np.concatenate([sizes[-1][:-1], np.ones(len(remnant), np.int32)])
        forms[-1] = np.concatenate([forms[-1][:-1], np.full(len(remnant), NO_FORM, np.int32)])
    return Scan(dwords, np.concatenate(starts), np.concatenate(sizes), np.concatenate(forms))


def _walk(sizes: Integers) -> NDArray[np.int64]:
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


def distinct(
    found: Scan, states: NDArray[np.int64] | None = None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A row for each distinct instruction, and for every row, the number of its instruction among those."""
    numbers = (found.forms != NO_FORM).astype(np.int64)
    if states is not None:  # The same bytes in another state count as another instruction.
        numbers |= states << 1
    for index in range(int(found.sizes.max(initial=0))):
        rows = np.flatnonzero(found.sizes > index)
        # Rows that agree so far and in this dword get the same new number.
        refined, _ = pd.factorize(numbers[rows] << 32 | found.dwords[found.starts[rows] + index])
        numbers[rows] = refined + numbers.max() + 1
    inverse, kinds = pd.factorize(numbers)
    examples = np.empty(len(kinds), np.intp)
    examples[inverse] = np.arange(len(inverse))
    return examples, inverse
