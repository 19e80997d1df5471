"""How often two words meet at a node (the paper's M). Each form is a sum over nodes."""

import numpy as np

from stone.linalg.rows import Matrix, blocks, dense

_ROWS_AT_ONCE = 2048


def cooccurrence(counts: Matrix, form: str = "pairs") -> np.ndarray:
    """The (V, V) co-occurrence of a (nodes, V) count matrix over a pruned vocabulary.

    With ``y`` a node's counts and ``n`` their total, a node adds

    - ``"pairs"``: ``(y yᵀ − diag y) / (n (n − 1))``, unbiased for independently drawn words;
    - ``"frequencies"``: ``y yᵀ / n²``, for counts that are expectations and not draws;
    - ``"presence"``: 1 for every two words that it has, as the paper writes it.
    """
    total = np.zeros((counts.shape[1],) * 2)
    for part in blocks(counts.shape[0], _ROWS_AT_ONCE):
        block = dense(counts[part])
        sizes = block.sum(axis=1)
        if form == "presence":
            block, pairs = np.sign(block), np.ones_like(sizes)
        else:
            pairs = sizes * (sizes - 1) if form == "pairs" else sizes**2
        weights = np.divide(1, pairs, out=np.zeros_like(pairs), where=pairs > 0)
        if form == "pairs":
            total[np.diag_indices_from(total)] -= weights @ block
        block = block * np.sqrt(weights)[:, None]
        total += block.T @ block
    return np.maximum(total, 0)  # rounding can leave a diagonal of zero just below it
