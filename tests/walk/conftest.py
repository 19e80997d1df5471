import networkx as nx
import numpy as np
import pytest

from stone.graph import Graph
from stone.runtime.native import core

GPU_PROBLEM = core.cuda_problem()
ON_GPU = pytest.param("cuda", marks=pytest.mark.skipif(bool(GPU_PROBLEM), reason=GPU_PROBLEM))


@pytest.fixture(params=["cpu", ON_GPU])
def device(request):
    return request.param


@pytest.fixture(params=["plain", "weighted", "directed", "weighted directed"])
def kind(request):
    return request.param


def graph_of_kind(edges, num_nodes, kind):
    source, target = np.transpose(edges)
    weights = 1 + (7 * source + 3 * target) % 5 if "weighted" in kind else None
    directed, ids = "directed" in kind, np.arange(num_nodes)
    return Graph.from_edges(source, target, weights, directed=directed, ids=ids)


@pytest.fixture
def tiny(kind):
    """Two cycles and a tail. Node 5 is a dead end when directed, and node 6 is isolated."""
    return graph_of_kind([(0, 1), (1, 2), (2, 0), (2, 3), (3, 0), (3, 4), (4, 5), (0, 4)], 7, kind)


@pytest.fixture
def medium(kind):
    """Hubs, leaves and isolated nodes, and enough of them to keep several threads busy."""
    edges = np.array(nx.powerlaw_cluster_graph(900, 2, 0.3, seed=0).edges)
    return graph_of_kind(np.random.default_rng(0).permuted(edges, axis=1), 910, kind)


@pytest.fixture
def exact_walks():
    """Return the plain oracle: every walk from a node, with its probability."""

    def enumerate_walks(graph, start, length):
        matrix = graph.adjacency().toarray().astype(float)

        def extend(walk, probability):
            row = matrix[walk[-1]]
            if len(walk) > length or not row.any():
                yield walk, probability
                return
            for node in np.flatnonzero(row):
                yield from extend((*walk, int(node)), probability * row[node] / row.sum())

        return extend((start,), 1.0)

    return enumerate_walks


@pytest.fixture
def assert_sampled_from():
    """Return a check that counts, by outcome, lie within five deviations of their expectation."""

    def check(counts, weights):
        assert set(counts) <= set(weights)
        total, total_weight = sum(counts.values()), sum(weights.values())
        for outcome, weight in weights.items():
            expected = total * weight / total_weight
            assert abs(counts.get(outcome, 0) - expected) <= 5 * expected**0.5 + 1, outcome

    return check
