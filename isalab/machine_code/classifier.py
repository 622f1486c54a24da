"""Finds, for many positions at once, the form and size of the instruction that would start there."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from isalab.machine_code.codecs.base import INVALID, Check
from isalab.machine_code.forms import Form

Integers = NDArray[np.int32]
Dwords = NDArray[np.uint32]
Indices = NDArray[np.intp]

NO_FORM = -1
MOST_DWORDS = 5
# Bits 31 to 23 pick a bucket, and the bucket's opcode bits below them pick a chain of forms.
_BUCKET_SHIFT = 23
_LOW_BITS = (1 << _BUCKET_SHIFT) - 1
_WIDEST_KEY = 12


class Classifier:
    def __init__(self, forms: Sequence[Form]) -> None:
        dwords = range(MOST_DWORDS)
        self._masks = np.array(
            [[form.mask >> 32 * i & 0xFFFFFFFF for form in forms] for i in dwords], np.uint32
        )
        self._values = np.array(
            [[form.value >> 32 * i & 0xFFFFFFFF for form in forms] for i in dwords], np.uint32
        )
        self._sizes = np.array([form.encoding.size // 4 for form in forms], np.int32)
        self._lay_out_chains(forms)
        self._lay_out_checks(forms)

    def classify(self, dwords: Dwords, starts: Indices) -> tuple[Integers, Integers, NDArray[np.bool_]]:
        """At each of `starts`: the form, the size in dwords, and whether it ends in a literal.

        `dwords` must go on for `MOST_DWORDS` past them. Where nothing is valid: `NO_FORM` and 1.
        """
        forms, literals = np.full(len(starts), NO_FORM, np.int32), np.zeros(len(starts), np.int32)
        is_open = np.ones(len(starts), bool)
        for rows, candidates in self._candidates(dwords, starts, is_open):
            verdicts = self._judge(dwords, starts.take(rows), candidates)
            fits = np.flatnonzero(verdicts != INVALID)
            decided = rows.take(fits)
            forms[decided], is_open[decided] = candidates.take(fits), False
            # VALID, LITERAL32 and LITERAL64 are one more than the dwords that they add.
            literals[decided] = verdicts.take(fits) - 1
        return forms, np.where(is_open, 1, self._sizes.take(forms) + literals), literals > 0

    def looks_past(self, dwords: Dwords, starts: Indices, count: int) -> NDArray[np.bool_]:
        """Whether more than the first `count` dwords may decide the form, at each of `starts`."""
        is_open = np.ones(len(starts), bool)
        for rows, candidates in self._candidates(dwords, starts, is_open):
            is_longer = self._sizes.take(candidates) > count
            is_open[rows] = ~(is_longer & self._matches(dwords, starts.take(rows), candidates, count))
        return ~is_open

    def _candidates(
        self, dwords: Dwords, starts: Indices, is_open: NDArray[np.bool_]
    ) -> Iterator[tuple[Indices, Indices]]:
        """Rounds of rows of `starts`, each with the next form to try. The caller closes the settled rows."""
        first = dwords.take(starts)
        # Indices are intp and go through take(), which is twice as fast as brackets on int32.
        bucket = (first >> _BUCKET_SHIFT).astype(np.intp)
        key = first >> self._shifts.take(bucket) & self._key_masks.take(bucket)
        links = self._heads.take(self._starts.take(bucket) + key)
        rows = np.arange(len(starts))
        while len(kept := np.flatnonzero((links != 0) & is_open.take(rows))):
            rows, links = rows.take(kept), links.take(kept)
            yield rows, self._linked_forms.take(links)
            links = self._next.take(links)

    def _matches(self, dwords: Dwords, positions: Indices, forms: Indices, count: int) -> NDArray[np.bool_]:
        fits = np.ones(len(positions), bool)
        for index in range(count):
            found = dwords[index:].take(positions) & self._masks[index].take(forms)
            fits &= found == self._values[index].take(forms)
        return fits

    def _judge(self, dwords: Dwords, positions: Indices, forms: Indices) -> NDArray[np.uint8]:
        fits = self._matches(dwords, positions, forms, self._sizes.take(forms).max())
        verdicts = fits.astype(np.uint8)
        pending = np.flatnonzero(fits)
        for slot in self._slots:
            checks = slot.take(forms.take(pending))
            checked = np.flatnonzero(checks != 0)
            if not len(checked):
                break
            pending, checks = pending.take(checked), checks.take(checked)
            values = dwords.take(positions.take(pending) + self._check_dwords.take(checks))
            values = values >> self._check_shifts.take(checks) & self._check_masks.take(checks)
            verdict, so_far = (
                self._verdicts.take(self._check_starts.take(checks) + values),
                verdicts.take(pending),
            )
            verdicts[pending] = np.maximum(so_far, verdict) * (np.minimum(so_far, verdict) != INVALID)
        return verdicts

    def _lay_out_chains(self, forms: Sequence[Form]) -> None:
        buckets: list[list[int]] = [[] for _ in range(1 << 32 - _BUCKET_SHIFT)]
        # Tried in this order: those that a prefix marks, then the short and common ones.
        order = sorted(range(len(forms)), key=lambda i: _priority(forms[i]))
        for index in order:
            for bucket in _matching(forms[index], _BUCKET_SHIFT, len(buckets) - 1):
                buckets[bucket].append(index)
        starts, shifts, key_masks = [], [], []
        heads: list[int] = []
        linked, following = [NO_FORM], [0]  # Link 0 ends a chain.
        for members in buckets:
            shift, key_mask = _key_window([forms[index] for index in members])
            starts.append(len(heads))
            shifts.append(shift)
            key_masks.append(key_mask)
            chains = [0] * (key_mask + 1)
            for index in reversed(members):
                for key in _matching(forms[index], shift, key_mask):
                    linked.append(index)
                    following.append(chains[key])
                    chains[key] = len(linked) - 1
            heads += chains
        self._starts, self._shifts, self._key_masks = (
            np.array(a, np.uint32) for a in (starts, shifts, key_masks)
        )
        self._heads, self._linked_forms, self._next = (
            np.array(a, np.intp) for a in (heads, linked, following)
        )

    def _lay_out_checks(self, forms: Sequence[Form]) -> None:
        numbers: dict[Check, int] = {}  # From 1; 0 is no check.
        slots = np.zeros((max((len(form.checks) for form in forms), default=0), len(forms)), np.intp)
        for index, form in enumerate(forms):
            slots[: len(form.checks), index] = [
                numbers.setdefault(check, len(numbers) + 1) for check in form.checks
            ]
        self._slots = slots
        self._check_dwords = np.array([0, *(check.field.offset // 32 for check in numbers)], np.int32)
        self._check_shifts = np.array([0, *(check.field.offset % 32 for check in numbers)], np.uint32)
        self._check_masks = np.array([0, *((1 << check.field.bits) - 1 for check in numbers)], np.uint32)
        self._check_starts = np.cumsum([0, 0, *(len(check.verdicts) for check in numbers)]).astype(np.uint32)
        self._verdicts = np.frombuffer(b"".join(check.verdicts for check in numbers), np.uint8)


def _priority(form: Form) -> tuple[bool, int]:
    return form.encoding.opcode_mask < 1 << 64, form.encoding.size


def _key_window(forms: list[Form]) -> tuple[int, int]:
    bits = 0
    for encoding in {form.encoding for form in forms}:
        bits |= encoding.opcode_mask & _LOW_BITS
    if not bits:
        return 0, 0
    shift = max((bits & -bits).bit_length() - 1, bits.bit_length() - _WIDEST_KEY)
    return shift, (1 << bits.bit_length() - shift) - 1


def _matching(form: Form, shift: int, window: int) -> Iterator[int]:
    """The values of a window of bits that the form allows."""
    free, fixed = ~form.mask >> shift & window, form.value >> shift & window
    subset = free
    while subset:
        yield fixed | subset
        subset = subset - 1 & free
    yield fixed
