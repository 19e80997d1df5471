from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

import stone
from stone.evaluate.classify import classify, multi_label_scores, random_splits
from stone.evaluate.links import link_scores
from stone.evaluate.protocols import Evaluation


@pytest.mark.parametrize("multi_label", [False, True])
def test_scores_are_those_of_a_plain_scikit_learn_probe(multi_label):
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(400, 6))
    signal = embeddings[:, :4] + rng.normal(size=(400, 4))
    labels = (signal > 0.5).astype(int) if multi_label else signal.argmax(axis=1)
    labels[:40] = -1
    splits = random_splits(labels, 0.7, seed=0)
    assert [len(part) for part in splits[0]] == [252, 108] and len(splits) == 20
    assert sorted(np.concatenate(splits[0])) == list(range(40, 400))
    probe = OneVsRestClassifier(LogisticRegression()) if multi_label else LogisticRegression()
    scores = classify(embeddings, labels, splits[:5], threads=2)
    for average in ("micro", "macro"):
        expected = [
            f1_score(
                labels[b],
                probe.fit(embeddings[a], labels[a]).predict(embeddings[b]),
                average=average,
            )
            for a, b in splits[:5]
        ]
        assert scores[f"{average}_f1"] == pytest.approx(100 * np.mean(expected), abs=0.3)


def test_link_scores_are_perfect_for_an_exact_embedding_and_chance_for_a_constant(ring):
    values, vectors = np.linalg.eigh(ring.adjacency().toarray() + 9 * np.eye(460))
    assert link_scores(vectors * np.sqrt(values), ring, 0) == {"recall": 100, "auc": 100}
    constant = link_scores(np.ones((460, 2)), ring, 0)
    assert constant["auc"] == 50 and 44 < constant["recall"] < 56


@pytest.mark.parametrize("directed", [False, True])
def test_held_out_edges_are_absent_in_both_directions(ring, directed):
    graph = stone.as_graph(ring.adjacency(), directed=directed)
    evaluation = Evaluation.of(graph, "links")
    first, second = evaluation.held_out
    seen = evaluation.to_fit.adjacency()
    assert len(first) == graph.num_edges // 10 and graph.adjacency()[first, second].all()
    assert not seen[first, second].any() and not seen[second, first].any()
    assert evaluation.to_embed is evaluation.to_fit


def test_inductive_fitting_never_sees_validation_or_test_nodes(communities):
    graph = replace(communities, split=np.arange(300, dtype=np.int8) % 3)
    evaluation = Evaluation.of(graph, "inductive")
    assert evaluation.to_fit.ids.tolist() == np.flatnonzero(graph.split == 0).tolist()
    scores = evaluation.score(np.eye(4)[graph.labels])
    assert scores == {"classification_inductive": {"micro_f1": 100, "macro_f1": 100}}


def test_a_split_is_required_where_the_protocol_needs_one(ring):
    with pytest.raises(stone.StoneError, match="published split"):
        Evaluation.of(ring, "public")


def test_a_class_of_one_and_a_complete_graph_are_handled():
    graph = replace(stone.as_graph(nx.complete_graph(8)), labels=np.array([0] * 7 + [1]))
    evaluation = Evaluation.of(graph)
    scores = evaluation.score(np.eye(8))
    assert set(scores) == {"classification_30", "classification_70"}
    assert 50 < scores["classification_70"]["micro_f1"] < 100
    assert "Link scores need" in evaluation.notes[0]


def test_the_all_ones_predictor_on_ppi(public_data):
    public_data("ppi")
    labels = stone.load_dataset("ppi").labels
    scores = multi_label_scores(labels, np.ones_like(labels))
    assert (round(scores["micro_f1"], 1), round(scores["macro_f1"], 1)) == (46.0, 43.8)


@pytest.mark.parametrize("levels", [1, 3, 10**6])
def test_mean_average_precision_is_scikit_learns_with_ties_too(levels):
    rng = np.random.default_rng(levels)
    truth, chances = rng.integers(2, size=(90, 4)), rng.integers(levels, size=(90, 4)) / levels
    actual = multi_label_scores(truth, chances)["mean_average_precision"]
    assert actual == pytest.approx(100 * average_precision_score(truth, chances))


def test_two_classes_are_also_scored_by_auc():
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(300, 3))
    labels = (embeddings[:, 0] + rng.normal(size=300) > 1).astype(int)
    train, test = split = np.arange(200), np.arange(200, 300)
    chances = LogisticRegression().fit(embeddings[train], labels[train]).predict_proba(embeddings)
    expected = 100 * roc_auc_score(labels[test], chances[test, 1])
    assert classify(embeddings, labels, [split], 1)["auc"] == pytest.approx(expected, abs=0.1)
    assert "auc" not in classify(embeddings, np.arange(300) % 3, [split], 1)


def test_the_public_probe_takes_its_C_from_the_validation_nodes_alone(communities):
    split = np.repeat([0, 1, 2], [30, 135, 135])[np.random.default_rng(0).permutation(300)]
    graph = replace(communities, split=split.astype(np.int8))
    faint = 0.01 * np.eye(4)[graph.labels]  # at C=1 the commonest class wins everywhere
    fixed = classify(
        faint, graph.labels, [(np.flatnonzero(split == 0), np.flatnonzero(split == 2))], 1
    )
    evaluation = Evaluation.of(graph, "public")
    assert evaluation.score(faint)["classification_public"]["accuracy"] > fixed["micro_f1"] + 20
    spoilt = Evaluation.of(replace(graph, labels=np.where(split == 2, 0, graph.labels)), "public")
    spoilt.score(faint)
    assert spoilt.notes == evaluation.notes != []


def test_links_are_not_scored_for_a_model_of_roles(ring):
    embeddings = np.eye(4)[ring.labels]
    assert "link_reconstruction" in Evaluation.of(ring).score(embeddings)
    assert "link_reconstruction" not in Evaluation.of(ring).score(embeddings, links=False)
    assert Evaluation.of(ring, "links").score(embeddings, links=False) == {}


def test_only_the_largest_tasks_get_fewer_splits():
    assert len(random_splits(np.zeros((30_000, 121), np.int8), 0.7, 0)) == 10
    assert len(random_splits(np.arange(30_000) % 1000, 0.7, 0)) == 1
