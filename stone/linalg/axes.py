"""Linear maps learned from samples of rows."""

import numpy as np

SAMPLE_SIZE = 30_000  # rows enough to estimate the means and covariances used here


def sample_rows(candidates: np.ndarray, seed: int) -> np.ndarray:
    """All the candidates, or a sorted random sample when there are many."""
    if len(candidates) <= SAMPLE_SIZE:
        return candidates
    return np.sort(np.random.default_rng(seed).choice(candidates, SAMPLE_SIZE, replace=False))


def principal_axes(covariance: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to ``count`` axes as columns, and their standard deviations, largest first.

    Axes without variance are left out. Each one's largest entry is positive, so that the result
    does not depend on the solver's choice of sign.
    """
    variances, axes = np.linalg.eigh(covariance.astype(np.float64))
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    real = variances > max(1e-10, 1e-6 * variances.max(initial=0))
    variances, axes = variances[real], axes[:, real]
    if axes.size:
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return axes.astype(np.float32, "C"), np.sqrt(variances).astype(np.float32)


def covariance_of(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0, dtype=np.float64).astype(np.float32)
    return centred.T @ centred / len(rows)


def with_width(matrix: np.ndarray, width: int) -> np.ndarray:
    """The first ``width`` columns, with columns of zeros added if there are too few."""
    return np.pad(matrix[:, :width], [(0, 0), (0, max(0, width - matrix.shape[1]))])


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Scale each row to length one, in place. A row that is zero, up to rounding, becomes zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    matrix *= np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-6)[:, None]
    return matrix
