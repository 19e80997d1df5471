"""Node classification with one probe for every model: logistic regression at C=1."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from stone.linalg.axes import sample_rows
from stone.runtime.parallel import map_ahead

Scores = dict[str, float]
Split = tuple[np.ndarray, np.ndarray]  # training rows, test rows
SMALL = 2000  # labelled nodes; with fewer, scores are noisy and get twice the splits
_NEWTON_UP_TO = 300  # coefficients; both solvers reach the same optimum, and this picks the faster


def labelled_nodes(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(labels.reshape(len(labels), -1)[:, 0] >= 0)


def random_splits(labels: np.ndarray, share: float, seed: int) -> list[Split]:
    """Ten splits (twenty for a small graph) that train on ``share`` of the labelled nodes."""
    nodes, rng = sample_rows(labelled_nodes(labels), seed), np.random.default_rng(seed)
    cut = min(max(round(share * len(nodes)), 1), len(nodes) - 1)
    orders = [rng.permutation(nodes) for _ in range(20 if len(nodes) < SMALL else 10)]
    return [(order[:cut], order[cut:]) for order in orders]


def classify(
    embeddings: np.ndarray, labels: np.ndarray, splits: list[Split], threads: int
) -> Scores:
    """Mean scores in percent, with their spread over the splits. Multi-label is one-vs-rest."""
    # Splits share most of their optimum, so each fit starts from the first one's. The problem is
    # strictly convex: the start changes only the time taken.
    columns = labels.reshape(len(labels), -1).T
    starts: list[LogisticRegression | None] = [None] * len(columns)
    is_binary = len(np.unique(labels[labels >= 0])) == 2

    def score(split: Split) -> Scores:
        train, test = split
        known, unknown = embeddings[train], embeddings[test]
        outcomes = []
        for number, column in enumerate(columns):
            probe = _fit_probe(known, column[train], starts[number])
            if split is splits[0]:
                starts[number] = probe
            if probe is None:
                outcomes.append(np.full(len(test), column[train[0]]))
            elif labels.ndim == 1:
                outcomes.append(probe.predict(unknown))
            else:  # predict_proba, without the checks that take longer than the product
                outcomes.append(expit(unknown @ probe.coef_[0] + probe.intercept_[0]))
        if labels.ndim == 1:
            scores = _single_label_scores(labels[test], outcomes[0])
            if is_binary and np.ptp(labels[test]) > 0:
                ranking = probe.decision_function(unknown) if probe else np.zeros(len(test))
                scores["auc"] = 100 * float(roc_auc_score(labels[test], ranking))
            return scores
        return multi_label_scores(labels[test], np.column_stack(outcomes))

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        runs = [score(splits[0]), *map_ahead(score, splits[1:], threads)]
    table = pd.DataFrame(runs)  # a split that tests one class has no AUC
    scores = {str(name): float(mean) for name, mean in table.mean().items()}
    if len(runs) > 1:
        scores |= {f"{name}_std": float(spread) for name, spread in table.std(ddof=0).items()}
    return scores


def multi_label_scores(truth: np.ndarray, chances: np.ndarray) -> Scores:
    predicted, occurs = chances > 0.5, truth.any(axis=0)
    scores = _f1_scores((predicted * truth).sum(axis=0), predicted.sum(axis=0) + truth.sum(axis=0))
    precisions = [*map(_average_precision, truth.T[occurs], chances.T[occurs])]
    return scores | {"mean_average_precision": 100 * float(np.mean(precisions or [0]))}


def _average_precision(truth: np.ndarray, chances: np.ndarray) -> float:
    """scikit-learn's measure, whose own function spends most of its time on checking inputs."""
    everyone, positives = np.sort(chances), np.sort(chances[truth > 0])
    hits, retrieved = (len(part) - part.searchsorted(positives) for part in (positives, everyone))
    return float(np.mean(hits / retrieved))


def _single_label_scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    both = np.bincount(np.concatenate([truth, predicted]))
    return _f1_scores(np.bincount(truth[truth == predicted], minlength=len(both)), both)


def _f1_scores(hits: np.ndarray, true_and_predicted: np.ndarray) -> Scores:
    seen = true_and_predicted > 0
    return {
        "micro_f1": float(200 * hits.sum() / max(true_and_predicted.sum(), 1)),
        "macro_f1": float(200 * (hits[seen] / true_and_predicted[seen]).sum() / max(seen.sum(), 1)),
    }


def _fit_probe(
    rows: np.ndarray, labels: np.ndarray, start: LogisticRegression | None
) -> LogisticRegression | None:
    """The fitted probe, or None when the training rows hold a single class."""
    classes = np.unique(labels)
    if len(classes) < 2:
        return None
    size = rows.shape[1] * (len(classes) if len(classes) > 2 else 1)
    solver = "newton-cholesky" if size <= _NEWTON_UP_TO else "lbfgs"
    probe = LogisticRegression(solver=solver, max_iter=1000, warm_start=True)  # C=1 by default
    if start is not None and np.array_equal(start.classes_, classes):
        probe.coef_, probe.intercept_ = start.coef_.copy(), start.intercept_.copy()
    with config_context(skip_parameter_validation=True):
        return probe.fit(rows, labels)
