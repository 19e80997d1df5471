"""Inputs that say where each node lies in one graph."""

import hashlib

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.axes import covariance_of, sample_rows, unit_rows
from stone.linalg.products import multiply
from stone.linalg.rows import blocks
from stone.runtime.progress import tracked

_ROUNDS, _DEGREE = 4, 5  # each round applies a polynomial of this degree in the graph's matrix
_CUT = 0.95  # eigenvalues below this share of those found so far are suppressed
_EXTRA_DEGREE = 0.1  # of the mean, added to every node's, so that tiny branches take no axis


def positions(graph: Graph, width: int, seed: int, threads: int) -> np.ndarray:
    """Rows of length one, near the leading eigenvectors of the normalised adjacency matrix.

    Chebyshev-filtered subspace iteration is stopped early. That is cheaper than converging, and
    scores better, since the next eigenvectors stay mixed in.
    """
    graph = graph.undirected()
    matrix, linked = _normalised(graph), graph.degrees > 0
    sample = sample_rows(np.flatnonzero(linked), seed)
    values = np.random.default_rng(seed).random((graph.num_nodes, width), np.float32) - 0.5
    for _ in tracked(range(_ROUNDS), "positions"):
        values = _whitened(_filtered(matrix, values, sample, threads), sample)
    values[~linked] = 0
    return unit_rows(values)


def fingerprint(graph: Graph) -> str:
    """The same for two graphs only if their edges and weights are, with nodes in id order."""
    digest = hashlib.sha256(graph.indptr.astype(np.int64).tobytes())
    for array in (graph.indices, graph.weights):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _normalised(graph: Graph) -> sp.csr_array:
    from scipy.sparse.csgraph import connected_components  # slow to import

    matrix = graph.adjacency()
    totals = matrix.sum(axis=1, dtype=np.float64)
    # The geometric mean of the weights, since a few huge ones must not drown every other node.
    usual = np.exp(np.log(matrix.data).mean(dtype=np.float64)) * matrix.nnz / graph.num_nodes
    # A component's nodes share one more mean degree, or tiny ones would take every axis.
    components = connected_components(matrix, connection="strong")[1]  # needs no transpose
    extra = _EXTRA_DEGREE + 1 / np.bincount(components)[components]
    scale = (totals + extra * usual) ** -0.5
    entries = (np.repeat(scale, graph.degrees) * matrix.data * scale[graph.indices]).astype("f4")
    return sp.csr_array((entries, graph.indices, graph.indptr), matrix.shape)


def _filtered(
    matrix: sp.csr_array, values: np.ndarray, sample: np.ndarray, threads: int
) -> np.ndarray:
    """``T(matrix) @ values``, for the Chebyshev polynomial that is small from -1 up to the cut."""
    product, seen = multiply(matrix, values, threads), values[sample]
    found = np.vdot(seen, product[sample]) / max(np.vdot(seen, seen), 1e-30)
    radius = (1 + _CUT * max(float(found), 0)) / 2
    before = None
    for _ in range(_DEGREE):
        if before is not None:
            product = multiply(matrix, values, threads)
        for rows in blocks(len(values), 1024):  # which stay in the cache
            part = product[rows]
            part += (1 - radius) * values[rows]
            part *= (1 if before is None else 2) / radius
            if before is not None:
                part -= before[rows]
        before, values = values, product
    return values


def _whitened(values: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """The symmetric whitening, which unlike principal axes is not turned by rounding errors."""
    values -= values[sample].mean(axis=0)
    variances, axes = np.linalg.eigh(covariance_of(values[sample]).astype(np.float64))
    deviations = np.sqrt(np.maximum(variances, 1e-5 * variances.max() + 1e-30))
    return values @ (axes / deviations @ axes.T).astype(np.float32)
