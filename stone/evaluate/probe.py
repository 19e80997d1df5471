"""The probe: scikit-learn's ``LogisticRegression`` model, solved for all labels at once.

It has the same loss, and so the same optimum. scikit-learn fits each of many labels apart, and
crawls when there are many classes; here an estimate of the curvature saves most of the steps.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from stone.linalg.axes import covariance_of
from stone.linalg.rows import blocks

_CELLS_AT_ONCE = 2**17  # rows × classes that stay in the cache
_WIDEST_ROTATION = 1024  # dimensions; past this, finding the axes costs more than it saves
_TOLERANCE = 1e-5  # the squared gradient per label, where curvature is about 1, at which to stop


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
        return expit(logits) if self.classes is None else softmax(logits, axis=1)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The likeliest class of each row."""
        assert self.classes is not None
        parts = _row_blocks(len(rows), len(self.classes))
        return self.classes[np.concatenate([self.logits(rows[p]).argmax(axis=1) for p in parts])]


def principal_rotation(rows: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A centring and rotation that change no prediction, but let ``fit_probe`` take few steps."""
    sample = rows[:: 1 + len(rows) // 5000]
    mean = sample.mean(axis=0, dtype=np.float64)
    if rows.shape[1] > _WIDEST_ROTATION:
        return lambda values: (values - mean).astype(np.float32)
    axes = np.linalg.eigh(covariance_of(sample).astype(np.float64))[1].astype(np.float32)
    return lambda values: (values - mean).astype(np.float32) @ axes


def fit_probe(rows: np.ndarray, labels: np.ndarray, C: float = 1.0) -> Probe:
    """Fit class codes of shape (n,), or labels of 0 and 1 of shape (n, L), each on its own."""
    classes, targets = (
        (None, labels) if labels.ndim == 2 else np.unique(labels, return_inverse=True)
    )
    if classes is not None and len(classes) != 2:
        loss, shares = _softmax_loss, np.bincount(targets) / len(rows)
        start, curvature = np.log(shares), shares
    else:
        targets = targets.reshape(len(rows), -1).astype(np.float32)
        loss, shares = _sigmoid_loss, targets.mean(axis=0, dtype=np.float64).clip(1e-6, 1 - 1e-6)
        start, curvature = np.log(shares / (1 - shares)), shares * (1 - shares)

    # The unknowns are measured from the model that knows only the shares, in units in which the
    # loss has curvature 1 there. The last row holds the intercepts.
    rows = np.column_stack([rows, np.ones(len(rows), np.float32)])
    penalty = np.r_[np.full(rows.shape[1] - 1, 1 / C), 0][:, None]
    units = (np.outer(np.einsum("ij,ij->j", rows, rows), curvature) + penalty) ** -0.5
    parts = _row_blocks(len(rows), len(shares))

    def weights_at(point: np.ndarray) -> np.ndarray:
        weights = point.reshape(units.shape) * units
        weights[-1] += start
        return weights

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_at(point)
        gradient, narrow = penalty * weights, weights.astype(np.float32)
        total, fit = float(np.vdot(gradient, weights)) / 2, np.zeros_like(narrow)
        for part in parts:
            logits = rows[part] @ narrow
            total += loss(logits, targets[part])
            fit += rows[part].T @ logits
        gradient = ((gradient + fit) * units).ravel()
        # L-BFGS-B tests only the largest entry, which would stop too soon among many classes.
        return total, gradient * (gradient @ gradient > _TOLERANCE * targets.size)

    options = {"maxiter": 1000, "gtol": 0, "ftol": 0}
    best = minimize(objective, np.zeros(units.size), jac=True, method="L-BFGS-B", options=options)
    weights = weights_at(best.x).astype(np.float32)
    return Probe(weights[:-1], weights[-1], classes)


def _softmax_loss(logits: np.ndarray, truth: np.ndarray) -> float:
    """The summed loss. ``logits`` is overwritten with the loss's gradient."""
    true = np.arange(len(logits)), truth
    logits -= logits.max(axis=1, keepdims=True)
    hits = logits[true]
    sums = np.exp(logits, out=logits) @ np.ones(logits.shape[1], np.float32)
    logits *= (1 / sums)[:, None]
    logits[true] -= 1
    return float((np.log(sums) - hits).sum(dtype=np.float64))


def _sigmoid_loss(logits: np.ndarray, truth: np.ndarray) -> float:
    """The summed loss. ``logits`` is overwritten with the loss's gradient."""
    signs = 1 - 2 * truth
    logits *= signs  # now the log odds of the wrong answer
    excess = logits[logits > 80].sum(dtype=np.float64) - 80 * np.count_nonzero(logits > 80)
    odds = np.exp(logits.clip(-80, 80, out=logits), out=logits)  # float32 holds no more
    sums = odds + 1
    logits *= signs / sums
    return float(np.log(sums, out=sums).sum(dtype=np.float64) + excess)


def _row_blocks(count: int, outputs: int) -> list[slice]:
    return blocks(count, max(64, _CELLS_AT_ONCE // outputs))
