"""Finds a kernel's loops in its flow of control, whatever the order of its blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

from isalab.kernels.graphs import Graph, postorder
from isalab.kernels.program import Program

MAX_DEPTH = 32


@dataclass(frozen=True)
class Loop:
    parent: int | None  # Its place in the list of loops.
    depth: int
    rows: list[int]  # With those of its inner loops.


def find_loops(program: Program) -> list[Loop]:
    """Each before its inner loops.

    A loop is a set of blocks that can all reach each other. Those that still can, once the edges back
    to its entries are cut, are its inner loops.
    """
    ends = {block.start: block.end for block in program.blocks}
    graph = {block.start: [program.blocks[own].start for own in block.successors] for block in program.blocks}
    successors = {block: graph[block] for block in postorder(graph, list(ends)[:1])}
    predecessors = _reversed(successors)
    loops: list[Loop] = []

    def add_loops(within: Graph, parent: int | None, depth: int) -> None:
        for blocks in sorted(_cycles(within), key=min):
            rows = [row for block in sorted(blocks) for row in range(block, ends[block])]
            loops.append(Loop(parent, depth, rows))
            entries = {block for block in blocks if block == 0 or not blocks.issuperset(predecessors[block])}
            inside = blocks - entries
            if depth < MAX_DEPTH:
                inner = {block: [after for after in within[block] if after in inside] for block in blocks}
                add_loops(inner, len(loops) - 1, depth + 1)

    add_loops(successors, None, 1)
    return loops


def _cycles(graph: Graph) -> Iterator[set[int]]:
    """The strongly connected components that have an edge, by Kosaraju's method."""
    backward = _reversed(graph)
    seen: set[int] = set()
    for block in reversed(postorder(graph, list(graph))):
        component = postorder(backward, [block], seen)
        if len(component) > 1 or (component and block in graph[block]):
            yield set(component)


def _reversed(graph: Graph) -> Graph:
    backward: dict[int, list[int]] = {block: [] for block in graph}
    for block, successors in graph.items():
        for successor in successors:
            backward[successor].append(block)
    return backward
