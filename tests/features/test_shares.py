"""The default embedding keeps whatever the labels rest on, on graphs of different kinds."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.linear_model import LogisticRegression

import stone
from stone import Graph, GraphSTONE, StoneError
from stone.features.evidence import weigh_evidence

NODES = 1200


def blocks(inside, degree=8, groups=4, directed=False, seed=0):
    """A graph with this share of its edges drawn inside groups, and each node's group."""
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(NODES, size=(2, NODES * degree // 2))
    same = rng.random(len(sources)) < inside
    targets[same] += sources[same] % groups - targets[same] % groups
    graph = Graph.from_edges(sources, targets, ids=np.arange(NODES), directed=directed)
    return graph, np.arange(NODES) % groups


def noise(columns, seed=1):
    return np.random.default_rng(seed).normal(size=(NODES, columns)).astype(np.float32)


def accuracy(graph, labels, table=None, **settings):
    model = GraphSTONE(max_steps=5, threads=1, **settings)
    rows = model.fit_transform(stone.as_graph(graph, features=table)).to_numpy()
    return LogisticRegression().fit(rows[:800], labels[:800]).score(rows[800:], labels[800:])


@pytest.mark.parametrize(("inside", "least", "most"), [(0, 0, 0), (0.9, 3, 8)])
def test_axes_stand_out_only_where_there_are_communities(inside, least, most):
    evidence = weigh_evidence(noise(40), blocks(inside)[0], np.arange(NODES), 0, 1)
    assert evidence.likeness == 0 and least <= evidence.standing_out <= most


def test_short_cycles_do_not_pass_for_communities():
    nodes = np.arange(NODES - 2)
    chain = Graph.from_edges(np.r_[nodes, nodes[::2]], np.r_[nodes + 1, nodes[::2] + 2])
    assert weigh_evidence(noise(40)[: chain.num_nodes], chain, nodes, 0, 1).standing_out <= 4


def test_many_own_features_survive_a_graph_that_says_nothing():
    features = noise(200) * np.r_[np.ones(40), np.zeros(160)] @ noise(200, 2)[:200]
    labels = noise(200)[:, :40].sum(axis=1) > 0
    assert accuracy(blocks(0)[0], labels, features) > 0.9


def test_width_does_not_raise_the_noise_of_a_wide_table():
    graph, groups = blocks(0)
    table = noise(120) + 0.5 * noise(120, 5)[groups]
    model = GraphSTONE(dim=256, max_steps=0, threads=1)
    rows = model.fit_transform(stone.as_graph(graph, features=table)).to_numpy()
    assert LogisticRegression().fit(rows[:20], groups[:20]).score(rows[20:], groups[20:]) > 0.75


def test_communities_are_found_from_very_noisy_features():
    graph, groups = blocks(0.7)
    assert accuracy(graph, groups, noise(100) + 0.5 * np.eye(100)[groups]) > 0.9


@pytest.mark.parametrize("hop", [1, 2])
def test_each_hop_is_kept_apart(hop):
    graph, features = blocks(0, degree=6)[0], noise(5)
    values = features[:, 0]
    for _ in range(hop):
        values = graph.adjacency() @ values / np.maximum(graph.degrees, 1)
    assert accuracy(graph, values > 0, features) > 0.92


@pytest.mark.parametrize("side", ["in", "out"])
def test_a_directed_graph_hears_from_each_side(side):
    graph, features = blocks(0, degree=12, directed=True)[0], noise(5)
    matrix = graph.adjacency().T if side == "in" else graph.adjacency()
    labels = matrix @ features[:, 0] > 0
    assert accuracy(graph, labels, features) > 0.92
    assert (accuracy(graph, labels, features, neighbours="out") > 0.9) == (side == "out")


def test_spare_dimensions_tell_what_no_linear_map_can():
    features = noise(2)
    labels = features[:, 0] * features[:, 1] > 0
    assert accuracy(blocks(0)[0], labels, features, dim=256, structure=False) > 0.8


@pytest.mark.parametrize("directed", [False, True])
def test_a_fitted_map_applies_to_another_graph(directed, tmp_path):
    (first, groups), (second, _) = (blocks(0.6, directed=directed, seed=s) for s in (0, 1))
    first, second = (
        stone.as_graph(graph, features=noise(4, seed) + np.eye(4)[groups])
        for seed, graph in enumerate((first, second))
    )
    model = GraphSTONE(dim=96, max_steps=5, threads=1)
    probe = LogisticRegression().fit(model.fit_transform(first), groups)
    model.save(tmp_path / "m")
    later = GraphSTONE.load(tmp_path / "m").set_params(threads=1).transform(second)
    assert later.equals(model.transform(second)) and probe.score(later, groups) > 0.8


def test_a_wide_embedding_of_alike_neighbours_has_regions_that_apply_to_another_graph(tmp_path):
    groups, signal = blocks(0)[1], noise(120, 5)[:4]
    first, second = (
        stone.as_graph(blocks(0.8, seed=seed)[0], features=noise(120, seed) + 0.3 * signal[groups])
        for seed in (0, 1)
    )
    model = GraphSTONE(dim=128, max_steps=2, threads=1)
    rows = model.fit_transform(first).to_numpy()
    model.save(tmp_path / "m")
    loaded = GraphSTONE.load(tmp_path / "m").set_params(threads=1)
    np.testing.assert_allclose(loaded.transform(first), rows, atol=1e-5)
    regions = slice(-12, None)  # the last linear axes, which they replace, would be noise
    probe = LogisticRegression().fit(rows[:40, regions], groups[:40])
    assert probe.score(loaded.transform(second).to_numpy()[:, regions], groups) > 0.9


def test_zero_shares_leave_only_the_context(communities):
    rows = GraphSTONE(own_share=0, structure_share=0, max_steps=2).fit_transform(communities)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 3, rtol=1e-4)


@pytest.mark.parametrize(("inside", "degree"), [(0.75, 8), (0.3, 80)], ids=["sparse", "dense"])
def test_positions_find_communities_without_features(inside, degree):
    assert accuracy(*blocks(inside, degree), features="position") > 0.95


def test_tiny_components_leave_the_axes_to_the_large_one():
    graph, groups = blocks(0.7, degree=5)
    cliques = [1 - np.eye(2 + size % 4) for size in range(300)]
    whole = stone.as_graph(sp.block_diag([graph.adjacency(), *cliques], "csr"))
    rows = GraphSTONE(features="position", max_steps=5, threads=1).fit_transform(whole)[:NODES]
    probe = LogisticRegression().fit(rows[:800], groups[:800])
    assert (
        probe.score(rows[800:], groups[800:]) > accuracy(graph, groups, features="position") - 0.03
    )


def test_a_model_of_positions_refuses_any_other_graph(tmp_path):
    graph = blocks(0.8)[0]
    model = GraphSTONE(features="position", max_steps=2, threads=1)
    fitted = model.fit_transform(graph)
    model.save(tmp_path / "m")
    loaded = GraphSTONE.load(tmp_path / "m").set_params(threads=1)
    assert loaded.transform(graph).equals(fitted)
    weighted = replace(graph, weights=np.full(len(graph.indices), 2, np.float32))
    for other in (graph.without_edges(np.arange(graph.num_edges) == 0), weighted):
        with pytest.raises(StoneError, match="that one graph"):
            loaded.transform(other)
