"""Finds the registers and the LDS that are used while a memory operation on them may be in flight."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from isalab.analysis import register_bits as bits
from isalab.analysis.dataflow import solve
from isalab.analysis.findings import Finding, Severity
from isalab.analysis.lds_addresses import LdsAddresses
from isalab.analysis.pending import Pending, Queue, youngest
from isalab.analysis.subject import Subject
from isalab.analysis.traits import Traits
from isalab.kernels.program import Block
from isalab.machine_code.waits import spell_wait

STORE = -1  # One key serves for all operations that guard nothing, which keeps long epilogues linear.
_LOOK_BACK = 200
_CORRELATED = 2  # Two branches can test related values, so that no run takes the path through both.
_UNORDERED_WRITES = ("RDNA4", "CDNA5")  # Their vector loads lower the counter in order, but write in any.


class _State(NamedTuple):
    ages: dict[tuple[Queue, int], int]
    has_landed: bool  # On every path, a wait has covered a load to LDS.
    unwaited: frozenset[int]  # The loads to LDS since the last wait on their counter.
    forks: dict[int, int]  # The fewest branches on SCC that each operation has passed, up to _CORRELATED.


def _merge(one: _State, other: _State) -> _State:
    ages = youngest(one.ages, other.ages)
    forks = youngest(one.forks, other.forks)
    return _State(ages, one.has_landed and other.has_landed, one.unwaited | other.unwaited, forks)


def guarded(own: Traits | None, queue: Queue) -> tuple[int, int]:
    """The registers that nothing may read, and those that nothing may write, until it leaves the queue."""
    if own is None:
        return 0, 0
    results = own.writes & (bits.VGPRS | bits.SGPRS)
    if queue.counter == "expcnt" and (queue.kind == "gds" or not results):
        return 0, own.reads & (bits.VGPRS | bits.EXEC)
    return results, results


@dataclass
class MemoryWaits:
    """`retired` has, for each wait, the operations that it covers and the loosest count that would."""

    subject: Subject
    retired: dict[int, list[tuple[Queue, int, int]]] = field(default_factory=dict)

    def findings(self) -> list[Finding]:
        self._by_block: dict[int, list[Finding]] = {}
        self._addresses = LdsAddresses(self.subject) if "to_lds" in self.subject.tags else None
        solve(self.subject.blocks, _State({}, False, frozenset(), {}), self._through, _merge)
        found, warned = [], set()
        for finding in (own for start in sorted(self._by_block) for own in self._by_block[start]):
            # The fix of a finding on LDS is not taken as made, or it could hide an error.
            key = finding.rule, finding.cause, self.subject.block_of[finding.index]
            if finding.rule.startswith("pending") or key not in warned:
                warned.add(key)
                found.append(finding)
        return found

    def _through(self, block: Block, state: _State) -> _State:
        traits, pending = self.subject.traits, Pending(state.ages)
        has_landed, unwaited = state.has_landed, set(state.unwaited)
        forks = dict(state.forks)
        found = self._by_block[block.start] = []
        busy = self._busy(pending)
        for index in range(block.start, block.end):
            if (own := traits[index]) is None:
                continue
            if own.waits:
                ages = pending.ages()
                done = pending.wait(own.waits)
                self.retired[index] = [(queue, key, ages[queue, key]) for queue, key in done]
                has_landed = has_landed or any(self._is(key, "to_lds") for _, key in done)
                unwaited = {key for key in unwaited if not self._counts_in(key, own.waits)}
                busy = self._busy(pending) if done else busy
            if (own.reads | own.writes) & busy:
                found += self._register_findings(index, own, pending, forks)
                busy = self._busy(pending)
            if "barrier" in own.tags:
                found += self._barrier_findings(index, pending, has_landed)
            elif self._addresses and "lds_access" in own.tags:
                found += self._lds_findings(index, own, pending, has_landed, self._addresses)
            elif own.instruction.flow == "call":
                # By the calling convention, a function waits for everything.
                pending, busy = Pending(), 0
            if own.queues:
                guards = own.writes or own.tags & {"to_lds", "lds_write", "export", "gds"}
                forks.pop(index, None)
                pending.issue(index if guards else STORE, own.queues)
                for queue in own.queues:
                    busy |= guarded(own, queue)[1]
                if "to_lds" in own.tags:
                    has_landed = has_landed and index not in unwaited
                    unwaited.add(index)
        is_fork = self.subject.name(block.end - 1).startswith("s_cbranch_scc")
        forks = {key: min(forks.get(key, 0) + is_fork, _CORRELATED) for _, key in pending}
        return _State(pending.ages(), has_landed, frozenset(unwaited), forks)

    def _is(self, key: int, tag: str) -> bool:
        return key != STORE and (own := self.subject.traits[key]) is not None and tag in own.tags

    def _counts_in(self, key: int, waits: Container[str]) -> bool:
        return (own := self.subject.traits[key]) is not None and any(
            queue.counter in waits for queue in own.queues
        )

    def _busy(self, pending: Pending[int]) -> int:
        found = 0
        for queue, key in pending:
            if key != STORE:
                found |= guarded(self.subject.traits[key], queue)[1]
        return found

    def _register_findings(
        self, index: int, own: Traits, pending: Pending[int], forks: dict[int, int]
    ) -> Iterator[Finding]:
        """The fix is taken as made, so that one missing wait gives one finding."""
        subject, clashes = self.subject, []
        for queue, key in pending:
            if key != STORE and (first := subject.traits[key]):
                unreadable, unwritable = guarded(first, queue)
                if shared := own.reads & unreadable:
                    clashes.append((queue, key, "reads", shared))
                elif (shared := own.writes & unwritable) and not self._is_harmless(key, index, queue):
                    clashes.append((queue, key, "overwrites", shared))
        if clashes:
            queue, key, verb, shared = min(clashes, key=lambda own: pending.limit_for(*own[:2]))
            state = (
                "may still read it"
                if not guarded(subject.traits[key], queue)[0]
                else "may still be loading it"
            )
            message = (
                f"{subject.name(index)} {verb} {bits.lowest_name(shared)} while {subject.place(key)} {state}."
            )
            if not queue.ordered:
                message += f" {queue.kind.capitalize()} loads return in any order: only 0 covers one."
            blockers = [own[:2] for own in clashes]
            rule = "pending load" if verb == "reads" else "pending overwrite"
            severity: Severity = "error"
            if all(forks.get(key, 0) == _CORRELATED for _, key in blockers):
                severity = "warning"
                message += " It takes a path through several branches, which may never go that way together."
            elif not all(subject.traits[max(key, index - _LOOK_BACK) : index]):
                severity = "warning"
                message += " An instruction in between is not known, and may count or wait."
            yield self._finding(index, severity, rule, message, pending, blockers)
            pending.wait(_limits(pending, blockers))

    def _is_harmless(self, key: int, index: int, queue: Queue) -> bool:
        """Whether a second load into a register is sure to leave its own value there."""
        traits, block_of = self.subject.traits, self.subject.block_of
        if not (first := traits[key]) or not (second := traits[index]):
            return False
        if first is second and "smem" in first.tags and key < index and block_of[key] == block_of[index]:
            return not any(own is None or own.writes & first.reads for own in traits[key:index])
        # Each half of a flat load keeps its place among the loads of that half's memory.
        if len(second.queues) != 1 or not (own := second.queues[0]).ordered:
            return False
        if own != queue and (queue.kind, queue.counter) != ("flat", own.counter):
            return False
        is_alike = ("sampler" in first.tags) == ("sampler" in second.tags)
        return "lds" in second.tags or (is_alike and self.subject.architecture not in _UNORDERED_WRITES)

    def _barrier_findings(self, index: int, pending: Pending[int], has_landed: bool) -> Iterator[Finding]:
        for tag, rule in (("lds_write", "lds barrier"), ("to_lds", "load to lds"))[: 1 if has_landed else 2]:
            if writes := [(queue, key) for queue, key in pending if self._is(key, tag)]:
                key = min(writes, key=lambda own: pending.limit_for(*own))[1]
                message = (
                    f"{self.subject.place(key)} may not have written LDS when the wave reaches this barrier."
                )
                message += " A wave that reads those bytes after the barrier can get the old ones."
                yield self._finding(index, "warning", rule, message, pending, writes)

    def _lds_findings(
        self, index: int, own: Traits, pending: Pending[int], has_landed: bool, addresses: LdsAddresses
    ) -> Iterator[Finding]:
        is_blind = not has_landed and "lds_write" not in own.tags
        if not (overlapping := addresses.loads_into(index)) and not is_blind:
            return
        blockers = [(queue, key) for queue, key in pending if key in overlapping]
        reason = "In the first lane of a workgroup, their addresses overlap."
        if not blockers and is_blind:
            is_excused = "lds_write" in self.subject.tags and addresses.knows(index)
            loads = ((queue, key) for queue, key in pending if self._is(key, "to_lds"))
            blockers = [(queue, key) for queue, key in loads if not (is_excused and addresses.knows(key))]
            reason = "No wait on the way covers such a load. It is a fault if the addresses overlap."
        if blockers:
            key = min(blockers, key=lambda own: pending.limit_for(*own))[1]
            message = f"{own.kind.mnemonic} uses LDS while {self.subject.place(key)} may still be filling it."
            yield self._finding(index, "warning", "load to lds", f"{message} {reason}", pending, blockers)

    def _finding(
        self,
        index: int,
        severity: Severity,
        rule: str,
        message: str,
        pending: Pending[int],
        blockers: list[tuple[Queue, int]],
    ) -> Finding:
        queue, key = min(blockers, key=lambda own: pending.limit_for(*own))
        limits = _limits(pending, blockers)
        found = self._assured(key, index, queue)
        source = f"{self.subject.architecture} ISA manual, Data Dependency Resolution"
        return Finding(
            index,
            severity,
            rule,
            message,
            key,
            limits[queue.counter],
            found,
            wait_text(limits, self.subject),
            source=source,
        )

    def _assured(self, key: int, index: int, queue: Queue) -> int | None:
        """The count that the last wait since the operation leaves here, if that wait is in this block."""
        subject, issued = self.subject, 0
        start = subject.blocks[subject.block_of[index]].start
        for at in range(index - 1, max(key + 1 if key < index else 0, start, index - _LOOK_BACK) - 1, -1):
            if own := subject.traits[at]:
                if queue.counter in own.waits:
                    return own.waits[queue.counter] + issued
                issued += queue.ordered and queue in own.queues
        return None


def _limits(pending: Pending[int], blockers: list[tuple[Queue, int]]) -> dict[str, int]:
    limits: dict[str, int] = {}
    for queue, key in blockers:
        limits[queue.counter] = min(pending.limit_for(queue, key), limits.get(queue.counter, queue.capacity))
    return limits


def wait_text(limits: dict[str, int], subject: Subject) -> str:
    """The instructions that wait for `limits`, one on each line."""
    return "\n".join(text for text, _ in spell_wait(limits, subject.target))
