"""Reduce features to the directions that survive averaging over the graph."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import scipy.sparse as sp

from stone.features.shares import Shares
from stone.features.smoothing import smoothed
from stone.graph import Graph
from stone.graph.release import release_memory
from stone.linalg.axes import principal_axes, unit_rows, with_width
from stone.linalg.products import multiply
from stone.linalg.rows import Matrix, blocks, dense
from stone.runtime.parallel import map_ahead
from stone.runtime.progress import tracked

_WIDEST_COVARIANCE = 1024  # columns; past this a randomised SVD is the faster
_ROWS_AT_ONCE = 2**12
_WIDEST_HELD = 256  # dense columns; a wider table's reduction takes less memory than it does
_MOST_ENTRIES_SQUARED = 40  # a row; up to here a sparse matrix times itself is quick
_WHITENING = 0.65  # 0 leaves the axes' variances alone, and 1 makes them equal

T = TypeVar("T")


def for_blocks(work: Callable[[slice], T], count: int, threads: int, name: str) -> list[T]:
    """The results for blocks of ``count`` rows. The blocks do not depend on the threads."""
    parts = blocks(count, _ROWS_AT_ONCE)
    return list(tracked(map_ahead(work, parts, threads), name, len(parts)))


class Scaled:
    """Scaled features, in blocks of rows. A wide dense table's are made again for each use."""

    def __init__(self, features: Matrix, scale: Callable[[Matrix], Matrix], threads: int) -> None:
        self._count, self._threads = features.shape[0], threads
        self._block = lambda rows: scale(features[rows])
        self._is_held = sp.issparse(features) or features.shape[1] <= _WIDEST_HELD
        if self._is_held:
            held = for_blocks(self._block, self._count, threads, "scaling features")
            self._block = lambda rows: held[rows.start // _ROWS_AT_ONCE]

    def release(self) -> None:
        """Free the scaled features, once they have been reduced for the last time."""
        del self._block
        release_memory()

    def _project(self, axes: np.ndarray, offset: np.ndarray) -> np.ndarray:
        axes = np.ascontiguousarray(axes)
        offsets = np.tile(offset, (_ROWS_AT_ONCE, 1))  # numpy broadcasts slowly over short rows
        result = np.empty((self._count, axes.shape[1]), np.float32)

        def fill(rows: slice) -> None:
            part = self._block(rows)
            product = multiply(part, axes, 1) if sp.issparse(part) else part @ axes
            np.subtract(product, offsets[: len(product)], out=result[rows])

        for_blocks(fill, self._count, self._threads, "reducing features")
        return result

    def reduced(self, axes: np.ndarray, offset: np.ndarray) -> Callable[[slice], np.ndarray]:
        """Gives columns of ``scaled @ axes − offset`` on request, so all need not be held."""
        if self._is_held:
            return lambda columns: self._project(axes[:, columns], offset[columns])
        whole = self._project(axes, offset)
        return lambda columns: whole[:, columns]


def feature_axes(
    sample: Matrix, count: int, seed: int, threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leading principal axes of scaled features, their mean's projection, and the spreads."""
    mean = np.asarray(sample.mean(axis=0, dtype=np.float64), np.float32)
    rows, width = sample.shape
    if width <= max(_WIDEST_COVARIANCE, min(count, rows)):
        axes, deviations = principal_axes(_covariance(sample, mean, threads), count)
        return axes, mean @ axes, deviations
    from sklearn.utils.extmath import randomized_svd

    root = _square_root(sample)
    span = randomized_svd(root, min(count, rows, width), n_iter=3, random_state=seed)[2].T
    within = multiply(sample, span, threads) if sp.issparse(sample) else sample @ span
    turn, deviations = principal_axes(_covariance(within, mean @ span, threads), count)
    return span @ turn, mean @ span @ turn, deviations


def _covariance(matrix: Matrix, mean: np.ndarray, threads: int) -> np.ndarray:
    def squares(rows: slice) -> np.ndarray:
        centred = dense(matrix[rows]) - mean
        return centred.T @ centred

    return sum(for_blocks(squares, matrix.shape[0], threads, "covariance")) / matrix.shape[0]


def _square_root(sample: Matrix) -> Matrix:
    """A matrix with the same singular values and right vectors: a small one, if that is quick."""
    rows, width = sample.shape
    if not sp.issparse(sample) or rows < 8 * width or sample.size > _MOST_ENTRIES_SQUARED * rows:
        return sample
    exact = sp.csr_array(sample, dtype=np.float64)
    squares = (exact.T @ exact).toarray()
    squares[np.diag_indices(width)] += 1e-12 * squares.trace() + 1e-30
    return np.linalg.cholesky(squares).T.astype(np.float32)


def damping(graph: Graph, power: float) -> np.ndarray:
    """A factor for each node that keeps hubs from dominating averages."""
    return 1 / (graph.degrees[:, None] + 1).astype(np.float32) ** np.float32(power)


def smoothed_axes(
    reduced: Callable[[slice], np.ndarray],
    rank: int,
    graph: Graph,
    sample: np.ndarray,
    width: int,
    shares: Shares,
    tightness: float,
    threads: int,
) -> np.ndarray:
    """The principal axes of ``reduced`` after two steps of smoothing.

    They are partly whitened, which spreads unrelated nodes apart.
    """
    factors = damping(graph, shares.damping)
    damped = (lambda slab: reduced(slab) * factors) if shares.damping else reduced
    rows = unit_rows(smoothed(damped, rank, graph, 2, sample, threads))
    axes, deviations = principal_axes(
        _covariance(rows, rows.mean(axis=0, dtype="f8").astype("f4"), threads), width
    )
    whitening = (deviations / deviations.max(initial=1e-9)) ** (_WHITENING * tightness)
    return with_width(axes / whitening, width)
