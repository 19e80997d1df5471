"""The untrained network's averaging over neighbours, worked out for some nodes only."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.products import multiply, step_chances
from stone.linalg.rows import blocks
from stone.nn.multiview import OWN_SHARE
from stone.runtime.progress import tracked

_CACHED_CELLS = 2**22
_MOST_COPIED = 0.75  # of the edges; a step that needs more takes the graph as it is


def column_slabs(rows: int, columns: int) -> list[slice]:
    """Columns to average at a time: few enough to stay in the cache, or to fill one line of it."""
    return blocks(columns, 16 * max(1, _CACHED_CELLS // (16 * rows)))


def step_matrix(graph: Graph) -> sp.csr_array:
    """One step of a walk. A node with no neighbour gets zeros, which is the features' mean."""
    return sp.csr_array((step_chances(graph), graph.indices, graph.indptr), (graph.num_nodes,) * 2)


def smoothed(
    columns: Callable[[slice], np.ndarray],
    width: int,
    graph: Graph,
    steps: int,
    rows: np.ndarray,
    threads: int,
) -> np.ndarray:
    """These sorted ``rows`` of a matrix after averaging. ``columns`` gives it a slab at a time."""
    plan = _plan(graph, steps, rows)
    result = np.empty((len(rows), width), np.float32)
    for slab in tracked(column_slabs(graph.num_nodes, width), "averaging features"):
        values = np.ascontiguousarray(columns(slab))
        for matrix, own, shares in plan:
            around = multiply(matrix, values, threads)
            around += shares * values[own]
            values = around
        result[:, slab] = values if len(values) == len(rows) else values[rows]
    return result


def _plan(graph: Graph, steps: int, rows: np.ndarray) -> list[tuple]:
    """For each step, the nodes that a later one reads: their edges, places and own shares."""
    whole, degrees = step_matrix(graph), graph.degrees
    whole.data *= 1 - OWN_SHARE
    shares = np.where(degrees > 0, OWN_SHARE, 1).astype(np.float32)[:, None]

    def are_few(nodes: np.ndarray) -> bool:
        return degrees[nodes].sum() < _MOST_COPIED * whole.nnz

    plan: list[tuple] = []
    partial = are_few(rows)
    while partial and len(plan) < steps:
        matrix, is_read = whole[rows], np.zeros(graph.num_nodes, bool)
        own, read = rows, rows
        if partial := len(plan) + 1 < steps:
            is_read[rows] = is_read[matrix.indices] = True
            partial = are_few(read := np.flatnonzero(is_read))
        if partial:
            places = np.cumsum(is_read, dtype=np.int32) - 1
            own, entries = places[rows], (matrix.data, places[matrix.indices], matrix.indptr)
            matrix = sp.csr_array(entries, (len(rows), len(read)))
        plan.insert(0, (matrix, own, shares[rows]))
        rows = read
    return [(whole, slice(None), shares)] * (steps - len(plan)) + plan
