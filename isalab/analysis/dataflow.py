"""Follows a state along every path of a program, loops included, until nothing changes."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import TypeVar

from isalab.kernels.graphs import postorder
from isalab.kernels.program import Block

State = TypeVar("State")


def solve(
    blocks: Sequence[Block],
    start: State,
    through: Callable[[Block, State], State],
    merge: Callable[[State, State], State],
) -> dict[int, State]:
    """The state at the entry of each reachable block. `through` sees a block's final state last."""
    order = reachable(blocks)
    ranks = {block: rank for rank, block in enumerate(order)}
    entries = dict.fromkeys(order[:1], start)
    heap, queued = [0] * len(entries), {0}
    while heap:
        queued.remove(rank := heappop(heap))
        block = blocks[order[rank]]
        state = through(block, entries[order[rank]])
        for successor in block.successors:
            merged = merge(entries[successor], state) if successor in entries else state
            if successor not in entries or merged != entries[successor]:
                entries[successor] = merged
                if ranks[successor] not in queued:
                    queued.add(ranks[successor])
                    heappush(heap, ranks[successor])
    return entries


def reachable(blocks: Sequence[Block]) -> list[int]:
    """Blocks in reverse postorder: each comes before its successors, but for the edges that close loops."""
    # The farthest successor goes first, so that a loop's body comes before what follows the loop.
    graph = {number: sorted(block.successors, reverse=True) for number, block in enumerate(blocks)}
    return postorder(graph, [0] if blocks else [])[::-1]
