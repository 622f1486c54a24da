"""With XNACK, a page fault runs memory instructions again, so their sources must still be whole."""

from collections import deque
from collections.abc import Iterator, Sequence

from isalab.analysis import register_bits as bits
from isalab.analysis.dataflow import solve
from isalab.analysis.findings import Finding
from isalab.analysis.memory_waits import wait_text
from isalab.analysis.pending import Pending, Queue, youngest
from isalab.analysis.subject import Subject
from isalab.analysis.traits import Traits
from isalab.kernels.program import Block
from isalab.machine_code.waits import counters

_ONLY_WITH_XNACK = " It matters only where XNACK is on: a target that ends in :xnack- rules that out."
_CLAUSE_SOURCE, _XCNT_SOURCE = "LLVM's GCNHazardRecognizer.cpp", "LLVM's SIInsertWaitcnts.cpp"
_Ages = dict[tuple[Queue, int], int]


def replay_findings(subject: Subject) -> list[Finding]:
    """A snippet does not say how it will run, and is not checked."""
    if not _may_replay(subject) or not subject.program.descriptor:
        return []
    return _untranslated(subject) if subject.architecture == "CDNA5" else list(_broken_clauses(subject))


def _may_replay(subject: Subject) -> bool:
    return subject.program.xnack is not False and subject.architecture.startswith("CDNA")


def parts_clauses(subject: Subject, index: int, weights: Sequence[int]) -> bool:
    """Whether it alone keeps two memory instructions out of one clause. What has no weight is gone."""

    def groups(edges: Sequence[Sequence[int]]) -> set[str | None]:
        found = (subject.traits[at] for at, _ in subject.ahead(index, 1, weights, edges))
        return {own.instruction.group for own in found if own} & {"SMEM", "VMEM"}

    return _may_replay(subject) and bool(groups(subject.preceding) & groups(subject.following))


def _broken_clauses(subject: Subject) -> Iterator[Finding]:
    """A clause is a run of scalar, or of vector, memory instructions."""
    # LLVM looks back this far, and no source says where the hardware ends a clause.
    clause: deque[tuple[int, Traits]] = deque(maxlen=19 if subject.registers & bits.bits_of(("a0",)) else 5)
    for index in subject.reached:
        own = subject.traits[index]
        if clause and (own is None or clause[-1][1].instruction.group != own.instruction.group):
            clause.clear()
        if own is None or own.instruction.group not in ("SMEM", "VMEM"):
            continue
        reads = writes = 0
        for _, other in clause:
            reads, writes = reads | other.reads, writes | other.writes
        shared = (reads | own.reads) & (writes | own.writes)
        is_store = own.instruction.memory is not None and own.instruction.memory.access in ("store", "atomic")
        if writes and (shared or is_store):
            cause = next(
                (at for at, other in reversed(clause) if (other.reads | other.writes) & shared), clause[-1][0]
            )
            what = (
                f"both reads and writes {bits.lowest_name(shared)}"
                if shared
                else "stores after it has loaded"
            )
            message = f"{subject.name(index)} joins {subject.place(cause)} in a clause that {what},"
            message += f" and so cannot be run again.{_ONLY_WITH_XNACK}"
            yield Finding(
                index, "warning", "xnack clause", message, cause, 1, 0, "s_nop 0", source=_CLAUSE_SOURCE
            )
            clause.clear()
        clause.append((index, own))


def _untranslated(subject: Subject) -> list[Finding]:
    """gfx1250 counts in XCNT the instructions whose addresses are not yet translated."""
    by_block: dict[int, list[Finding]] = {}
    sources = subject.each(lambda own: own.reads, 0)
    is_load = subject.each(lambda own: bool(own.writes), False)
    most = counters(subject.target)["xcnt"].most
    scalar, vector = Queue("xcnt", "scalar", False, most), Queue("xcnt", "vector", True, most)
    queues = subject.each(
        lambda own: (
            {"SMEM": scalar, "VMEM": vector}.get(str(own.instruction.group))
            if own.queues and own.reads & ~bits.EXEC
            else None
        ),
        None,
    )

    def through(block: Block, ages: _Ages) -> _Ages:
        pending, found = Pending(ages), by_block.setdefault(block.start, [])
        found.clear()
        for index in range(block.start, block.end):
            if (own := subject.traits[index]) is None:
                continue
            queue = queues[index]
            if own.waits:
                pending.wait(own.waits)
                pending.retire(scalar, own.waits.get("kmcnt", 1))
                loads = [key for own_queue, key in pending if own_queue == vector and is_load[key]]
                if len(loads) > (left := own.waits.get("loadcnt", len(loads))):
                    pending.retire(vector, pending.limit_for(vector, loads[-1 - left]))
            if queue:  # The hardware drains XCNT between scalar and vector memory instructions.
                pending.retire(scalar if queue == vector else vector, 0)
            if clashes := [held for held in pending if sources[held[1]] & own.writes]:
                limit, key = min((pending.limit_for(*held), held[1]) for held in clashes)
                if queue != vector:  # Vector addresses are translated in order.
                    found.append(_source_finding(subject, index, key, sources[key] & own.writes, limit))
                pending.wait({"xcnt": limit})
            if queue:
                pending.issue(index, [queue])
        return pending.ages()

    start: _Ages = {}
    solve(subject.blocks, start, through, youngest)
    return [finding for findings in by_block.values() for finding in findings]


def _source_finding(subject: Subject, index: int, cause: int, shared: int, limit: int) -> Finding:
    message = (
        f"{subject.name(index)} overwrites {bits.lowest_name(shared)}, which {subject.place(cause)} "
        "needs if a page fault runs it again."
    )
    fix = wait_text({"xcnt": limit}, subject)
    return Finding(index, "warning", "xnack source", message, cause, limit, fix=fix, source=_XCNT_SOURCE)
