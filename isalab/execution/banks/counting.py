"""Counts the passes that the banks need for the addresses of many waves."""

import numpy as np

from isalab.execution.banks.access import BANK_BYTES, BankAccess
from isalab.numerics.arrays import Array


def count_conflicts(access: BankAccess, addresses: Array, active: Array | None = None) -> tuple[Array, Array]:
    """The ways and the cycles of each row of `addresses`, which is waves by lanes. An idle wave has 0."""
    addresses = addresses.astype(np.int64)
    active = np.ones(addresses.shape, bool) if active is None else active
    # Moving all addresses by whole words changes no count, so most waves of a kernel share one pattern.
    lowest = np.where(active, addresses, addresses.max()).min(axis=1, keepdims=True)
    patterns = np.where(active, addresses - lowest // BANK_BYTES * BANK_BYTES, -1)
    firsts: dict[bytes, int] = {}
    like = [firsts.setdefault(pattern.tobytes(), wave) for wave, pattern in enumerate(patterns)]
    distinct, which = np.unique(like, return_inverse=True)
    addresses, active = addresses[distinct], active[distinct]
    if access.merges_pairs:
        passes = np.zeros((len(distinct), len(access.phases)), np.int64)
        for row, starts, on in zip(passes, addresses, active, strict=True):
            phases = phases_for(access, starts, on)
            row[: len(phases)] = phase_passes(access, phases, starts[None], on[None])[0]
    else:
        passes = phase_passes(access, access.phases, addresses, active)
    return passes.max(axis=1)[which], passes.sum(axis=1)[which] * access.repeats


def phases_for(access: BankAccess, addresses: Array, active: Array) -> Array:
    """The lanes of each phase for one wave's addresses."""
    if access.merges_pairs:
        for step in (1, 2):
            other = np.arange(len(addresses)) ^ step
            if np.all((addresses == addresses[other]) | ~active | ~active[other]):
                return access.phases.reshape(len(access.phases) // 2, -1)
    return access.phases


def phase_passes(access: BankAccess, phases: Array, addresses: Array, active: Array) -> Array:
    """Waves by phases: the most words that one bank has to serve."""
    return np.asarray(_bank_loads(access, addresses[:, phases], active[:, phases]).max(axis=2))


def lane_ways(access: BankAccess, phases: Array, addresses: Array, active: Array) -> Array:
    """For each lane of one wave, the most words that a bank of its own has to serve in its phase."""
    loads = _bank_loads(access, addresses[None, phases], active[None, phases])[0]
    words, is_used = _words(access, addresses[phases])
    served = loads[np.arange(len(phases))[:, None, None], words % access.banks]
    ways = np.zeros(len(addresses), np.int64)
    ways[phases] = (served * is_used).max(axis=2)
    return ways


def _words(access: BankAccess, addresses: Array) -> tuple[Array, Array]:
    """The words of each address on a last axis, and which of them it really reaches."""
    first, last = addresses // BANK_BYTES, (addresses + access.bytes - 1) // BANK_BYTES
    words = first[..., None] + np.arange((last - first).max() + 1)
    return words, words <= last[..., None]


def _bank_loads(access: BankAccess, addresses: Array, active: Array) -> Array:
    """Waves by phases by banks, from waves by phases by lanes."""
    words, is_used = _words(access, addresses)
    words = np.where(is_used & active[..., None], words, -1).reshape(-1, words[0, 0].size)
    words.sort(axis=1)
    counted = words >= 0
    if not access.kind.startswith("atomic"):  # Lanes share a word, but atomics on it take turns.
        counted[:, 1:] &= words[:, 1:] != words[:, :-1]
    slots = (words & access.banks - 1) + np.arange(len(words))[:, None] * access.banks
    loads = np.bincount(slots[counted], minlength=len(words) * access.banks)
    return loads.reshape(*addresses.shape[:2], access.banks)
