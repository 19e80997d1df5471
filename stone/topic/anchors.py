"""Choose one word to stand for each topic, and how many topics the words support."""

import warnings

import numpy as np

from stone.topic.mixture import normalise_rows

AUTO_EXPLAINED = 0.7
AUTO_MOST = 12


def common_words(frequencies: np.ndarray, at_least: int) -> np.ndarray:
    """The words that may be anchors: those at a tenth of the mean frequency or more.

    The co-occurrences of a rarer word are mostly noise, which makes it look like a pure topic.
    """
    enough = np.count_nonzero(frequencies >= 0.1 * frequencies.mean())
    return np.argsort(-frequencies, kind="stable")[: max(enough, at_least)]


def distinct_best(scores: np.ndarray) -> np.ndarray:
    """A different column for each row of ``scores``, with the largest total."""
    if len(set(best := scores.argmax(axis=1))) == len(scores):
        return best
    from scipy.optimize import linear_sum_assignment  # slow to import

    return linear_sum_assignment(scores, maximize=True)[1]


def nmf_anchors(profiles: np.ndarray, words: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Eq. 1: factorise the rows of ``words`` as ``H Z``; take each Z row's heaviest word."""
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        # Only the order of each factor's weights is used, and it settles long before they do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        _, factors, _ = non_negative_factorization(
            profiles[words], n_components=count, init="nndsvda", random_state=seed
        )
    return words[distinct_best(normalise_rows(factors)[:, words])]


def hull_anchors(profiles: np.ndarray, words: np.ndarray, count: int) -> np.ndarray:
    """The corners of the words' convex hull, found greedily (Arora et al. 2013).

    Distances are Hellinger's, so that frequent words do not decide them alone.
    """
    points = np.sqrt(profiles[words])
    points -= points.mean(axis=0)
    chosen: list[int] = []
    for _ in range(count):
        distances = np.einsum("ij,ij->i", points, points)
        distances[chosen] = -1
        chosen.append(int(distances.argmax()))
        corner = points[chosen[-1]].copy()
        if len(chosen) == 1:
            points -= corner
        else:
            points -= np.outer(points @ corner, corner / max(corner @ corner, 1e-30))
    return words[chosen]


def topic_count(cooccurrence: np.ndarray, wanted: int | str, noise: float) -> int:
    """How many topics to fit: at most one more than the ways in which nodes really differ.

    Those ways are the axes of a correspondence analysis whose variance exceeds ``noise``. For
    "auto", only the leading axes count, enough to explain ``AUTO_EXPLAINED`` of that variance.
    """
    scale = 1 / np.sqrt(cooccurrence.sum(axis=1))
    variances = np.linalg.eigvalsh(cooccurrence * np.outer(scale, scale))[-2::-1]
    variances = variances[variances > noise]
    if isinstance(wanted, str):
        before = np.cumsum(variances) - variances
        return min(1 + int(np.sum(before < AUTO_EXPLAINED * variances.sum())), AUTO_MOST)
    return min(1 + len(variances), wanted)
