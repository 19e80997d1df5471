"""Rooted walks, against exact enumeration."""

import networkx as nx
import numpy as np
import pytest

from stone.errors import StoneError
from stone.graph import Graph
from stone.walk import Walker


def exact_shares(graph, length):
    """The chance of a first return at each step, by following every walk."""
    shares = np.zeros((len(graph), length + 1))

    def follow(root, previous, node, step, chance):
        onward = [other for other in graph[node] if other != previous]
        for other in onward:
            if other == root:
                shares[root, step] += chance / len(onward)
            elif step < length:
                follow(root, node, other, step + 1, chance / len(onward))

    for root in graph:
        follow(root, None, root, 1, 1.0)
    return shares


def walker_of(graph, **settings):
    return Walker(nx.to_scipy_sparse_array(graph, nodelist=range(len(graph))), **settings)


def test_few_walks_are_unbiased():
    graph = nx.gnm_random_graph(14, 30, seed=1)
    seeds, num_walks = 3000, 3
    total = sum(walker_of(graph, seed=seed).returns(None, num_walks, 6) for seed in range(seeds))
    expected = exact_shares(graph, 6) * seeds * num_walks
    assert np.all(np.abs(total - expected) <= 4 * np.sqrt(expected))


@pytest.mark.parametrize(
    "graph",
    [nx.barbell_graph(4, 2), nx.wheel_graph(12), nx.gnm_random_graph(25, 45, seed=0)],
    ids=["barbell", "wheel", "leaves"],
)
@pytest.mark.parametrize("length", [3, 7])
def test_many_walks_match_exact_enumeration(graph, length, device):
    found = walker_of(graph, device=device).returns(None, 100_000, length)
    expected = 100_000 * exact_shares(graph, length)
    assert found.dtype == np.int32 and not found[:, :3].any()
    assert np.all(np.abs(found - expected) <= np.sqrt(expected))


def test_identical_nodes_get_nearly_identical_counts(device):
    """Whatever the order of their neighbours. There are 24 walks of 4 steps, and 96 of 6."""
    cube = nx.convert_node_labels_to_integers(nx.hypercube_graph(3))
    cubes = nx.disjoint_union_all([cube] * 50)
    shuffled = nx.relabel_nodes(cubes, dict(enumerate(np.random.default_rng(0).permutation(400))))
    found = walker_of(shuffled, device=device).returns(None, 200, 6)
    expected = 200 * exact_shares(cube, 6)[0]
    independent_spread = np.sqrt(expected * (1 - expected / 200))
    assert found[:, 4].std() < independent_spread[4] / 4
    assert found[:, 6].std() < independent_spread[6] / 1.5


def test_a_row_depends_only_on_the_graph_the_seed_and_the_node(device):
    graph = nx.powerlaw_cluster_graph(900, 3, 0.3, seed=0)
    expected = walker_of(graph, seed=5, threads=1).returns(None, 450, 6)
    assert not np.array_equal(expected, walker_of(graph, seed=6).returns(None, 450, 6))
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) % 7 for edge in graph.edges}, "weight")
    walker, nodes = walker_of(graph, seed=5, threads=3, device=device), [899, 0, 450, 0, 17]
    assert np.array_equal(walker.returns(None, 450, 6), expected)
    assert np.array_equal(walker.returns(nodes, 450, 6), expected[nodes])
    assert np.array_equal(walker.returns(nodes, 450, 4), expected[nodes, :5])
    assert walker.returns([], 450, 6).shape == (0, 7)


@pytest.mark.parametrize(
    ("request_", "name"),
    [(([9], 5, 4), "nodes"), (([0], 0, 4), "num_walks"), (([0], 5, 20), "length")],
)
def test_a_bad_request_is_refused_by_name(request_, name):
    with pytest.raises(StoneError, match=f"{name} must be"):
        walker_of(nx.cycle_graph(4)).returns(*request_)


def test_a_small_tree_of_walks_is_counted_almost_exactly():
    graph = nx.house_x_graph()
    expected = 400 * exact_shares(graph, 5)
    error = walker_of(graph).returns(None, 400, 5) - expected
    independent_variance = expected * (1 - expected / 400)
    assert np.abs(error).max() < 4
    assert (error**2).sum() < independent_variance.sum() / 25


def test_a_directed_graph_is_refused():
    with pytest.raises(StoneError, match="undirected"):
        Walker(Graph.from_edges([0, 1], [1, 2], directed=True)).returns(None, 10, 4)
