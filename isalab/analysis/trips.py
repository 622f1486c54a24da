"""Chooses the instructions of one trip through a loop that has branches or inner loops."""

from collections.abc import Callable, Mapping, Sequence

from isalab.errors import IsalabError
from isalab.kernels.graphs import postorder
from isalab.kernels.loops import Loop
from isalab.kernels.program import Program

MOST_INSTRUCTIONS = 200_000
Weight = Callable[[int], float]


def trip(
    program: Program, loops: Sequence[Loop], number: int | None, weight: Weight, counts: Mapping[int, int]
) -> list[int]:
    """The heaviest way from the loop's head back to it. For `None`, from the kernel's start to an end.

    An inner loop runs as often as `counts` says, or else once.
    """
    blocks = program.blocks
    block_at = {block.start: place for place, block in enumerate(blocks)}

    def blocks_of(loop: Loop) -> list[int]:
        return [block_at[row] for row in loop.rows if row in block_at]

    members = range(len(blocks)) if number is None else blocks_of(loops[number])
    node_of = {place: place for place in members}
    bodies = {place: list(range(blocks[place].start, blocks[place].end)) for place in members}
    for inner, loop in enumerate(loops):
        if loop.parent == number:
            own = blocks_of(loop)
            node_of |= dict.fromkeys(own, own[0])
            body, count = trip(program, loops, inner, weight, counts), counts.get(inner, 1)
            if count > 1 and len(body) * count > MOST_INSTRUCTIONS:
                raise IsalabError(
                    f"{count:,} trips of loop {inner} pass the limit of {MOST_INSTRUCTIONS:,} instructions."
                )
            bodies[own[0]] = body * count
    entered = (
        after for place, block in enumerate(blocks) if place not in node_of for after in block.successors
    )
    head = node_of[0 if 0 in node_of else min(after for after in entered if after in node_of)]
    graph: dict[int, list[int]] = {node: [] for node in node_of.values()}
    for place, node in node_of.items():
        graph[node] += [node_of[after] for after in blocks[place].successors if after in node_of]
    # For each node, the weight of its heaviest way to the finish, and the next node on that way.
    best: dict[int, tuple[float, int | None]] = {}
    for node in postorder(graph, [head]):
        options: list[tuple[float, int | None]] = [
            (best[after][0], after) for after in graph[node] if after in best
        ]
        if head in graph[node] if number is not None else not options:
            options.append((0, None))
        if options:
            rest, after = max(options, key=lambda option: option[0])
            best[node] = rest + sum(map(weight, bodies[node])), after
    path: list[int] = []
    at: int | None = head
    while at is not None:
        path += bodies[at]
        at = best[at][1]
    return path
