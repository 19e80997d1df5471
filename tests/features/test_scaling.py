import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from stone import GraphSTONE, as_graph
from stone.features.scaling import fit_scaling, fitting_rows
from stone.linalg import axes

NODES = 2000


def awkward_column(kind, rng):
    ages = rng.uniform(18, 90, NODES)
    return {
        "outlier": np.r_[999_999_999, ages[1:]],
        "lognormal": rng.lognormal(0, 3, NODES),
        "unix_times": 1_700_000_000 + rng.integers(100, size=NODES),
        "times_or_never": np.where(rng.random(NODES) < 0.3, -1, 1.7e9 + ages),
        "dates": pd.Timestamp("2024-01-01") + pd.to_timedelta(ages, "s"),
    }[kind]


@pytest.fixture(scope="module")
def unrelated():
    return as_graph(nx.gnm_random_graph(NODES, 4 * NODES, seed=0))


@pytest.mark.parametrize("kind", ["outlier", "lognormal", "unix_times", "times_or_never", "dates"])
def test_an_awkward_column_reaches_the_embedding(unrelated, kind):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(NODES, 4)), columns=list("abcd"))
    table["awkward"] = awkward_column(kind, rng)
    above = table["awkward"] > table["awkward"].median()
    embeddings = GraphSTONE(threads=1).fit_transform(as_graph(unrelated, features=table))
    probe = LogisticRegression(C=100, max_iter=1000).fit(embeddings[:1400], above[:1400])
    assert probe.score(embeddings[1400:], above[1400:]) > 0.97


@pytest.mark.parametrize("usual", [0, 1])
@pytest.mark.parametrize("towns", [1, 40, 100])
def test_a_flag_that_the_sample_misses_reaches_the_embedding(unrelated, monkeypatch, usual, towns):
    monkeypatch.setattr(axes, "SAMPLE_SIZE", 500)
    rare = np.isin(
        np.arange(NODES), np.setdiff1d(range(NODES), axes.sample_rows(np.arange(NODES), 0))[::75]
    )
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(NODES, 4)), columns=list("abcd"))
    features = features.assign(flag=rare != usual, town=pd.Categorical(rng.choice(towns, NODES)))
    embeddings = GraphSTONE(threads=1).fit_transform(as_graph(unrelated, features=features))
    probe = LogisticRegression().fit(embeddings[:1000], rare[:1000])
    assert roc_auc_score(rare[1000:], probe.decision_function(embeddings[1000:])) > 0.97


def test_one_huge_count_leaves_the_others_as_they_were():
    rng = np.random.default_rng(0)
    words = rng.poisson(0.2, (500, 100)).astype(np.float32)
    spoilt = words.copy()
    spoilt[0, 0] = 999_999_999
    clean, scaled = (fit_scaling(x, np.arange(500))(x).toarray() for x in (words, spoilt))
    np.testing.assert_allclose(scaled[1:], clean[1:], rtol=0.15)
    assert scaled.max() < 10 * clean.max()


@pytest.mark.parametrize("words", [3, 100])
def test_storage_does_not_matter(monkeypatch, words):
    monkeypatch.setattr(axes, "SAMPLE_SIZE", 100)
    rng = np.random.default_rng(0)
    values = np.c_[rng.poisson(0.01, (400, words)), rng.lognormal(0, 2, (400, 2))].astype("f4")
    results = []
    for features in (values, sp.csr_array(values)):
        sample = fitting_rows(features, 0)
        assert np.array_equal(values[sample].any(axis=0), values.any(axis=0))
        results.append(sp.csr_array(fit_scaling(features, sample)(features)).toarray())
    np.testing.assert_allclose(*results, atol=1e-6)


def test_dense_features_are_scaled_in_little_more_than_the_result():
    features = np.random.default_rng(0).standard_normal((20_000, 1000), np.float32)
    tracemalloc.start()
    fit_scaling(features, fitting_rows(features, 0))(features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * features.nbytes
