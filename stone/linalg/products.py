"""Sparse products, and averaging over neighbours."""

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.rows import blocks_by_entries
from stone.runtime.native import core


def multiply(matrix: sp.csr_array, dense: np.ndarray, threads: int) -> np.ndarray:
    """``matrix @ dense`` as float32. Unlike scipy's, it uses threads and prefetches its rows."""
    indices = matrix.indices.astype(np.int32, copy=False)
    values, dense = (np.ascontiguousarray(part, np.float32) for part in (matrix.data, dense))
    return core.multiply(matrix.indptr, indices, values, dense, threads)


class NeighbourMean:
    """Averages node values over out-neighbours, by edge weight: one step of a random walk.

    A node with no neighbour keeps its own value.
    """

    def __init__(self, graph: Graph, threads: int) -> None:
        self._threads = threads
        self._stuck = np.flatnonzero(graph.degrees == 0)
        # Not a scipy matrix, which would widen the indices to match 64-bit offsets.
        chances = None if graph.weights is None else step_chances(graph)
        self._csr = graph.indptr.astype(np.int64), graph.indices, chances

    def __call__(self, values: np.ndarray) -> np.ndarray:
        means = core.multiply(*self._csr, np.ascontiguousarray(values, np.float32), self._threads)
        means[self._stuck] = values[self._stuck]
        return means


def step_chances(graph: Graph) -> np.ndarray:
    """For each stored edge, the chance that a walk at its source takes it."""
    if graph.weights is None:
        return np.repeat(1 / np.maximum(graph.degrees, 1).astype(np.float32), graph.degrees)
    chances = np.empty(len(graph.weights), np.float32)
    for rows in blocks_by_entries(graph.indptr, slice(0, graph.num_nodes), 2**20):
        offsets = graph.indptr[rows.start : rows.stop + 1]
        entries, degrees = slice(offsets[0], offsets[-1]), np.diff(offsets)
        weights, degrees = graph.weights[entries], degrees[degrees > 0]
        totals = np.add.reduceat(weights, np.cumsum(degrees) - degrees, dtype=np.float64)
        chances[entries] = weights / np.repeat(totals, degrees)
    return chances
