"""A program as the checks of `lint` walk it."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, reduce
from heapq import heappop, heappush
from operator import or_
from typing import TypeVar

from isalab.analysis.dataflow import reachable
from isalab.analysis.traits import Traits, traits_of
from isalab.catalog.targets import Target, all_targets
from isalab.kernels.program import Program
from isalab.machine_code.instruction import Instruction

Value = TypeVar("Value")


class Subject:
    """`traits` has None for an undecodable word. `following` has the indexes that can run after each one."""

    def __init__(
        self,
        program: Program,
        target: Target | None = None,
        wave: int | None = None,
        instructions: Sequence[Instruction | None] | None = None,
    ) -> None:
        """The other arguments are for a port, which keeps the program's flow and lines."""
        self.program, self.blocks = program, program.blocks
        self.target, self.wave = target or all_targets()[program.target], wave or program.wave
        self.architecture = self.target.architecture.name
        instructions = instructions or program.instructions
        # Equal instructions of a program are one object, and comparing them is slow.
        known = {
            key: traits_of(own) if own else None
            for key, own in {id(own): own for own in instructions}.items()
        }
        self.traits = [known[id(own)] for own in instructions]
        self.distinct = set(filter(None, known.values()))
        self.tags = frozenset().union(*{own.tags for own in self.distinct})
        self.registers = reduce(or_, (own.reads | own.writes for own in self.distinct), 0)
        self.following: list[Sequence[int]] = [(index + 1,) for index in range(len(self.traits))]
        self.block_of = [0] * len(self.traits)
        for number, block in enumerate(self.blocks):
            self.following[block.end - 1] = [self.blocks[successor].start for successor in block.successors]
            self.block_of[block.start : block.end] = [number] * (block.end - block.start)
        live = (self.blocks[number] for number in sorted(reachable(self.blocks)))
        self.reached = [index for block in live for index in range(block.start, block.end)]

    @cached_property
    def preceding(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.traits]
        for index in self.reached:
            for successor in self.following[index]:
                found[successor].append(index)
        return found

    @cached_property
    def trans_weights(self) -> list[int]:
        return self.each(lambda own: "trans" in own.tags, 0)

    def each(self, value: Callable[[Traits], Value], unknown: Value) -> list[Value]:
        """A value for each instruction, computed once for each distinct one."""
        values: dict[Traits | None, Value] = {own: value(own) for own in self.distinct}
        values[None] = unknown
        return [values[own] for own in self.traits]

    def ahead(
        self,
        index: int,
        reach: int,
        weights: Sequence[int],
        edges: Sequence[Sequence[int]] | None = None,
        within: Collection[int] | None = None,
    ) -> list[tuple[int, int]]:
        """The instructions less than `reach` from `index`, each with the least weight in between."""
        edges, found, distance = edges or self.following, [], 0
        # A straight run needs no queue. A cycle of no weight has a backward step, which ends the run.
        while len(nexts := edges[index]) == 1 and nexts[0] == index + 1 and within is None:
            index += 1
            found.append((index, distance))
            if (distance := distance + weights[index]) >= reach:
                return found
        heap, seen = [(distance, at) for at in sorted(nexts)], set()
        while heap:
            distance, index = heappop(heap)
            if index not in seen and (within is None or index in within):
                seen.add(index)
                found.append((index, distance))
                if (distance := distance + weights[index]) < reach:
                    for at in edges[index]:
                        heappush(heap, (distance, at))
        return found

    def nearest_before(self, index: int, wanted: Callable[[Traits], bool]) -> int:
        """The closest instruction that can run before `index` and is `wanted`. There must be one."""
        queue, seen = deque(self.preceding[index]), set()
        while not ((own := self.traits[at := queue.popleft()]) and wanted(own)):
            if at not in seen:
                seen.add(at)
                queue += self.preceding[at]
        return at

    def is_open(self, index: int) -> bool:
        """Whether code that is not known runs at it or right after it."""
        if (own := self.traits[index]) is None:
            return True
        flow = own.instruction.flow
        return flow in ("call", "indirect") or (flow != "end" and not self.following[index])

    def name(self, index: int) -> str:
        own = self.traits[index]
        return own.kind.mnemonic if own else "an undecodable word"

    def place(self, index: int) -> str:
        """Such as "v_exp_f32 on line 12", or "at 0x1c" for code with no lines."""
        line = self.program.lines[index]
        return f"{self.name(index)} " + (
            f"on line {line}" if line else f"at {self.program.offsets[index]:#x}"
        )
