"""Sparse products, and averaging over neighbours."""

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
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
        self._csr = graph.indptr.astype(np.int64), graph.indices, step_chances(graph)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        means = core.multiply(*self._csr, np.ascontiguousarray(values, np.float32), self._threads)
        means[self._stuck] = values[self._stuck]
        return means


def step_chances(graph: Graph) -> np.ndarray:
    """For each stored edge, the chance that a walk at its source takes it."""
    degrees = graph.degrees[graph.degrees > 0]
    if graph.weights is None:
        return np.repeat(1 / degrees.astype(np.float32), degrees)
    totals = np.add.reduceat(graph.weights, np.cumsum(degrees) - degrees, dtype=np.float64)
    return (graph.weights / np.repeat(totals, degrees)).astype(np.float32)
