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
_MOST_COPIED = 0.75  # of the edges; a step that needs more covers every node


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
        values = columns(slab)
        for matrix in plan:
            values = multiply(matrix, values, threads)
        result[:, slab] = values if len(values) == len(rows) else values[rows]
    return result


def _plan(graph: Graph, steps: int, rows: np.ndarray) -> list[sp.csr_array]:
    """A matrix for each step, with a row for each node that a later step reads."""
    whole, degrees, count = step_matrix(graph), graph.degrees, graph.num_nodes
    whole.data *= 1 - OWN_SHARE
    own = sp.diags_array(np.where(degrees > 0, OWN_SHARE, 1).astype(np.float32), format="csr")
    plan: list[sp.csr_array] = []
    while len(plan) < steps and degrees[rows].sum() < _MOST_COPIED * whole.nnz:
        if plan:  # the later step now reads only these rows
            places = np.empty(count, np.int32)
            places[rows] = np.arange(len(rows))
            entries = plan[0].data, places[plan[0].indices], plan[0].indptr
            plan[0] = sp.csr_array(entries, (plan[0].shape[0], len(rows)))
        plan.insert(0, whole[rows] + own[rows])
        is_read = np.zeros(count, bool)
        is_read[plan[0].indices] = True
        rows = np.flatnonzero(is_read)
    return plan if len(plan) == steps else [whole + own] * (steps - len(plan)) + plan
