"""Turn a list of edges between node positions into canonical CSR arrays.

The result overwrites the list, so building a graph takes little more memory than the graph. An
unweighted edge becomes one 64-bit key, which numpy sorts with SIMD. A weight does not fit in that
key, so weighted edges are merged in C++.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from stone import _core
from stone.errors import StoneError
from stone.runtime.parallel import map_ahead, sort_in_place, spans, thread_count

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
    if limits.tiny <= weights.min(initial=1) and weights.max(initial=1) <= limits.max:
        return None
    valid = (weights == 0) | ((weights >= limits.tiny) & (weights <= limits.max))
    return None if valid.all() else int(valid.argmin())


def build_csr(ends: np.ndarray, weights: np.ndarray | None, num_nodes: int, directed: bool) -> Csr:
    """Leave out loops and zero weights, merge repeats, and mirror each edge unless ``directed``.

    The weights of repeats add up. So do the two directions, unless the input is already symmetric.
    ``ends`` is (edges, 2) int32. It becomes the result's indices, so no view of it may be left.
    """
    if weights is None:
        degrees, distinct_arcs = _merge_keys(ends, num_nodes, directed)
        if not directed:
            _core.mirror_edges(degrees, ends, thread_count())
    else:
        degrees, weights, distinct_arcs = _core.merge_edges(
            ends, weights, num_nodes, bool(directed), thread_count()
        )
        if weights.max(initial=0) == np.inf:
            raise StoneError("the weights of a repeated edge add up to over 3e38: scale them down")
        if weights.min(initial=1) == 1 == weights.max(initial=1):
            weights = None
    stored = int(degrees.sum(dtype=np.int64))
    ends.resize(stored, refcheck=False)
    indptr = np.zeros(num_nodes + 1, np.int32 if stored < 2**31 else np.int64)
    np.cumsum(degrees, dtype=indptr.dtype, out=indptr[1:])
    return Csr(indptr, ends, weights, distinct_arcs)


def _merge_keys(ends: np.ndarray, num_nodes: int, directed: bool) -> tuple[np.ndarray, int]:
    """Put each row's columns at the start of ``ends``; return their numbers and the distinct arcs.

    An undirected edge is in its lower end's row.
    """
    columns = ends.reshape(-1)
    keys = columns.view(np.int64)

    def pack(span: slice) -> int:
        source, target = ends[span].T.copy()
        loops = np.flatnonzero(source == target)
        if directed:
            row, column = source, target << 1
        else:  # the last bit tells repeats from reversed edges
            row = np.minimum(source, target)
            column = np.maximum(source, target) << 1 | (source > target)
        np.left_shift(row, 32, dtype=np.int64, out=keys[span])
        keys[span] |= column
        keys[span.start + loops] = np.iinfo(np.int64).max  # these sort last, to be cut off
        return len(loops)

    kept = len(keys) - sum(map_ahead(pack, spans(len(keys))))
    ordered = sort_in_place(keys)[:kept]

    def unpack(span: slice) -> tuple[np.ndarray, int, np.ndarray, int]:
        block = ordered[span]
        change = block ^ (ordered[span.start - 1 : span.stop - 1] if span.start else _shift(block))
        entries = block if (first := change.view(np.uint64) > 1).all() else block[first]
        first_row = block[0] >> 32
        counts = np.bincount((entries >> 32) - first_row)
        return entries.astype(np.int32) >> 1, first_row, counts, int(np.count_nonzero(change))

    degrees = np.zeros(num_nodes, np.int32)
    stored = distinct = 0
    for found, first_row, counts, arcs in map_ahead(unpack, spans(kept)):
        columns[stored : stored + len(found)] = found  # at half the pace at which keys are read
        degrees[first_row : first_row + len(counts)] += counts
        stored += len(found)
        distinct += arcs
    return degrees, distinct


def _shift(values: np.ndarray) -> np.ndarray:
    """Each value's predecessor, with -1 before the first."""
    return np.insert(values, 0, -1)[:-1]
