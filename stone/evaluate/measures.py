"""scikit-learn's measures, as shares. Its own take longer to import and to run than the probe."""

import numpy as np


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Over the class codes that occur in either array."""
    both = np.bincount(np.concatenate([truth, predicted]))
    return mean_f1(np.bincount(truth[truth == predicted], minlength=len(both)), both)


def mean_f1(hits: np.ndarray, both: np.ndarray) -> float:
    """``both`` is how often each label is true plus how often it is predicted."""
    seen = both > 0
    return float(2 * (hits[seen] / both[seen]).sum() / max(seen.sum(), 1))


def auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive outscores a negative. A tie counts half."""
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    beaten = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def average_precision(truth: np.ndarray, chances: np.ndarray) -> float:
    everyone, positives = np.sort(chances), np.sort(chances[truth > 0])
    hits, retrieved = (len(part) - part.searchsorted(positives) for part in (positives, everyone))
    return float(np.mean(hits / retrieved))
