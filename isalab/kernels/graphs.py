"""The depth-first walk that loops, trips and dataflow share."""

from collections.abc import Iterable, Mapping

Graph = Mapping[int, list[int]]


def postorder(graph: Graph, roots: Iterable[int], seen: set[int] | None = None) -> list[int]:
    """Each node after those that it leads to. Nodes in `seen` are skipped, and the others are added to it."""
    seen = set() if seen is None else seen
    order, stack = [], [(-1, iter(roots))]
    while stack:
        node = next((node for node in stack[-1][1] if node not in seen), None)
        if node is None:
            order.append(stack.pop()[0])
        else:
            seen.add(node)
            stack.append((node, iter(graph[node])))
    return order[:-1]
