"""Fit topics to the word counts of nodes, and infer each node's topics."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from stone.linalg.rows import Matrix, dense
from stone.runtime import distributed
from stone.topic.anchors import common_words, distinct_best, hull_anchors, nmf_anchors, topic_count
from stone.topic.cooccurrence import cooccurrence
from stone.topic.mixture import fit_mixtures, normalise_rows

_RECOVERY_STEPS, _START_STEPS = 100, 30
_FLOOR = np.float32(1e-9)


@dataclass(frozen=True, eq=False)
class Topics:
    topic_words: np.ndarray  # (K, V), rows on the simplex: the paper's U
    anchors: np.ndarray  # (K,) distinct word numbers
    frequencies: np.ndarray  # (V,) each word's share of all words

    def infer(self, counts: np.ndarray, method: str = "em") -> np.ndarray:
        return infer_topics(counts, self.topic_words, method)


def fit_topics(
    counts: Matrix,
    K: int | str,
    *,
    form: str = "pairs",
    anchors: str = "nmf",
    refine_steps: int = 0,
    noise: float = 0.0,
    seed: int = 0,
) -> Topics:
    """Graph Anchor LDA on a (nodes, V) count matrix in which every word occurs.

    There are fewer than ``K`` topics if there are fewer words or, for the "frequencies" form,
    fewer differences between nodes than that above ``noise``. With ``anchors="none"`` this is
    ordinary LDA. Under torchrun, ``counts`` holds this rank's nodes.
    """
    together = distributed.total(cooccurrence(counts, form)) + 1e-30
    frequencies = together.sum(axis=1) / together.sum()
    tests_noise = form == "frequencies" and anchors != "none"
    K = min(topic_count(together, K, noise) if tests_noise else int(K), len(frequencies))
    candidates = common_words(frequencies, K)
    if tests_noise and topic_count(together[np.ix_(candidates, candidates)], K, noise) < K:
        # Some kind of node shows only in rare words, as a lone hub does. Anchors among the common
        # ones would split the other nodes by noise.
        candidates = np.arange(len(frequencies))

    if anchors == "none":
        everyone = sp.vstack(distributed.collect(sp.csr_array(counts, dtype=np.float64)))
        topic_words = _variational_lda(everyone, K, seed)
    else:
        topic_words, chosen = _from_anchors(together, candidates, K, anchors, seed)
    if refine_steps:
        topic_words = _refine(counts, 0.95 * topic_words + 0.05 * frequencies, refine_steps)
    if refine_steps or anchors == "none":
        # The topics have moved, so name each by the word that is now most its own.
        purity = topic_words / (topic_words.sum(axis=0) + _FLOOR)
        chosen = candidates[distinct_best((purity * topic_words**0.1)[:, candidates])]
    # Row order, as a loaded model has: BLAS can round differently on another.
    return Topics(topic_words.astype(np.float32, "C"), chosen, frequencies.astype(np.float32))


def infer_topics(counts: Matrix, topic_words: np.ndarray, method: str = "em") -> np.ndarray:
    """Each node's topic weights (the paper's R), as (nodes, K) float32.

    "em" maximises the likelihood on the simplex. "pinv" is the paper's ``R = Y U†``, whose
    entries can be negative.
    """
    if method == "pinv":
        return normalise_rows(dense(counts)) @ np.linalg.pinv(topic_words)
    return fit_mixtures(counts, topic_words)


def recover_topics(counts: np.ndarray, K: int, anchors: str, seed: int) -> np.ndarray:
    """Only the (K, V) word distributions, with every word a candidate, and in this process."""
    words = np.arange(counts.shape[1])
    if anchors == "none":
        return _variational_lda(counts, K, seed)
    together = cooccurrence(counts, "frequencies") + 1e-30
    return _from_anchors(together, words, min(K, len(words)), anchors, seed, _START_STEPS)[0]


def _from_anchors(
    together: np.ndarray,
    candidates: np.ndarray,
    K: int,
    method: str,
    seed: int,
    steps: int = _RECOVERY_STEPS,
) -> tuple[np.ndarray, np.ndarray]:
    profiles = normalise_rows(together)  # the paper's Q, row-normalised
    if method == "nmf":
        chosen = nmf_anchors(profiles, candidates, K, seed)
    else:
        chosen = hull_anchors(profiles, candidates, K)
    # Eq. 2 gives P(topic | word); Bayes' rule turns it round.
    word_topics = fit_mixtures(profiles, profiles[chosen], steps)
    return normalise_rows(word_topics.T * (together.sum(axis=1) / together.sum())), chosen


def _refine(counts: Matrix, topic_words: np.ndarray, steps: int) -> np.ndarray:
    """Raise the likelihood by EM on both factors. Real graphs have no perfectly pure anchors."""
    observed = np.ascontiguousarray(normalise_rows(dense(counts)).T)  # (V, nodes)
    topic_words = topic_words.astype(np.float32)
    weights = 0.9 * fit_mixtures(counts, topic_words, 10).T.copy() + 0.1 / len(topic_words)
    ratios = np.empty_like(observed)
    for _ in range(steps):
        np.divide(observed, np.matmul(topic_words.T, weights, out=ratios), out=ratios)
        expected_counts = distributed.total(topic_words * (weights @ ratios.T))
        weights = weights * (topic_words @ ratios) + _FLOOR
        topic_words = normalise_rows(expected_counts) + _FLOOR
    return normalise_rows(topic_words)


def _variational_lda(counts: Matrix, K: int, seed: int) -> np.ndarray:
    from sklearn.decomposition import LatentDirichletAllocation

    return normalise_rows(LatentDirichletAllocation(K, random_state=seed).fit(counts).components_)
