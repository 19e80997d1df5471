"""Node classification with one probe for every model: logistic regression, by default at C=1."""

import numpy as np
import pandas as pd

from stone.evaluate.measures import auc, average_precision, macro_f1, mean_f1
from stone.evaluate.probe import Probe, fit_probe, principal_rotation
from stone.linalg.axes import sample_rows
from stone.runtime.parallel import map_ahead
from stone.runtime.progress import tracked
from stone.runtime.threads import one_blas_thread

Scores = dict[str, float]
Split = tuple[np.ndarray, np.ndarray]  # training rows, test rows
MOST_CLASSES = 1000
SMALL = 2000  # labelled nodes; with fewer, scores are noisy and get twice the splits
_MOST_WORK = 40_000_000  # splits × nodes × classes; past it, fewer large splits are exact enough
_CHOICES_OF_C = sorted(10 ** np.arange(-3, 3.5, 0.5), key=lambda C: abs(np.log(C)))  # 1 wins ties


def labelled_nodes(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(labels.reshape(len(labels), -1)[:, 0] >= 0)


def why_no_probe(labels: np.ndarray) -> str | None:
    """The reason, if nothing can be learned from these labels."""
    nodes = labelled_nodes(labels)
    classes = len(np.unique(labels[nodes]))
    if len(nodes) >= 4 and 2 <= classes <= MOST_CLASSES:
        return None
    return (
        f"Classification needs at least 4 labelled nodes in 2 to {MOST_CLASSES:,} classes; "
        f"this graph has {len(nodes):,} in {classes:,}."
    )


def random_splits(labels: np.ndarray, share: float, seed: int) -> list[Split]:
    """Splits that train on ``share`` of the labelled nodes: ten, unless they are few or many."""
    nodes, rng = sample_rows(labelled_nodes(labels), seed), np.random.default_rng(seed)
    cut = min(max(round(share * len(nodes)), 1), len(nodes) - 1)
    classes = labels.shape[1] if labels.ndim == 2 else len(np.unique(labels[nodes]))
    count = np.clip(_MOST_WORK // (len(nodes) * classes), 1, 20 if len(nodes) < SMALL else 10)
    return [(order[:cut], order[cut:]) for order in (rng.permutation(nodes) for _ in range(count))]


def classify(
    embeddings: np.ndarray, labels: np.ndarray, splits: list[Split], threads: int, C: float = 1.0
) -> Scores:
    """Mean scores in percent, with their spread over the splits. Multi-label is one-vs-rest."""
    runs = _runs(embeddings, labels, [(split, C) for split in splits], threads)
    scores = runs.mean().to_dict()  # it skips the AUC of a split that tests one class
    return scores | runs.std(ddof=0).add_suffix("_std").to_dict() if len(runs) > 1 else scores


def best_C(embeddings: np.ndarray, labels: np.ndarray, split: Split, threads: int) -> float:
    """The probe's C that does best on the second half of ``split``, the validation nodes."""
    runs = _runs(embeddings, labels, [(split, C) for C in _CHOICES_OF_C], threads)
    return float(_CHOICES_OF_C[runs["micro_f1"].argmax()])


def _runs(
    embeddings: np.ndarray, labels: np.ndarray, trials: list[tuple[Split, float]], threads: int
) -> pd.DataFrame:
    """The scores of a probe for each split and C."""
    is_used = np.zeros(len(labels), bool)
    for (train, test), _ in trials:
        is_used[train] = is_used[test] = True
    nodes, places = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    is_binary = labels.ndim == 1 and len(np.unique(labels[nodes])) == 2

    def score(trial: tuple[Split, float]) -> Scores:
        (train, test), C = trial
        probe = fit_probe(rows[places[train]], labels[train], C, max(1, threads // len(trials)))
        unknown = rows[places[test]]
        if labels.ndim == 2:
            return multi_label_scores(labels[test], probe.chances(unknown))
        return _single_label_scores(labels[test], probe, unknown, is_binary)

    with one_blas_thread():
        rows = principal_rotation(embeddings)(embeddings[nodes])
        return pd.DataFrame(list(tracked(map_ahead(score, trials, threads), "scores", len(trials))))


def _single_label_scores(
    truth: np.ndarray, probe: Probe, rows: np.ndarray, is_binary: bool
) -> Scores:
    predicted = probe.predict(rows)
    scores = {"micro_f1": np.mean(truth == predicted)}  # with one class a node, it is the accuracy
    scores["macro_f1"] = macro_f1(truth, predicted)
    if is_binary and np.ptp(truth) > 0:
        scores["auc"] = auc(truth == truth.max(), probe.logits(rows)[:, -1])
    return {name: 100 * float(score) for name, score in scores.items()}


def multi_label_scores(truth: np.ndarray, chances: np.ndarray) -> Scores:
    predicted, occurs = chances > 0.5, truth.any(axis=0)
    hits, both = (predicted * truth).sum(axis=0), predicted.sum(axis=0) + truth.sum(axis=0)
    precisions = [*map(average_precision, truth.T[occurs], chances.T[occurs])]
    return {
        "micro_f1": float(200 * hits.sum() / max(both.sum(), 1)),
        "macro_f1": 100 * mean_f1(hits, both),
        "mean_average_precision": 100 * float(np.mean(precisions or [0])),
    }
