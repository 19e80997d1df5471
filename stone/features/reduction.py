"""Reduce features to the directions that survive averaging over the graph."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import randomized_svd

from stone.features.evidence import smoothed
from stone.features.shares import Shares
from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes, unit_rows, with_width
from stone.linalg.products import NeighbourMean, multiply
from stone.linalg.rows import Matrix, blocks, dense

_WIDEST_COVARIANCE = 1024  # columns; past this a randomised SVD is the faster
_ROWS_AT_ONCE = 2**15
_WHITENING = 0.65  # 0 leaves the axes' variances alone, and 1 makes them equal


def reduce_rows(
    features: Matrix, scale: Callable, axes: np.ndarray, offset: np.ndarray, threads: int
) -> np.ndarray:
    """``scale(features) @ axes − offset``, without holding all the scaled features."""
    result = np.empty((features.shape[0], axes.shape[1]), np.float32)
    for rows in blocks(features.shape[0], _ROWS_AT_ONCE):
        part = scale(features[rows])
        result[rows] = multiply(part, axes, threads) if sp.issparse(part) else part @ axes
    result -= offset
    return result


def feature_axes(sample: Matrix, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading principal axes of scaled features, and the projection of their mean."""
    if sample.shape[1] <= _WIDEST_COVARIANCE:
        axes, _ = principal_axes(covariance_of(dense(sample)), count)
    else:
        span = randomized_svd(sample, min(count, *sample.shape), n_iter=3, random_state=seed)[2].T
        axes = span @ principal_axes(covariance_of(sample @ span), count)[0]
    mean = np.asarray(sample.mean(axis=0, dtype=np.float64), np.float32)
    return axes, mean @ axes


def damping(graph: Graph, power: float) -> np.ndarray:
    """A factor for each node that keeps hubs from dominating averages."""
    return 1 / (graph.degrees[:, None] + 1).astype(np.float32) ** np.float32(power)


def smoothed_axes(
    reduced: np.ndarray,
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
    mean, factors = NeighbourMean(graph, threads), damping(graph, shares.damping)
    rows = unit_rows(smoothed(reduced, mean, 2, sample, factors))
    axes, deviations = principal_axes(covariance_of(rows), width)
    whitening = (deviations / deviations.max(initial=1e-9)) ** (_WHITENING * tightness)
    return with_width(axes / whitening, width)
