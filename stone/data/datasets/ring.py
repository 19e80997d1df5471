"""The paper's synthetic graph G(n)."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import numpy as np

from stone.errors import StoneError
from stone.graph.graph import Graph, require_room

# Node 0 of each shape is the one joined to the cycle.
SHAPES = {
    "clique": list(combinations(range(6), 2)),
    "T": [(0, 1), (1, 2), (2, 3), (3, 4), (2, 5), (5, 6)],
    "star": [(0, leaf) for leaf in range(1, 7)],
}


def ring(n: int = 20) -> Graph:
    """A cycle of ``3n`` nodes, which carry a 6-clique, a T and a star in turn: ``23n`` nodes.

    The cycle's nodes come first and have no label. Every other node is labelled with its shape.
    """
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 1:
        raise StoneError(f"`n` must be a whole number of at least 1, not {n!r}")
    shapes = [np.array(edges) for edges in SHAPES.values()]
    sizes = [int(shape.max()) + 1 for shape in shapes]
    require_room(n * (3 + sum(sizes)), n * (6 + sum(map(len, shapes))))

    cycle = np.arange(3 * n)
    size_at = np.tile(sizes, n)
    joints = len(cycle) + np.cumsum(size_at) - size_at
    edges = [np.column_stack([cycle, np.roll(cycle, -1)]), np.column_stack([cycle, joints])]
    edges += [(joints[i::3, None, None] + shape).reshape(-1, 2) for i, shape in enumerate(shapes)]
    labels = np.concatenate([np.full(len(cycle), -1), np.repeat(cycle % 3, size_at)])
    graph = Graph.from_edges(*np.concatenate(edges).T)
    return replace(graph, labels=labels, label_names=tuple(SHAPES))
