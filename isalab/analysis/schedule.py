"""Issues one wave's instructions in order, and notes what each had to wait for."""

from collections.abc import Sequence
from typing import NamedTuple

from isalab.analysis.pending import Pending
from isalab.analysis.steps import MATRIX, QUEUED_UNITS, SCALAR, TRANSCENDENTAL, VECTOR, Pipeline, Step

# Why an instruction waits.
LOAD, FULL_COUNTER, RESULT, BUSY_UNIT = "wait", "full counter", "result", "busy unit"

_VECTOR_UNITS = (MATRIX, VECTOR, TRANSCENDENTAL)
_MOST_TRIPS = 200
_MOST_STEPS = 60_000
_NO_RESULT = (0, 0, -1)


class Issue(NamedTuple):
    start: int
    stall: int
    reason: str | None
    cause: int  # The serial number of the instruction that it waited for, counted over all trips.
    begin: int  # Of its hold on its unit.
    done: int


class LoneWave:
    """A wave that has the SIMD, the LDS and the path to memory to itself."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.clock = 0
        self.issues: list[Issue] = []
        self._handoffs = dict.fromkeys(_VECTOR_UNITS, pipeline.vector_handoff) | {
            SCALAR: pipeline.scalar_handoff
        }
        self._free: dict[str, tuple[int, int]] = {}  # When each unit is, and who holds it.
        # When a register is ready for an ALU of its own kind, when for the other units, and who writes it.
        self._results: dict[str, tuple[int, int, int]] = {}
        self._is_scalar: list[bool] = []
        self._pending: Pending[int] = Pending()

    def run(self, steps: Sequence[Step]) -> None:
        issues, free, results, is_scalar = self.issues, self._free, self._results, self._is_scalar
        for step in steps:
            serial, unit, start = len(issues), step.unit, self.clock
            reason, cause = None, -1
            in_vector = unit in _VECTOR_UNITS
            in_alu = in_vector or (unit == SCALAR and not step.queues)
            for name in step.reads:
                near, far, writer = results.get(name, _NO_RESULT)
                if far > start:
                    ready = near if in_vector or (in_alu and is_scalar[writer]) else far
                    if ready > start or (ready == start and reason and writer > cause):
                        start, reason, cause = ready, RESULT, writer
            if unit and unit not in QUEUED_UNITS:
                for needed in (unit, VECTOR) if step.vector_hold else (unit,):
                    ready, holder = free.get(needed, (0, -1))
                    if ready > self.clock and ready >= start:
                        start, reason, cause = ready, BUSY_UNIT, holder
            if step.waits:
                for _, earlier in self._pending.wait(dict(step.waits)):
                    if issues[earlier].done > start:
                        start, reason, cause = issues[earlier].done, LOAD, earlier
            if step.queues:
                for earlier in self._pending.issue(serial, step.queues):
                    if issues[earlier].done > start:
                        start, reason, cause = issues[earlier].done, FULL_COUNTER, earlier
            begin, done = start, start + step.latency
            if unit in QUEUED_UNITS:
                begin = max(start, free.get(unit, (0, -1))[0])
                done = begin + step.hold + step.latency
            if unit:
                free[unit] = begin + step.hold, serial
                if step.vector_hold:
                    free[VECTOR] = start + step.vector_hold, serial
                if step.writes:
                    result = done, max(done, start + self._handoffs[unit]), serial
                    results.update(dict.fromkeys(step.writes, result))
            is_scalar.append(unit == SCALAR)
            issues.append(Issue(start, start - self.clock, reason, cause, begin, done))
            self.clock = start + step.issue

    def state(self) -> object:
        """All that the future depends on, with times counted from now."""
        now, count = self.clock, len(self.issues)
        flying = ((self.issues[serial].done, serial) for _, serial in self._pending)
        return (
            frozenset((done - now, count - serial) for done, serial in flying if done > now),
            frozenset((unit, ready - now) for unit, (ready, _) in self._free.items() if ready > now),
            frozenset((name, far - now) for name, (_, far, _) in self._results.items() if far > now),
        )


class Steady(NamedTuple):
    """The trips from `first` on repeat for ever. A prefetch two trips ahead can make them alternate."""

    issues: list[Issue]
    clocks: list[int]  # At the start of each trip, and at the end of the last.
    first: int

    @property
    def cycles(self) -> float:
        return (self.clocks[-1] - self.clocks[self.first]) / (len(self.clocks) - 1 - self.first)


def run_steadily(steps: Sequence[Step], pipeline: Pipeline, repeats: bool = True) -> Steady:
    wave, clocks = LoneWave(pipeline), [0]
    seen: dict[object, int] = {}
    for trip in range(1, max(min(_MOST_TRIPS, _MOST_STEPS // len(steps)), 4) + 1):
        wave.run(steps)
        clocks.append(wave.clock)
        if not repeats:
            return Steady(wave.issues, clocks, 0)
        if (first := seen.setdefault(wave.state(), trip)) < trip:
            return Steady(wave.issues, clocks, first)
    return Steady(wave.issues, clocks, len(clocks) // 2)
