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
