"""Write many distributions as mixtures of a few, all at once."""

import numpy as np

from stone.linalg.rows import Matrix, blocks, dense

_CELLS_AT_ONCE = 2**16  # a block and its ratios stay in the second-level cache
_FLOOR = np.float32(1e-9)


def normalise_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to sum to one. A row of zeros becomes uniform."""
    sums = matrix.sum(axis=1, keepdims=True)
    if (sums > 0).all():  # a masked division is slow
        return matrix / sums
    return np.divide(matrix, sums, out=np.full_like(matrix, 1 / matrix.shape[1]), where=sums > 0)


def fit_mixtures(rows: Matrix, components: np.ndarray, iterations: int = 20) -> np.ndarray:
    """The weights ``W`` on the simplex that minimise ``KL(rows[i] ‖ W[i] @ components)``.

    ``rows`` is (n, V) and non-negative, ``components`` is (K, V) and the result is (n, K). The
    solver is EM with momentum on the log weights. Its step count is fixed, so that no row's
    result depends on the rows that came with it. A row of zeros gets uniform weights.
    """
    components = components.astype(np.float32) + _FLOOR
    momentum = np.float32(max(0.0, 1 - 8 / iterations))
    weights = np.empty((rows.shape[0], len(components)), np.float32)
    for part in blocks(rows.shape[0], max(1, _CELLS_AT_ONCE // rows.shape[1])):
        block = dense(rows[part])
        # Words by rows, so that the reductions over K run along contiguous memory.
        block = np.ascontiguousarray(normalise_rows(block).T) * block.any(axis=1)
        current = previous = np.full((len(components), block.shape[1]), 1, np.float32)
        ratios = np.empty_like(block)
        for _ in range(iterations):
            ahead = current * (current / previous) ** momentum
            np.divide(block, np.matmul(components.T, ahead, out=ratios), out=ratios)
            previous, current = current, ahead * (components @ ratios) + _FLOOR
        weights[part] = (current / current.sum(axis=0)).T
    return weights
