import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment, minimize

from stone.topic import cooccurrence, fit_topics, infer_topics
from stone.topic.mixture import fit_mixtures


@pytest.fixture(scope="module")
def planted():
    """Four topics over 60 words. Word k is topic k's anchor."""
    rng = np.random.default_rng(0)
    topics = np.hstack([0.15 * np.eye(4), 0.85 * rng.dirichlet(np.full(56, 0.5), 4)])
    weights = rng.dirichlet(np.full(4, 0.3), 4000)
    return topics, weights, sp.csr_array(rng.multinomial(100, weights @ topics))


@pytest.mark.parametrize(
    "options",
    [
        {"form": "pairs", "anchors": "nmf"},
        {"form": "pairs", "anchors": "hull"},
        {"form": "frequencies", "anchors": "hull", "refine_steps": 100},
    ],
)
def test_planted_topics_and_weights_are_recovered(planted, options):
    topics, weights, counts = planted
    found = fit_topics(counts, 4, **options)
    errors = np.abs(topics[:, None] - found.topic_words).sum(axis=2)
    _, match = linear_sum_assignment(errors)
    assert errors[range(4), match].max() < 0.1
    assert found.anchors[match].tolist() == [0, 1, 2, 3]
    inferred = infer_topics(counts, found.topic_words)
    assert np.abs(inferred[:, match] - weights).sum(axis=1).mean() < 0.16


def test_auto_finds_no_topics_in_noise_and_several_in_a_mixture(planted):
    topics, _, counts = planted
    alike = np.random.default_rng(1).multinomial(100, topics.mean(axis=0), 4000)
    options = {"form": "frequencies", "anchors": "hull", "noise": 0.013}
    assert len(fit_topics(alike, 5, **options).anchors) == 1
    assert len(fit_topics(counts, 9, **options).anchors) == 4
    assert len(fit_topics(counts, "auto", **options).anchors) in (3, 4)


@given(st.integers(0, 999), st.integers(1, 8), st.sampled_from(["nmf", "hull"]))
def test_topics_and_weights_lie_on_the_simplex(seed, K, anchors):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(1.0, (20, rng.integers(1, 12)))
    counts[0], counts[1] = 2, 0
    found = fit_topics(counts, K, anchors=anchors)
    assert len(set(found.anchors)) == len(found.anchors) == min(K, counts.shape[1])
    for matrix in (found.topic_words, infer_topics(counts, found.topic_words)):
        assert (matrix >= 0).all()
        np.testing.assert_allclose(matrix.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("form", ["pairs", "frequencies", "presence"])
def test_cooccurrence_matches_its_formula_and_adds_over_nodes(form):
    counts = np.random.default_rng(0).poisson(1.5, (30, 7))
    terms = {
        "pairs": lambda y: (np.outer(y, y) - np.diag(y)) / (y.sum() * (y.sum() - 1)),
        "frequencies": lambda y: np.outer(y, y) / y.sum() ** 2,
        "presence": lambda y: np.outer(y > 0, y > 0),
    }
    expected = sum(terms[form](row).astype(float) for row in counts)
    halves = cooccurrence(sp.csr_array(counts[:11]), form) + cooccurrence(counts[11:], form)
    np.testing.assert_allclose(halves, expected, atol=1e-5)


def test_mixtures_reach_a_general_solvers_optimum(planted):
    topics, _, counts = planted
    rows = counts[:15].toarray() / 100
    for row, ours in zip(rows, fit_mixtures(rows, topics), strict=True):

        def loss(weights, row=row):
            return -row @ np.log(weights @ topics + 1e-12)

        on_simplex = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
        best = minimize(loss, np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=on_simplex)
        assert loss(ours) < best.fun + 1e-3
