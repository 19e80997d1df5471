"""Turn a list of edges between node positions into canonical CSR arrays.

Each edge is packed into one 64-bit key, because numpy sorts plain integers with SIMD, several times
faster than it can argsort them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from stone.errors import StoneError
from stone.runtime.parallel import map_ahead, sort_in_place, spans

NO_WEIGHTS = "correct them, or set `weight=false` to read the edges without weights"
WEIGHT_RULE = f"weights must be zero or positive, and between 1e-38 and 3e38 in size; {NO_WEIGHTS}"


class Csr(NamedTuple):
    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray | None
    distinct_arcs: int  # different (source, target) pairs in the input


def first_invalid_weight(weights: np.ndarray) -> int | None:
    """Return the position of the first weight that breaks ``WEIGHT_RULE``, if any does."""
    limits = np.finfo(np.float32)
    valid = (weights == 0) | ((weights >= limits.tiny) & (weights <= limits.max))
    return None if valid.all() else int(valid.argmin())


def unweighted_csr(source: np.ndarray, target: np.ndarray, num_nodes: int, directed: bool) -> Csr:
    """Merge repeats, and mirror each edge unless ``directed``."""
    copies = 1 if directed else 2
    # The result overwrites the keys from the front, at half the pace at which they are read.
    indices = np.empty(2 * copies * len(source), np.int32)
    keys = indices.view(np.int64).reshape(copies, len(source))

    def pack(span: slice) -> None:
        keys[0, span] = _keys(source[span], target[span] << 1)
        if not directed:  # the last bit marks a mirrored copy, to tell repeats from reversed edges
            keys[1, span] = _keys(target[span], source[span] << 1 | 1)

    list(map_ahead(pack, spans(len(source))))
    ordered = sort_in_place(keys.ravel())

    def unpack(span: slice) -> tuple[np.ndarray, int, np.ndarray, int]:
        block = ordered[span]
        change = block ^ (ordered[span.start - 1 : span.stop - 1] if span.start else _shift(block))
        entries = block if (first := change.view(np.uint64) > 1).all() else block[first]
        first_row = block[0] >> 32
        degrees = np.bincount((entries >> 32) - first_row)
        return entries.astype(np.int32) >> 1, first_row, degrees, int(np.count_nonzero(change))

    indptr = np.zeros(num_nodes + 1, np.int64)
    stored = distinct = 0
    for columns, first_row, degrees, count in map_ahead(unpack, spans(len(ordered))):
        indices[stored : stored + len(columns)] = columns
        indptr[first_row + 1 : first_row + 1 + len(degrees)] += degrees
        stored += len(columns)
        distinct += count
    indices.resize(stored, refcheck=False)  # frees the rest, so the keys must not be read again
    return Csr(_narrow(indptr.cumsum()), indices, None, distinct // copies)


def weighted_csr(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray, num_nodes: int, directed: bool
) -> Csr:
    """Add up repeats. The two directions add too, unless the input is already symmetric."""
    arcs = _sum_repeats(_sorted_matrix(source, target, weights, num_nodes))
    matrix = arcs if directed else _symmetrise(arcs)
    if not np.isfinite(matrix.data).all():
        raise StoneError("the weights of a repeated edge add up to over 3e38: scale them down")
    merged = None if (matrix.data == 1).all() else matrix.data
    indices = matrix.indices.astype(np.int32, copy=False)
    return Csr(_narrow(matrix.indptr), indices, merged, arcs.nnz)


def _sorted_matrix(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray, num_nodes: int
) -> sp.csr_array:
    """Group by target, then transpose, which sorts each row. Repeats stay, side by side."""
    order = sort_in_place(_keys(target, np.arange(len(target), dtype=np.uint32)))
    order &= 2**32 - 1
    starts = _narrow(np.append(0, np.bincount(target, minlength=num_nodes).cumsum()))
    by_target = weights.take(order), source.take(order), starts
    return sp.csc_array(by_target, shape=(num_nodes, num_nodes)).tocsr()


def _sum_repeats(matrix: sp.csr_array) -> sp.csr_array:
    first = np.append(matrix.indices != _shift(matrix.indices), True)
    first[matrix.indptr] = True
    if first.all():
        return matrix
    # Floating-point sums depend on their order, so each run is added from small to large.
    repeated = np.flatnonzero(~(first[:-1] & first[1:]))
    values = matrix.data[repeated]
    matrix.data[repeated] = values[np.lexsort((values, first[repeated].cumsum()))]
    starts = np.flatnonzero(first[:-1])
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(matrix.data, starts, dtype=np.float64).astype(np.float32)
    indptr = _narrow(np.searchsorted(starts, matrix.indptr))
    return sp.csr_array((sums, matrix.indices[starts], indptr), shape=matrix.shape)


def _symmetrise(arcs: sp.csr_array) -> sp.csr_array:
    mirrored = arcs.T.tocsr()
    parts = ("indptr", "indices", "data")
    if all(np.array_equal(getattr(arcs, part), getattr(mirrored, part)) for part in parts):
        return arcs
    return arcs + mirrored


def _keys(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    keys = np.left_shift(high, 32, dtype=np.int64)
    keys |= low
    return keys


def _shift(values: np.ndarray) -> np.ndarray:
    """Each value's predecessor, with -1 before the first."""
    return np.insert(values, 0, -1)[:-1]


def _narrow(indptr: np.ndarray) -> np.ndarray:
    return indptr.astype(np.int32 if indptr[-1] < 2**31 else np.int64, copy=False)
