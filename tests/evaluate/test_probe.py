from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from stone.evaluate.predict import predict_unlabelled
from stone.evaluate.probe import fit_probe, principal_rotation


@pytest.mark.parametrize(("scale", "C"), [(1, 1), (0.01, 1), (1000, 1), (1, 0.01), (1, 100)])
@pytest.mark.parametrize("kind", ["two", "many", "several"])
def test_the_probe_gives_scikit_learns_probabilities(kind, scale, C):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(600, 8))
    noisy = signal[:, :5] + rng.normal(size=(600, 5))
    labels = {"two": 3 * (noisy[:, 0] > 1), "many": 2 * noisy.argmax(axis=1), "several": noisy > 1}
    rows = scale * (signal @ rng.normal(size=(8, 8)) + 5)
    exact = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10)
    exact = OneVsRestClassifier(exact) if kind == "several" else exact
    expected = exact.fit(rows, labels[kind]).predict_proba(rows)
    rotated = principal_rotation(rows)(rows)
    chances = fit_probe(rotated, labels[kind], C).chances(rotated)
    np.testing.assert_allclose(chances, expected, atol=0.01)


def test_a_label_that_never_varies_is_predicted_as_it_is():
    rows = np.random.default_rng(0).standard_normal((20, 3), np.float32)
    assert fit_probe(rows, np.full(20, 4)).predict(rows).tolist() == [4] * 20
    assert (fit_probe(rows, np.tile([0, 1], (20, 1))).chances(rows).round(3) == [0, 1]).all()


def test_unlabelled_nodes_get_classes_and_probabilities(communities):
    hidden, names = np.arange(300) % 5 == 0, ("a", "b", "c", "d")
    graph = replace(communities, labels=np.where(hidden, -1, communities.labels), label_names=names)
    embeddings = np.eye(4)[communities.labels]
    found = predict_unlabelled(graph, embeddings)
    assert found.index.equals(graph.ids[hidden])
    assert list(found) == ["label", "probability", "p_a", "p_b", "p_c", "p_d"]
    assert found["label"].tolist() == [names[code] for code in communities.labels[hidden]]
    np.testing.assert_allclose(found.iloc[:, 2:].sum(axis=1), 1, atol=1e-6)
    assert (found["probability"] > 0.9).all()
    for labels in (None, communities.labels, np.where(hidden, -1, 0)):
        assert predict_unlabelled(replace(graph, labels=labels), embeddings) is None


def test_unlabelled_nodes_may_get_several_labels(communities):
    truth = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[communities.labels]
    labels = np.where(np.arange(300)[:, None] % 75 == 0, -1, truth)
    graph = replace(communities, labels=labels, label_names=("x", "y"))
    found = predict_unlabelled(graph, truth.astype(float))
    assert found["label"].tolist() == ["", "x", "y", "x; y"]
    assert list(found) == ["label", "p_x", "p_y"]


def test_many_classes_and_far_outliers_give_scikit_learns_answer_on_any_threads(monkeypatch):
    monkeypatch.setattr("stone.evaluate.probe._CELLS_AT_ONCE", 1)
    rng = np.random.default_rng(0)
    labels = np.arange(900) % 60
    rows = rng.normal(size=(60, 6))[labels] + 0.3 * rng.standard_t(2, size=(900, 6))
    exact = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(rows, labels)
    rotated = principal_rotation(rows)(rows)
    alone, shared = (fit_probe(rotated, labels, threads=n).chances(rotated) for n in (1, 3))
    np.testing.assert_array_equal(alone, shared)
    assert np.abs(alone - exact.predict_proba(rows)).sum(axis=1).mean() < 0.01
