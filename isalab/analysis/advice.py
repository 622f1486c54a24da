"""Waits and `s_nop`s that are longer than needed. All of a kernel's advice can be followed together."""

import re
from collections.abc import Iterator

from isalab.analysis import register_bits as bits
from isalab.analysis.findings import Finding
from isalab.analysis.memory_waits import STORE, MemoryWaits, guarded, wait_text
from isalab.analysis.pending import Queue
from isalab.analysis.replays import parts_clauses
from isalab.analysis.spacing import Spacing, nops
from isalab.analysis.subject import Subject
from isalab.analysis.traits import Traits
from isalab.words import counted

_SEARCH_STEPS = 500  # For each wait. What is not settled by then counts as needed.
# The table of wait states does not say what these need around them.
_UNTABLED = re.compile(
    r"s_(sendmsg|icache_inv|set(reg|prio|halt|_gpr_idx|_vgpr)|trap|denorm|round).*|exp(ort)?"
)
_SCOPE_FIELDS = ("glc", "dlc", "sc0", "sc1", "scc", "scope")


class Advisor:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._spacing = Spacing(subject, "states")
        self._reach = max(self._spacing.reaches, default=0)
        self._limits = {
            index: dict(own.waits)
            for index in subject.reached
            if (own := subject.traits[index]) and own.waits
        }
        self._relied_on: dict[tuple[int, str], int] = {}
        self._orders_memory = subject.each(_orders_memory, True)

    def long_nops(self) -> Iterator[Finding]:
        subject, weights = self._subject, self._spacing.weights
        for index in reversed(subject.reached):  # Of a run of s_nops, the first stays.
            if subject.name(index) == "s_nop":
                found, (needed, cause) = weights[index], self._states_needed(index)
                if needed < found:
                    weights[index] = needed
                    reason = (
                        f"{subject.place(cause)} needs {needed}"
                        if cause is not None
                        else f"the code needs {needed or 'none'}"
                    )
                    message = f"s_nop gives {counted(found, 'wait state')}, and {reason}."
                    edit = "replace" if needed else "delete"
                    yield Finding(
                        index, "advice", "long nop", message, cause, needed, found, nops(needed) or None, edit
                    )

    def _states_needed(self, index: int) -> tuple[int, int | None]:
        """The wait states that the instruction has to give, and for whose sake."""
        weights = self._spacing.weights
        found, weights[index] = weights[index], 0
        needed = self._shortfall_without(index)
        weights[index] = found
        return needed or (found, None)

    def _shortfall_without(self, index: int) -> tuple[int, int | None] | None:
        """With the instruction's weight at 0. None where it cannot be known."""
        subject, spacing = self._subject, self._spacing
        reach = max(self._reach, 1)
        behind, ahead = (
            subject.ahead(index, reach, spacing.weights, edges) for edges in (subject.preceding, None)
        )
        if any(_UNTABLED.fullmatch(subject.name(at)) for at, far in behind + ahead if far == 0):
            return None
        exits = [far + spacing.weights[at] for at, far in [(index, 0), *ahead] if subject.is_open(at)]
        wanted: list[tuple[int, int | None]] = [(int(parts_clauses(subject, index, spacing.weights)), None)]
        for first, far in behind:
            if subject.is_open(first):
                return None
            if (left := spacing.reaches[first] - far) > 0:
                later = [(at, far + more) for at, more in ahead if more < left]
                wanted += [
                    (needs.advised - states, first)
                    for _, states, needs, _ in spacing.shortfalls(first, later)
                ]
                wanted += [(left - more, first) for more in exits]
        return max(wanted, key=lambda own: own[0])

    def long_waits(self, waits: MemoryWaits) -> Iterator[Finding]:
        subject = self._subject
        first_access = next(
            (at for at in subject.reached if (own := subject.traits[at]) and own.queues), None
        )
        for index, retired in sorted(waits.retired.items()):
            # Without a descriptor, what came before the first instruction is unknown.
            is_inherited = not subject.program.descriptor and (first_access is None or index < first_access)
            if is_inherited or subject.name(index) == "s_wait_idle":
                continue
            old, new, causes = self._limits[index], {}, {}
            for counter, limit in old.items():
                needed, causes[counter] = self._count_needed(index, counter, retired)
                if bounds := [
                    own for own in (needed, self._relied_on.get((index, counter))) if own is not None
                ]:
                    new[counter] = max(min(bounds), limit)
            if new != old and (new or self._states_needed(index)[0] <= 0):
                self._limits[index], self._spacing.weights[index] = new, int(bool(new))
                counter = next(name for name in old if old[name] != new.get(name))
                yield self._wait_finding(index, counter, old, new, causes[counter])

    def _wait_finding(
        self, index: int, counter: str, old: dict[str, int], new: dict[str, int], cause: int | None
    ) -> Finding:
        message = f"Nothing needs this wait for {counter}."
        if counter in new:
            message = f"This waits for {counter} {old[counter]}, and {new[counter]} would do"
            message += (
                "." if cause is None else f": the youngest operation needed is {self._subject.place(cause)}."
            )
        fix, edit = (wait_text(new, self._subject), "replace") if new else (None, "delete")
        return Finding(
            index, "advice", "long wait", message, cause, new.get(counter), old[counter], fix, edit
        )

    def _count_needed(
        self, index: int, counter: str, retired: list[tuple[Queue, int, int]]
    ) -> tuple[int | None, int | None]:
        if counter == "xcnt":
            return 0, None
        self._steps = _SEARCH_STEPS
        for age, key, queue in sorted(
            (age, key, queue) for queue, key, age in retired if queue.counter == counter
        ):
            if self._is_needed(index, queue, key, age):
                return age, None if key == STORE else key
        return None, None

    def _is_needed(self, wait: int, queue: Queue, key: int, age: int) -> bool:
        """Whether some path from the wait uses the operation before another wait covers it."""
        subject = self._subject
        first = None if key == STORE else subject.traits[key]
        unreadable, unwritable = guarded(first, queue)
        if not first or not unreadable or self._orders_memory[key]:
            return True
        stack, seen, covers = [(at, age) for at in subject.following[wait]], {wait: -1}, []
        while stack:
            index, age = stack.pop()
            if index == wait:
                return True
            if seen.get(index, age + 1) <= age or age >= queue.capacity:
                continue
            seen[index], own = age, subject.traits[index]
            self._steps -= 1
            if own is None or self._steps < 0 or self._orders_memory[index] or subject.is_open(index):
                return True
            if own.reads & unreadable or own.writes & unwritable:
                return True
            if own.waits and self._limits[index].get(queue.counter, age + 1) <= age:
                covers.append((index, age))
            else:
                stack += [
                    (at, age + (queue.ordered and queue in own.queues)) for at in subject.following[index]
                ]
        for index, age in covers:
            self._relied_on[index, queue.counter] = min(age, self._relied_on.get((index, queue.counter), age))
        return subject.is_open(wait)


def _orders_memory(own: Traits) -> bool:
    """Whether a wait beside it may be there for other waves, or for a register that is chosen at run time."""
    if own.tags & {"barrier", "to_lds", "indexes_registers", "message"}:
        return True
    if (memory := own.instruction.memory) is None:
        return False
    is_plain = memory.access in ("load", "store") or (
        memory.space == "lds" and bool(own.writes & bits.VGPRS) and memory.access == "other"
    )
    return not is_plain or any(map(own.instruction.field, _SCOPE_FIELDS))
