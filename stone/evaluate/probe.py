"""The probe: scikit-learn's ``LogisticRegression`` model, solved for all labels at once.

It has the same loss, and so the same optimum. scikit-learn fits each of many labels apart, and
crawls when there are many classes; here an estimate of the curvature saves most of the steps.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stone.evaluate.descent import Solve, minimise
from stone.linalg.axes import covariance_of
from stone.linalg.rows import blocks
from stone.runtime.parallel import map_ahead

_CELLS_AT_ONCE = 2**18  # rows × classes that stay in the cache
_WIDEST_ROTATION = 1024  # dimensions; past this, finding the axes costs more than it saves
_SHARDS = 16  # of the rows; a fixed number, so that sums do not depend on the threads
_TOLERANCE = 1e-5  # the squared gradient per label, where curvature is about 1, at which to stop
_CLASSES_A_LABEL = 20  # the choice among many classes counts as several labels


@dataclass(frozen=True, eq=False)
class Probe:
    weights: np.ndarray  # (dimensions, outputs)
    intercepts: np.ndarray  # (outputs,)
    classes: np.ndarray | None  # the ones seen in training; None for several 0/1 labels

    def logits(self, rows: np.ndarray) -> np.ndarray:
        """One column for each class or label."""
        logits = rows @ self.weights
        logits += self.intercepts
        if self.classes is not None and len(self.classes) == 2:  # one output serves both
            return np.column_stack([np.zeros_like(logits), logits])
        return logits

    def chances(self, rows: np.ndarray) -> np.ndarray:
        logits = self.logits(rows)
        if self.classes is None:
            return 1 / (1 + np.exp(-logits.clip(min=-80)))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The likeliest class of each row."""
        assert self.classes is not None
        parts = _row_blocks(len(rows), self.weights.shape)
        return self.classes[np.concatenate([self.logits(rows[p]).argmax(axis=1) for p in parts])]


def principal_rotation(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A centring and rotation that change no prediction, but let ``fit_probe`` take few steps."""
    sample = rows[:: 1 + len(rows) // 5000]
    mean = sample.mean(axis=0, dtype=np.float64)
    if rows.shape[1] > _WIDEST_ROTATION:
        return lambda values: (values - mean).astype(np.float32)
    axes = np.linalg.eigh(covariance_of(sample).astype(np.float64))[1].astype(np.float32)
    return lambda values: (values - mean).astype(np.float32) @ axes


def fit_probe(rows: np.ndarray, labels: np.ndarray, C: float = 1.0, threads: int = 1) -> Probe:
    """Fit class codes of shape (n,), or labels of 0 and 1 of shape (n, L), each on its own."""
    classes, targets = (
        (None, labels) if labels.ndim == 2 else np.unique(labels, return_inverse=True)
    )
    if classes is not None and len(classes) != 2:
        loss, shares = _softmax_loss, np.bincount(targets) / len(rows)
        start, curvature = np.log(shares), shares
        size = len(rows) * max(1, len(classes) // _CLASSES_A_LABEL)
    else:
        targets = targets.reshape(len(rows), -1).astype(np.float32)
        loss, shares = _sigmoid_loss, targets.mean(axis=0, dtype=np.float64).clip(1e-6, 1 - 1e-6)
        start, curvature = np.log(shares / (1 - shares)), shares * (1 - shares)
        size = targets.size

    # It starts from the model that knows only the shares. The last row holds the intercepts.
    weights = np.zeros((rows.shape[1] + 1, len(start)), np.float32)
    weights[-1] = start
    tolerance = _TOLERANCE * size * min(1, size / 1000)  # among few nodes, each one shows
    weights = minimise(_Likelihood(rows, targets, loss, curvature, C, threads), weights, tolerance)
    return Probe(weights[:-1], weights[-1], classes)


class _Likelihood:
    """The penalised loss. Each output's curvature is taken to be diagonal about its own centre."""

    def __init__(
        self,
        rows: np.ndarray,
        targets: np.ndarray,
        loss: Callable,
        curvature: np.ndarray,
        C: float,
        threads: int,
    ) -> None:
        self._rows = np.column_stack([rows, np.ones(len(rows), np.float32)])
        self._targets, self._loss, self._penalty = targets, loss, 1 / C
        self._squares = np.einsum("ij,ij->j", rows, rows) / len(rows)
        parts = _row_blocks(len(rows), (rows.shape[1], len(curvature)))
        self._shards = [parts[s] for s in blocks(len(parts), max(4, -(-len(parts) // _SHARDS)))]
        self._threads = threads
        self._totals = (curvature * len(rows)).astype(np.float32)
        self._least = 1e-3 * self._totals
        self._centres = np.zeros((rows.shape[1], 1), np.float32)
        self._spreads = np.outer(self._squares, self._totals) + self._penalty

    def evaluate(self, point: np.ndarray, refresh: bool) -> tuple[float, np.ndarray]:
        def add_up(parts: list[slice]) -> tuple[float, np.ndarray]:
            total, sums = 0.0, np.zeros((1 + 2 * refresh, *point.shape), np.float32)
            for part in parts:
                rows = self._rows[part]
                logits = rows @ point
                loss, bends = self._loss(logits, self._targets[part], refresh)
                total += loss
                sums[0] += rows.T @ logits
                if refresh:
                    sums[1] += rows.T @ bends
                    sums[2] += np.square(rows).T @ bends
            return total, sums

        totals, parts = zip(*map_ahead(add_up, self._shards, self._threads), strict=True)
        total, sums = sum(totals), sum(parts[1:], parts[0])
        if refresh:
            self._totals = sums[1, -1] + self._least
            self._centres = sums[1, :-1] / self._totals
            spreads = sums[2, :-1] - self._centres * sums[1, :-1]
            self._spreads = np.maximum(spreads, 1e-3 * sums[2, :-1]) + self._penalty
        gradient, weights = sums[0], point[:-1]
        gradient[:-1] += self._penalty * weights
        return total + self._penalty * np.square(weights).sum(dtype=np.float64) / 2, gradient

    def solver(self, gradient: np.ndarray) -> Solve:
        centres, spreads, totals = self._centres, self._spreads, self._totals

        def solve(slopes: np.ndarray) -> np.ndarray:
            weights = (slopes[:-1] - centres * slopes[-1]) / spreads
            return np.vstack([weights, slopes[-1] / totals - (centres * weights).sum(axis=0)])

        # Curvature says little beyond a change of about 1 in an output's logits.
        moves = np.square(solve(gradient))
        damping = 1 / np.sqrt(np.maximum(1, self._squares @ moves[:-1] + moves[-1]))
        return lambda slopes: solve(slopes) * damping


Losses = tuple[float, np.ndarray | None]  # the sum and, if asked for, the logits' curvatures


def _softmax_loss(logits: np.ndarray, truth: np.ndarray, bends: bool) -> Losses:
    """``logits`` is overwritten with the loss's gradient."""
    true = np.arange(len(logits)), truth
    logits -= _row_maxima(logits)[:, None]
    hits = logits[true]
    sums = np.exp(logits, out=logits) @ np.ones(logits.shape[1], np.float32)
    logits *= (1 / sums)[:, None]
    curvatures = logits * (1 - 0.9 * logits) if bends else None  # certainty may yet be lost
    logits[true] -= 1
    return float((np.log(sums) - hits).sum(dtype=np.float64)), curvatures


def _sigmoid_loss(logits: np.ndarray, truth: np.ndarray, bends: bool) -> Losses:
    """``logits`` is overwritten with the loss's gradient."""
    signs = 1 - 2 * truth
    logits *= signs  # now the log odds of the wrong answer
    excess = (logits[logits > 80] - 80).sum(dtype=np.float64)
    odds = np.exp(logits.clip(-80, 80, out=logits), out=logits)  # float32 holds no more
    sums = odds + 1
    odds /= sums
    curvatures = odds / sums if bends else None
    logits *= signs
    return float(np.log(sums, out=sums).sum(dtype=np.float64) + excess), curvatures


def _row_maxima(matrix: np.ndarray) -> np.ndarray:
    """numpy is slow along short rows."""
    return matrix.max(axis=1) if matrix.shape[1] > 64 else matrix.T.copy().max(axis=0)


def _row_blocks(count: int, shape: tuple[int, ...]) -> list[slice]:
    """For weights of this shape."""
    return blocks(count, max(64, _CELLS_AT_ONCE // max(shape)))
