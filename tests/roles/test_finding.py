"""The default model finds the roles that a graph was built with."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import stone
from bench import planted
from stone import Graph, StructuralTopics, walk


def agreement(graph, **settings):
    return adjusted_mutual_info_score(graph.labels, StructuralTopics(**settings).fit_predict(graph))


def with_edges(graph, edges):
    return Graph.from_edges(*np.hstack([graph.edges(), np.transpose(edges)]))


@pytest.fixture(scope="module")
def scale_free():
    return stone.as_graph(nx.powerlaw_cluster_graph(1500, 2, 0.4, seed=0))


def test_auto_finds_the_five_roles_of_a_ring_of_houses():
    graph, kinds = nx.cycle_graph(90), ["foot", "ring", "ring"] * 30
    for foot in range(0, 90, 3):
        roof = len(graph)
        house = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 4), (3, 4)]
        graph.add_edges_from([(foot, roof), *((roof + a, roof + b) for a, b in house)])
        kinds += ["roof", "eave", "eave", "floor", "floor"]
    assert adjusted_rand_score(kinds, StructuralTopics().fit_predict(graph)) == 1


def test_only_cycles_tell_a_grid_from_a_random_graph_of_the_same_degree():
    parts = nx.grid_2d_graph(15, 15, periodic=True), nx.random_regular_graph(4, 600, seed=0)
    roles = StructuralTopics(K=2).fit_predict(nx.disjoint_union_all(parts))
    assert adjusted_rand_score([0] * 225 + [1] * 600, roles) > 0.95


@pytest.mark.parametrize(
    ("make", "K"),
    [(planted.core_and_periphery, 2), (planted.bow_tie, 3), (planted.strong_and_weak_ties, 2)],
)
@pytest.mark.parametrize("auto", [False, True])
def test_roles_of_size_direction_and_weight_are_found(make, K, auto):
    assert agreement(make(0), K="auto" if auto else K) > 0.8


@pytest.mark.parametrize("K", ["auto", 3, 5])
def test_a_thousandth_of_the_nodes_that_stand_far_apart_get_their_own_role(K):
    rng, n = np.random.default_rng(0), 40_000
    hubs, clique = np.arange(n, n + 40), np.arange(10)
    edges = [rng.integers(n, size=(4 * n, 2)), list(combinations(clique, 2))]
    edges.append(np.column_stack([hubs.repeat(200), rng.integers(n, size=8000)]))
    edges.append(list(combinations(clique + 10, 2)))
    graph = Graph.from_edges(*np.vstack(edges).T)
    roles = StructuralTopics(K=K).fit_predict(graph)
    for group in (hubs, np.arange(20)):
        assert set(roles.index[roles == roles[group[0]]]) == set(group)


@pytest.mark.parametrize("links", [2, 25])
def test_the_largest_hubs_are_not_put_with_ordinary_nodes(links):
    graph = stone.as_graph(nx.barabasi_albert_graph(2000, links, seed=0))
    roles = StructuralTopics().fit_analyse(graph).roles
    hub_roles = roles.role.iloc[np.argsort(-graph.degrees)[:20]]
    assert roles.table["degree"][hub_roles].min() >= 2 * np.median(graph.degrees)
    assert 3 <= len(roles.table) <= 8


def test_the_junctions_of_a_road_map_are_not_links_in_chains():
    roads = nx.Graph()
    for number, (start, end) in enumerate(nx.random_regular_graph(3, 200, seed=0).edges):
        between = [f"{number}-{step}" for step in range(2 + number % 9)]
        nx.add_path(roads, [str(start), *between, *([str(end)] if number % 6 else [])])
    roles, degrees = StructuralTopics().fit_predict(roads), pd.Series(dict(roads.degree))
    assert set(roles[degrees == 3]).isdisjoint(roles[degrees < 3])


def test_the_hubs_of_an_internet_map_are_not_put_with_nodes_of_three_links():
    graph = nx.random_internet_as_graph(3000, seed=1)
    roles, degrees = StructuralTopics().fit_predict(graph), pd.Series(dict(graph.degree))
    assert degrees[roles == roles[degrees.idxmax()]].min() >= 10


@pytest.mark.parametrize("K", ["auto", 5])
def test_isolated_pairs_leave_the_other_roles_alone(scale_free, K):
    n = scale_free.num_nodes
    padded = with_edges(scale_free, n + np.arange(150).reshape(-1, 2))
    before, after = (StructuralTopics(K=K).fit_predict(graph) for graph in (scale_free, padded))
    assert adjusted_rand_score(before, after[:n]) > 0.97
    assert after[n:].nunique() == 1
    assert (after[n] in set(after[:n])) == (K == 5)


def test_the_noise_of_few_walks_makes_no_roles_in_a_large_even_graph():
    nodes = np.arange(60_000).repeat(3)
    band = Graph.from_edges(nodes, (nodes + np.tile([1, 2, 3], 60_000)) % 60_000)
    assert StructuralTopics().fit_predict(band).nunique() == 1


def test_the_seed_hardly_matters(scale_free):
    first, second = (StructuralTopics(seed=seed).fit_predict(scale_free) for seed in (1, 2))
    assert adjusted_rand_score(first, second) > 0.95


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("sigma", [0, 1])
def test_rescaling_all_weights_changes_nothing_in_a_fit(scale_free, directed, sigma):
    weights = np.random.default_rng(0).lognormal(0, sigma, scale_free.num_edges)
    graphs = (
        Graph.from_edges(*scale_free.edges(), weights * k, directed=directed) for k in (1, 1e3)
    )
    small, large = (StructuralTopics().fit_transform(graph) for graph in graphs)
    pd.testing.assert_frame_equal(small, large, atol=1e-3, rtol=0)


def test_an_account_whose_amounts_grow_fiftyfold_changes_role():
    graph = planted.wholesale_and_retail(0)
    model = StructuralTopics(K=4).fit(graph)
    source, target = graph.edges()
    big, small = (np.flatnonzero(graph.ids.isin(ids))[0] for ids in ([1, 2], [701, 702]))
    weights = graph.weights * np.where(source == small, 50, 1)
    roles = model.predict(Graph.from_edges(source, target, weights, directed=True)).to_numpy()
    before = model.predict(graph).to_numpy()
    assert before[small] != before[big] == roles[small]


def test_a_weighted_model_reads_a_graph_without_weights():
    graph = planted.strong_and_weak_ties(0)
    memberships = StructuralTopics().fit(graph).transform(Graph.from_edges(*graph.edges()))
    np.testing.assert_allclose(memberships.sum(axis=1), 1, atol=1e-5)


def test_memberships_are_soft_where_roles_meet(scale_free):
    largest = StructuralTopics().fit_transform(scale_free).max(axis=1)
    assert largest.min() < 0.7 < 0.95 < largest.max()


def test_a_pattern_is_shown_only_if_it_starts_at_the_roles_members(ring):
    roles = StructuralTopics().fit_analyse(ring).roles
    found = walk.count_patterns(ring, num_walks=3000, length=4)
    names = ["-".join(map(str, walk.decode(code))) for code in found.patterns]
    counts = pd.DataFrame(found.counts.toarray(), columns=names)
    shown = roles.table["patterns"].explode().dropna()
    assert len(shown) >= len(roles.table)
    for number, pattern in shown.items():
        own = roles.role.to_numpy() == number
        assert (counts[pattern][own] > 0).mean() >= 0.8
        assert counts[pattern][own].mean() > 1.3 * counts[pattern][~own].mean()


def test_each_anchor_is_truer_of_its_role_than_of_the_graph(scale_free):
    roles = StructuralTopics().fit_analyse(scale_free).roles
    for number, anchor in roles.table["anchor"].items():
        true = roles.measurements.eval(anchor.replace("above", ">").replace("below", "<"))
        assert true[roles.role == number].mean() > true.mean()


@pytest.mark.parametrize("anchors", ["nmf", "none"])
def test_other_starts_reach_the_same_distinct_roles(ring, anchors):
    usual, other = (StructuralTopics(anchors=a).fit_predict(ring) for a in ("hull", anchors))
    assert adjusted_rand_score(usual, other) == 1


def test_directed_and_weighted_measurements_have_their_right_values():
    edges = pd.DataFrame(
        {"source": list("aabcc"), "target": list("bccad"), "weight": [3, 1, 2, 4, 4]}
    )
    graph = stone.as_graph(edges, directed=True)
    measured = StructuralTopics().fit_analyse(graph).roles.measurements
    expected = {
        "degree": [2, 2, 3, 1],
        "mutual_share": [1 / 2, 0, 1 / 3, 0],
        "out_weight": [4, 2, 8, 0],
        "balance": [0, -1 / 5, 5 / 11, -1],
        "out_evenness": [16 / 20, 1, 1, 0],
        "target_degree": [2**0.75 * 3**0.25, 3, 2**0.5, 0],
        "steps_up": [5, 5, 5, 5],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(measured[name], values, rtol=1e-5, err_msg=name)
    assert measured["steps_down"]["d"] == 0


@given(
    st.lists(
        st.tuples(st.integers(0, 25), st.integers(0, 25), st.floats(1e-30, 1e30)), max_size=60
    ),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["auto", 1, 2, 7]),
)
def test_any_small_graph_gets_memberships_whose_largest_is_the_role(edges, directed, weighted, K):
    source, target, weights = zip((0, 1, 1.0), *edges, strict=True)
    graph = Graph.from_edges(source, target, weights if weighted else None, directed=directed)
    analysis = StructuralTopics(K=K, num_walks=10).fit_analyse(graph)
    memberships, role = analysis.roles.memberships.to_numpy(), analysis.roles.role.to_numpy()
    np.testing.assert_allclose(memberships.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(memberships.argmax(axis=1)[role >= 0], role[role >= 0])
    assert np.isfinite(analysis.embeddings.to_numpy()).all()
