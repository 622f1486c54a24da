"""What a run notes down as it goes: counts for each instruction, and findings."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from isalab.execution.banks.access import BankAccess
from isalab.execution.banks.counting import count_conflicts
from isalab.execution.races import RaceFinder
from isalab.numerics.arrays import Array

LINE_BYTES = 128


@dataclass(slots=True)
class Tally:
    """Sums over the waves that ran an instruction."""

    count: int = 0
    active_lanes: int = 0
    bank_accesses: int = 0
    bank_ways: int = 0
    worst_bank_ways: int = 0
    bank_cycles: int = 0
    line_accesses: int = 0
    cache_lines: int = 0


class Finding(NamedTuple):
    severity: str
    rule: str
    address: int
    other_address: int | None
    message: str


class Records:
    def __init__(self) -> None:
        self.tallies: defaultdict[int, Tally] = defaultdict(Tally)
        self.findings: dict[tuple[str, int, int | None], Finding] = {}
        self.races: RaceFinder | None = None
        self.first_group = 0  # Of the waves that run now.

    def note(self, severity: str, rule: str, address: int, message: str, other: int | None = None) -> None:
        """Only the first of its kind at an instruction is kept."""
        self.findings.setdefault((rule, address, other), Finding(severity, rule, address, other, message))

    def count_lines(self, address: int, addresses: Array, used: Array, size: int) -> None:
        """For addresses of the shape (parts, waves, lanes). An access spans no line but those of its ends."""
        used = np.broadcast_to(used, addresses.shape)
        first = np.where(used[0], addresses[0] // LINE_BYTES, -1)
        last = np.where(used[-1], (addresses[-1] + size - 1) // LINE_BYTES, first)
        lines = np.sort(first if np.array_equal(first, last) else np.hstack([first, last]), axis=1)
        tally = self.tallies[address]
        tally.line_accesses += len(lines)
        tally.cache_lines += int(np.count_nonzero(lines[:, 1:] != lines[:, :-1]) + (lines[:, 0] >= 0).sum())

    def count_conflicts(self, address: int, access: BankAccess, starts: Array, active: Array) -> None:
        ways, cycles = count_conflicts(access, np.broadcast_to(starts, active.shape), active)
        tally = self.tallies[address]
        tally.bank_accesses += int(np.count_nonzero(ways))
        tally.bank_ways += int(ways.sum())
        tally.worst_bank_ways = max(tally.worst_bank_ways, int(ways.max()))
        tally.bank_cycles += int(cycles.sum())
