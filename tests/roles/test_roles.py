import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score

import stone
from stone import Graph, StoneError, StructuralTopics, walk
from stone.roles.measure import measure
from stone.roles.words import WordCounter, word_name
from stone.settings import TopicSettings


def walk_counts(graph):
    """How many walks of one to four steps start at each node. Identical nodes agree on these."""
    counts = [np.ones(graph.num_nodes)]
    for _ in range(4):
        counts.append(graph.adjacency() @ counts[-1])
    return np.column_stack(counts)


@pytest.fixture(scope="module")
def fitted(ring):
    return StructuralTopics(K=3).fit(ring)


def test_three_mixed_roles_are_the_rings_three_shapes(ring):
    roles, shapes = StructuralTopics(K=3, words="patterns").fit_predict(ring), ring.labels >= 0
    assert adjusted_rand_score(ring.labels[shapes], roles[shapes]) > 0.8


def test_results_are_on_the_simplex_and_numbered_by_size(ring, fitted):
    memberships = fitted.transform(ring)
    assert memberships.index.equals(ring.ids)
    assert list(memberships) == ["topic_0", "topic_1", "topic_2"]
    for matrix in (memberships.to_numpy(), fitted.topic_patterns_):
        assert (matrix >= 0).all()
        np.testing.assert_allclose(matrix.sum(axis=1), 1, atol=1e-5)
    sizes = np.bincount(memberships.to_numpy().argmax(axis=1)).tolist()
    assert sizes == sorted(sizes, reverse=True) == fitted.describe()["size"].tolist()
    assert [fitted.words_[anchor] for anchor in fitted.anchors_] == list(
        fitted.describe()["anchor"]
    )


def test_descriptions_and_examples_match_the_ring(ring):
    model = StructuralTopics(K=5).fit(ring)
    table, roles = model.describe(), model.predict(ring)
    phrases = table.set_index(table["description"].str.split(":").str[0])
    assert phrases.loc["hubs", ["size", "degree"]].tolist() == [20, 7]
    assert phrases.loc["leaves attached to hubs", "size"] == 120
    assert table["coverage"].min() >= 0.8
    assert all((roles[examples] == number).all() for number, examples in table["examples"].items())


def test_a_model_labels_a_larger_renumbered_ring_with_the_same_roles(ring, fitted):
    other = stone.load_dataset("ring", n=33)
    names = np.random.default_rng(0).permutation(other.num_nodes)
    renumbered = Graph.from_edges(*(names[end] for end in other.edges()))
    roles, before = fitted.predict(renumbered).to_numpy()[names], fitted.predict(ring).to_numpy()
    kinds = [
        np.unique(walk_counts(graph), axis=0, return_inverse=True)[1] for graph in (ring, other)
    ]
    role_of_kind = dict(zip(kinds[0], before, strict=True))
    assert roles.tolist() == [role_of_kind[kind] for kind in kinds[1]]


def test_a_hub_larger_than_any_seen_is_still_a_hub(ring):
    model = StructuralTopics(K=5).fit(ring)
    role = model.predict(nx.star_graph(500))[0]
    assert model.describe().loc[role, "description"].startswith("hubs")


def test_isolated_nodes_have_no_role_and_change_no_other(ring, fitted):
    padded = Graph.from_edges(*ring.edges(), ids=np.arange(ring.num_nodes + 600))
    roles = StructuralTopics(K=3).fit_analyse(padded).roles
    assert (roles.role[ring.num_nodes :] == -1).all()
    np.testing.assert_allclose(roles.memberships[ring.num_nodes :], 1 / 3)
    assert roles.role[: ring.num_nodes].tolist() == fitted.predict(ring).tolist()


@pytest.mark.parametrize("K", ["auto", 3, 5, 8, 30])
def test_identical_nodes_share_a_role(ring, K):
    kinds = np.unique(walk_counts(ring), axis=0, return_inverse=True)[1]
    assert StructuralTopics(K=K).fit_predict(ring).groupby(kinds).nunique().max() == 1


@pytest.mark.parametrize(
    "graph", [nx.cycle_graph(300), nx.complete_graph(12), nx.hypercube_graph(6)]
)
def test_nodes_that_all_look_alike_share_one_role(graph, tmp_path):
    model = StructuralTopics(K=5).fit(nx.convert_node_labels_to_integers(graph))
    assert model.describe()["size"].tolist() == [len(graph), 0, 0, 0, 0]
    assert model.anchors_[1:].tolist() == [-1] * 4
    model.save(tmp_path)
    assert "NaN" not in (tmp_path / "model.json").read_text()
    pd.testing.assert_frame_equal(StructuralTopics.load(tmp_path).describe(), model.describe())


def test_direction_separates_senders_from_receivers():
    graph = Graph.from_edges(
        [0] * 30 + list(range(31, 61)), [*range(1, 31)] + [0] * 30, directed=True
    )
    model = StructuralTopics(K=2).fit(graph)
    roles = model.predict(graph)
    assert roles[1] != roles[31]
    assert model.describe().loc[roles[1], "description"].startswith("leaves that only receive")
    with pytest.raises(StoneError, match="directed=true"):
        model.transform(graph.undirected())


def test_weights_change_the_result_and_their_unit_does_not(ring, fitted):
    weights = np.random.default_rng(0).integers(1, 50, ring.num_edges)
    small, large = (fitted.embed(Graph.from_edges(*ring.edges(), weights * k)) for k in (1, 1024))
    pd.testing.assert_frame_equal(small, large)
    assert not np.allclose(small, fitted.embed(ring), atol=0.05)


def test_threads_and_labels_change_nothing(ring, fitted):
    other = clone(fitted).set_params(threads=1).fit(replace(ring, labels=None))
    np.testing.assert_allclose(other.transform(ring), fitted.transform(ring), atol=1e-4)


def test_a_saved_model_comes_back_whole(ring, fitted, tmp_path):
    fitted.save(tmp_path / "m")
    loaded = StructuralTopics.load(tmp_path / "m")
    assert loaded.get_params() == fitted.get_params()
    pd.testing.assert_frame_equal(loaded.describe(), fitted.describe())
    pd.testing.assert_frame_equal(loaded.embed(ring), fitted.embed(ring), check_exact=True)
    pd.testing.assert_frame_equal(loaded.transform(ring), fitted.transform(ring), check_exact=True)


def test_an_unfitted_model_and_an_edgeless_graph_are_refused(ring):
    with pytest.raises(NotFittedError):
        StructuralTopics().transform(ring)
    with pytest.raises(StoneError, match="no edges"):
        StructuralTopics().fit(nx.empty_graph(5))


def test_measurements_agree_with_networkx():
    graph = nx.karate_club_graph()
    table = pd.DataFrame(measure(stone.as_graph(graph, weight=False), threads=1))
    np.testing.assert_allclose(table["clustering"], list(nx.clustering(graph).values()), atol=1e-6)
    around = [np.exp(np.mean([np.log(graph.degree[j]) for j in graph[i]])) for i in graph]
    np.testing.assert_allclose(table["neighbour_degree"], around, rtol=1e-5)


@pytest.mark.parametrize("words", ["patterns", "nodes", "degrees", "walks"])
def test_word_counts_match_a_plain_count_of_the_same_walks(words):
    graph = stone.as_graph(nx.lollipop_graph(4, 2))
    counter = WordCounter(graph, TopicSettings(words=words, num_walks=20, length=6, device="cpu"))
    nodes = np.arange(graph.num_nodes)
    vocabulary = counter.commonest(nodes, 5000)
    counts = counter.count(nodes, vocabulary)
    for node, walks in enumerate(walk.Walker(graph).walks(nodes, 20, 6).tolist()):
        plain = {
            "patterns": [walk.encode(w[start : start + 5]) for w in walks for start in range(3)],
            "nodes": list(itertools.chain(*walks)),
            "degrees": graph.degrees[np.ravel(walks)],
            "walks": list(map(str, walks)),
        }[words]
        row = counts[[node]] @ np.eye(len(vocabulary))
        assert sorted(row[row > 0]) == sorted(pd.Series(plain).value_counts())
    assert len({word_name(words, key) for key in vocabulary.tolist()}) == len(vocabulary)


def test_roles_agree_between_seeds_on_a_real_graph(public_data):
    public_data("airports")
    graph = stone.load_dataset("usa")
    first, second = (StructuralTopics(seed=seed).fit(graph).predict(graph) for seed in (11, 12))
    assert adjusted_rand_score(first, second) > 0.9


@pytest.mark.parametrize("leaves", [50, 5000, 100_000])
def test_a_lone_hub_has_a_role_of_its_own_at_any_size(leaves):
    star = Graph.from_edges(np.zeros(leaves, int), np.arange(1, leaves + 1))
    table = StructuralTopics().fit(star).describe()
    assert table["size"].tolist()[:2] == [leaves, 1]
    assert table.loc[1, "description"].startswith("major hubs")


@pytest.mark.parametrize("words", ["rooted", "patterns"])
def test_chunks_of_nodes_and_groups_of_bins_change_nothing(words, monkeypatch):
    graph = stone.as_graph(nx.DiGraph(nx.scale_free_graph(700, seed=0)))
    whole = StructuralTopics(K=4, words=words).fit_analyse(graph)
    monkeypatch.setattr("stone.roles.documents._EMBEDDED_AT_ONCE", 64 * 50)
    monkeypatch.setattr("stone.roles.surroundings._CELLS_AT_ONCE", 0)
    monkeypatch.setattr("stone.roles.surroundings._BINS_AT_ONCE", 3)
    cut = StructuralTopics(K=4, words=words).fit_analyse(graph)
    np.testing.assert_allclose(cut.embeddings, whole.embeddings, atol=1e-4)
    np.testing.assert_allclose(cut.roles.memberships, whole.roles.memberships, atol=1e-4)
    np.testing.assert_allclose(cut.roles.anchor_shares, whole.roles.anchor_shares, atol=1e-6)
