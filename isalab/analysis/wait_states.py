"""Reports the instructions that come too soon after another."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from isalab.analysis import register_bits as bits
from isalab.analysis.findings import SEVERITIES, Finding, Severity
from isalab.analysis.spacing import CLOCKS, NEVER, Spacing
from isalab.analysis.subject import Subject
from isalab.analysis.traits import Traits
from isalab.analysis.wait_rules import Needs, rules_of
from isalab.words import counted


class _Shortfall(NamedTuple):
    first: int
    found: int
    needs: Needs
    shared: int

    @property
    def wanted(self) -> int:
        return self.needs.needed if self.found < self.needs.needed else self.needs.advised


def missing_wait_states(subject: Subject) -> Iterator[Finding]:
    """For each instruction that comes too soon, the gravest finding. Its fix covers the others too."""
    for clock in dict.fromkeys(rule.clock for rule in rules_of(subject.architecture)):
        yield from _Check(subject, clock).findings()


class _Check:
    def __init__(self, subject: Subject, clock: str) -> None:
        self.subject, self.spacing, self.clock = subject, Spacing(subject, clock), CLOCKS[clock]
        self.inserted: dict[int, int] = {}

    def findings(self) -> Iterator[Finding]:
        subject, spacing = self.subject, self.spacing
        by_second: dict[int, list[_Shortfall]] = {}
        for first in subject.reached:
            if reach := spacing.reaches[first]:
                later = subject.ahead(first, reach, spacing.weights)
                for second, found, needs, shared in spacing.shortfalls(first, later):
                    by_second.setdefault(second, []).append(_Shortfall(first, found, needs, shared))
        for second, shortfalls in sorted(by_second.items()):
            missing = {own: own.wanted - own.found - self._mended(own.first, second) for own in shortfalls}
            if graded := [(*self._grade(own, second), own) for own in shortfalls if missing[own] > 0]:
                severity, reason, worst = min(
                    graded, key=lambda own: (SEVERITIES.index(own[0]), -missing[own[2]])
                )
                count = max(
                    missing[own] for grade, _, own in graded if grade != "advice" or severity == "advice"
                )
                if severity != "advice":
                    self.inserted[second] = NEVER if self.spacing.clock == "va_vdst" else count
                yield self._finding(second, severity, worst, reason, count)

    def _finding(
        self, second: int, severity: Severity, worst: _Shortfall, reason: str, count: int
    ) -> Finding:
        first, found, needs, _ = worst
        message = (
            f"{self.subject.name(second)} {_relation(self.subject, second, worst)} "
            f"It needs {counted(worst.wanted, self.clock.unit)} in between and has {found}.{reason}"
        )
        rule, fix = needs.rule, self.clock.fix(count)
        return Finding(
            second, severity, rule.name, message, first, worst.wanted, found, fix, source=rule.source
        )

    def _mended(self, first: int, second: int) -> int:
        """What the fixes of earlier findings put between the two, so that one gap gives one finding."""
        if first < second and self.subject.block_of[first] == self.subject.block_of[second]:
            return sum(self.inserted.get(at, 0) for at in range(first + 1, second))
        return 0

    def _grade(self, shortfall: _Shortfall, second: int) -> tuple[Severity, str]:
        first, found, needs, shared = shortfall
        if found >= needs.needed:
            return "advice", " Only compilers after LLVM 22 ask for it."
        if found >= needs.agreed:
            return "warning", f" The sources differ: {needs.disagreement()}."
        own, between = self.subject.traits[first], self.subject.traits[first + 1 : second]
        if (
            own
            and "matrix" in own.tags
            and all(at != second for at, _ in self.subject.ahead(first, needs.agreed, self._busy))
        ):
            return (
                "warning",
                " What lies between takes longer than it counts, and aiter's kernels rely on that.",
            )
        if len(between) <= found and any(
            other and "salu" in other.tags and other.writes & shared for other in between
        ):
            return (
                "warning",
                " A scalar instruction in between writes it again, and aiter's kernels rely on that.",
            )
        return "error", ""

    @cached_property
    def _busy(self) -> list[int]:
        """Weights by the time taken: a matrix instruction's passes. Packed FP32 waits for the matrix unit."""

        def weight(own: Traits) -> int:
            is_packed = own.kind.mnemonic.startswith("v_pk_") and own.kind.mnemonic.endswith("_f32")
            return NEVER if is_packed else own.kind.passes or self.clock.weight(own)

        return self.subject.each(weight, 1) if self.spacing.clock == "states" else self.spacing.weights


def _relation(subject: Subject, second: int, shortfall: _Shortfall) -> str:
    first, _, needs, shared = shortfall
    own, other = subject.traits[first], subject.traits[second]
    if not own or not other or not shared & (own.reads | own.writes):
        return f"comes too soon after {subject.place(first)}."
    is_overwrite = shared & other.writes and (
        "written" in needs.rule.second_registers or not shared & other.reads
    )
    did = "writes" if shared & own.writes and needs.rule.first_registers != "c" else "reads"
    verb = "overwrites" if is_overwrite else "reads"
    return f"{verb} {bits.lowest_name(shared)} too soon after {subject.place(first)} {did} it."
