"""Turn a list of edges between node positions into canonical CSR arrays.

An unweighted edge is packed into one 64-bit key, which numpy sorts with SIMD. A weight does not fit
in that key, so weighted edges are merged in C++.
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


def unweighted_csr(source: np.ndarray, target: np.ndarray, num_nodes: int, directed: bool) -> Csr:
    """Leave out loops, merge repeats, and mirror each edge unless ``directed``."""
    copies = 1 if directed else 2
    # The result overwrites the keys from the front, at half the pace at which they are read.
    indices = np.empty(2 * copies * len(source), np.int32)
    keys = indices.view(np.int64).reshape(copies, len(source))

    def pack(span: slice) -> int:
        keys[0, span] = _keys(source[span], target[span] << 1)
        if not directed:  # the last bit marks a mirrored copy, to tell repeats from reversed edges
            keys[1, span] = _keys(target[span], source[span] << 1 | 1)
        loops = np.flatnonzero(source[span] == target[span])
        keys[:, span.start + loops] = np.iinfo(np.int64).max  # these sort last, to be cut off
        return len(loops)

    kept = len(source) - sum(map_ahead(pack, spans(len(source))))
    ordered = sort_in_place(keys.ravel())[: copies * kept]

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
    """Add up repeats. The two directions add too, unless the input is already symmetric.

    Loops and edges of weight zero are left out.
    """
    indptr, indices, sums, distinct_arcs = _core.merge_edges(
        source, target, weights, num_nodes, bool(directed), thread_count()
    )
    if sums.max(initial=0) == np.inf:
        raise StoneError("the weights of a repeated edge add up to over 3e38: scale them down")
    all_one = sums.min(initial=1) == 1 == sums.max(initial=1)
    return Csr(_narrow(indptr), indices, None if all_one else sums, distinct_arcs)


def _keys(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    keys = np.left_shift(high, 32, dtype=np.int64)
    keys |= low
    return keys


def _shift(values: np.ndarray) -> np.ndarray:
    """Each value's predecessor, with -1 before the first."""
    return np.insert(values, 0, -1)[:-1]


def _narrow(indptr: np.ndarray) -> np.ndarray:
    return indptr.astype(np.int32 if indptr[-1] < 2**31 else np.int64, copy=False)
