import json
from dataclasses import replace
from itertools import permutations
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.ids import index_nodes
from stone.runtime import parallel

NODE = st.integers(0, 7)
ROWS = st.lists(st.tuples(NODE, NODE, st.sampled_from([0, 0.3, 2, 3, 1e8, 1e-9])), max_size=60)


def build(rows, weighted, **settings):
    source, target, weights = ([row[i] for row in rows] for i in range(3))
    return Graph.from_edges(source, target, weights if weighted else None, **settings)


@given(ROWS, st.booleans(), st.booleans(), st.sampled_from([3, parallel.SPAN]))
def test_the_csr_matches_a_dense_sum(rows, weighted, directed, span):
    expected = np.zeros((8, 8))
    for source, target, weight in rows:
        expected[source, target] += (source != target) * (weight if weighted else 1)
    if not directed and not np.array_equal(*np.float32([expected, expected.T])):
        expected = expected + expected.T
    with mock.patch.object(parallel, "SPAN", span):
        graph = build(rows, weighted, directed=directed, ids=range(8))
    assert graph.adjacency().has_canonical_format
    assert graph.indptr.dtype == graph.indices.dtype == np.int32
    actual = graph.adjacency().toarray()
    np.testing.assert_allclose(actual, expected if weighted else expected > 0, rtol=1e-6)


@given(ROWS, st.booleans(), st.sampled_from([3, parallel.SPAN]))
def test_the_notes_account_for_every_row(rows, weighted, span):
    with mock.patch.object(parallel, "SPAN", span):
        graph = build(rows, weighted)
    arcs = {(a, b) for a, b, weight in rows if a != b and (weight or not weighted)}
    assert graph.num_edges + sum(graph.notes.values()) == len(rows)
    assert graph.notes.get("reverse_edges_merged", 0) == sum((b, a) in arcs for a, b in arcs) // 2


def test_merged_weights_are_bit_identical_in_any_row_order():
    # The sum lies on a float32 rounding boundary, where the smallest terms count only if first.
    rows = [(0, 1, 4 * weight) for weight in (1, 2**-24, 2**-53, 2**-53)]
    sums = {build(order, True).weights[0] for order in permutations(rows)}
    assert len(sums) == 1


def test_a_symmetric_listing_keeps_its_weights_and_any_other_adds_directions():
    assert Graph.from_edges([0, 1], [1, 0], [2, 2]).weights.tolist() == [2, 2]
    assert Graph.from_edges([0, 1], [1, 0], [2, 3]).weights.tolist() == [5, 5]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([10, -3, 9], [-3, 9, 10]),
        (["10", "-3", "9"], [-3, 9, 10]),
        (np.array([10.0, 9.0]), [9, 10]),
        ([2**63 - 1, -(2**63)], [-(2**63), 2**63 - 1]),
        (np.array([2**64 - 1, 9], np.uint64), ["9", str(2**64 - 1)]),
        ([10**25, 9], ["9", str(10**25)]),
        (["10", "09", "9"], ["09", "10", "9"]),
        (["é", "😀", "\uffee", "Z", "a"], ["Z", "a", "é", "\uffee", "😀"]),
        ([2, "a"], ["2", "a"]),
    ],
)
def test_integer_ids_sort_by_value_and_others_by_code_point(ids, expected):
    graph = Graph.from_edges(ids[:1], ids[1:2], ids=ids)
    assert (list(graph.ids), graph.ids.name) == (expected, "node")
    assert graph.degrees.sum() == 2


@pytest.mark.parametrize(
    ("arguments", "ids", "expected"),
    [
        (([1, 2], [2]), None, "2 sources but 1 targets"),
        (([1, None], [2, 3]), None, "row 2 has no node id"),
        (([1.5], [2]), None, "whole numbers or text"),
        (([1], [2], [-1]), None, "edge from 1 to 2 has weight -1"),
        (([1], [2], [np.nan]), None, "has weight nan"),
        (([1], [2], ["much"]), None, "must be real numbers"),
        (([1], [2], [1, 2]), None, "weights have shape"),
        (([1, 1], [2, 2], [3e38, 3e38]), None, "scale them down"),
        (([1], [2]), [1], "node 2 is listed 0 times"),
        (([1], [2]), [1, 2, "1"], "node 1 is listed 2 times"),
    ],
)
def test_bad_edges_are_refused(arguments, ids, expected):
    with pytest.raises(StoneError, match=expected):
        Graph.from_edges(*arguments, ids=ids)


@pytest.fixture
def path():
    graph = Graph.from_edges(["9", "10", "a"], ["10", "a", "b"], [2, 3, 4])
    rows = np.arange(4)
    return replace(graph, features=rows[:, None] * 1.0, labels=rows - 1, split=rows % 3)


def test_a_subgraph_is_canonical_and_carries_its_node_data(path):
    assert list(path.ids) == ["10", "9", "a", "b"]
    for nodes in ([1, 0], np.array([True, True, False, False])):
        part = path.subgraph(nodes)
        assert (list(part.ids), part.weights.tolist()) == ([9, 10], [2, 2])
        assert part.features[:, 0].tolist() == part.split.tolist() == [1, 0]
        assert part.labels.tolist() == [0, -1]


def test_without_edges_removes_both_directions_and_keeps_the_nodes(path):
    assert np.array_equal(path.edges(), [[0, 0, 2], [1, 2, 3]])
    rest = path.without_edges(np.array([False, True, False]))
    assert np.array_equal(rest.edges(), [[0, 2], [1, 3]])
    assert rest.weights.tolist() == [2, 2, 4, 4]
    assert rest.features is path.features
    with pytest.raises(StoneError, match="one boolean for each"):
        path.without_edges(np.array([1]))


@given(ROWS, st.booleans())
def test_undirected_equals_reading_without_direction(rows, weighted):
    expected = build(rows, weighted)
    graph = build(rows, weighted, directed=True).undirected()
    assert (graph.adjacency() != expected.adjacency()).nnz == 0
    assert graph.undirected() is graph


def test_a_node_with_only_incoming_edges_is_not_isolated():
    graph = Graph.from_edges([0, 2], [1, 2], directed=True)
    summary = json.loads(json.dumps(graph.summary()))
    assert (summary["isolated_nodes"], summary["components"]) == (1, 2)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("edges", [0, 300, 1100, 5000])
def test_components_are_counted_as_scipy_counts_them(directed, edges):
    ends = np.random.default_rng(edges).integers(2000, size=(2, edges))
    graph = Graph.from_edges(*ends, directed=directed, ids=np.arange(2000))
    count, component = connected_components(graph.adjacency(), connection="weak")
    summary = graph.summary()
    assert summary["components"] == count
    assert summary["isolated_nodes"] == np.count_nonzero(np.bincount(component) == 1)


def test_the_repr_gives_the_sizes(path):
    assert repr(path) == "Graph(4 nodes, 3 weighted edges, 1 features, 3 labelled nodes)"


@given(st.lists(st.lists(st.text("abAB😀", max_size=9), max_size=400), min_size=1, max_size=3))
def test_text_ids_are_numbered_as_a_sorted_set_would(chunks):
    column = pa.chunked_array([pa.array(["x", *chunk])[1:] for chunk in chunks], pa.string())
    many = [f"n{i % 1500}" for i in range(4000)]  # enough to make the table grow
    with mock.patch("stone.graph.ids.SPAN", 9):
        ids, positions = index_nodes(column, many)
    assert list(ids) == sorted({*column.to_pylist(), *many})
    assert [list(ids[found]) for found in positions] == [column.to_pylist(), many]
