"""The lint's findings for a kernel's code as it would be on another target."""

from collections.abc import Iterator

from isalab.analysis import subject as analysis
from isalab.analysis.alu_waits import missing_alu_waits
from isalab.analysis.findings import SEVERITIES, Finding
from isalab.analysis.memory_waits import MemoryWaits
from isalab.analysis.wait_rules import rules_of
from isalab.analysis.wait_states import missing_wait_states
from isalab.frames import Row
from isalab.kernels.program import Program
from isalab.machine_code.counters import spellings
from isalab.porting.reassembly import moved_to
from isalab.porting.subjects import Subject

WAIT_STATES, MISSING_WAIT = "wait states", "missing wait"
_MEMORY_RULES = ("pending load", "pending overwrite", "lds barrier", "load to lds")


def lint_rows(program: Program, a: Subject, b: Subject, wave: int) -> Iterator[Row]:
    """A row for each first instruction and rule that has findings which the old target does not have."""
    old, new = a.target.architecture.name, b.target.architecture.name
    if old == new or not rules_of(new):
        return
    distinct = {id(own): own for own in program.instructions}
    # One that does not assemble there stands in for its replacement.
    moved = {key: own and (moved_to(own, b, wave) or own) for key, own in distinct.items()}
    # Until the waits are rewritten for the new counters, they would all seem to be missing.
    is_counted = all(own.target == b.name for own in moved.values() if own and (own.waits or own.memory))
    with_memory = is_counted and spellings(old) != spellings(new)
    ported = analysis.Subject(program, b.target, wave, [moved[id(own)] for own in program.instructions])
    if not (found := _findings(ported, with_memory)):
        return
    known = {_identity(own) for own in _findings(analysis.Subject(program), with_memory)}
    cases: dict[tuple[str, str], list[Finding]] = {}
    for finding in found:
        if _identity(finding) not in known and finding.cause is not None:
            cause = program.instructions[finding.cause]
            cases.setdefault((cause.mnemonic if cause else "", finding.rule), []).append(finding)
    for (mnemonic, rule), findings in cases.items():
        worst = min(findings, key=lambda own: (SEVERITIES.index(own.severity), own.index))
        fix = (worst.fix or "").replace("\n", "; ")
        yield {
            "mnemonic": mnemonic,
            "finding": MISSING_WAIT if rule in _MEMORY_RULES else WAIT_STATES,
            "count": len(findings),
            "advice": f"On {b.name}, {worst.message} Insert {fix} before it.",
            "line": program.lines[worst.index],
            "offset": program.offsets[worst.index],
        }


def _findings(subject: analysis.Subject, with_memory: bool) -> list[Finding]:
    found = [*missing_wait_states(subject), *missing_alu_waits(subject)]
    found += MemoryWaits(subject).findings() if with_memory else ()
    return [own for own in found if own.severity != "advice"]


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.index, finding.rule, finding.severity, finding.needed
