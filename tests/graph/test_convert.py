import copy
from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
import torch

from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.convert import as_graph
from stone.nn.backend import dgl

SOURCE, TARGET, WEIGHTS = [3, 0, 1, 2], [0, 1, 0, 3], [0.1, 2.0, 5.0, 7.0]
FORMS = [
    "frame",
    "grouped",
    "arrow",
    "records",
    "networkx",
    "igraph",
    "dgl",
    "pyg",
    "dense",
    "labelled",
    "torch",
    *(f"scipy {kind}" for kind in ("coo", "csr", "lil", "dok")),
]


def in_form(form, source, target, weights):
    frame = pd.DataFrame({"source": source, "target": target})
    if weights:
        frame["weight"] = weights
    if form == "frame":
        return frame
    if form == "grouped":
        return (
            frame.assign(calls=7)
            .rename(columns={"source": "p", "target": "q"})
            .groupby(["p", "q"])
            .sum()
        )
    if form == "arrow":
        return pa.table(frame)
    if form == "records":
        return frame.to_dict("records")
    if form == "igraph":
        attributes = {"weight": weights} if weights else {}
        return igraph.Graph(
            edges=[*zip(source, target, strict=True)], directed=True, edge_attrs=attributes
        )
    if form == "pyg":
        edge_weight = torch.tensor(weights) if weights else None
        return SimpleNamespace(
            edge_index=torch.tensor([source, target]), edge_weight=edge_weight, num_nodes=4
        )
    if form in ("dense", "labelled", "torch"):
        dense = in_form("scipy coo", source, target, weights).toarray()
        if form == "labelled":
            return pd.DataFrame(dense, list("0123"), list("0123")).iloc[::-1]
        return dense if form == "dense" else torch.tensor(dense).to_sparse()
    if form == "networkx":
        return nx.from_pandas_edgelist(
            frame, edge_attr=bool(weights) or None, create_using=nx.DiGraph
        )
    if form == "dgl":
        graph = dgl.graph((source, target))
        if weights:
            graph.edata["weight"] = torch.tensor(weights, requires_grad=True)[:, None]
        return graph
    return sp.coo_matrix((weights or [1] * len(source), (source, target))).asformat(form[-3:])


def assert_same(graph, expected):
    for part in ("ids", "indptr", "indices", "weights", "directed"):
        assert np.array_equal(getattr(graph, part), getattr(expected, part))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form, weights, directed):
    graph = as_graph(in_form(form, SOURCE, TARGET, weights), directed=directed)
    assert_same(graph, Graph.from_edges(SOURCE, TARGET, weights, directed=directed))


def test_an_undirected_graph_equals_its_symmetric_forms():
    karate = nx.karate_club_graph()
    both_ways = dgl.from_networkx(karate.to_directed(), edge_attrs=["weight"])
    for form in (nx.to_scipy_sparse_array(karate), nx.to_pandas_edgelist(karate), both_ways):
        assert_same(as_graph(form), as_graph(karate))


@pytest.mark.parametrize("form", FORMS)
def test_weight_false_ignores_the_weights(form):
    assert as_graph(in_form(form, SOURCE, TARGET, WEIGHTS), weight=False).weights is None


def test_inputs_are_left_unchanged():
    untidy = sp.csr_array(([1.0, 2, 3, 0], [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    frame = in_form("frame", SOURCE, TARGET, np.float32(WEIGHTS).tolist())
    matrix_before, frame_before = copy.deepcopy((untidy, frame))
    as_graph(untidy, features=untidy)
    as_graph(frame)
    assert np.array_equal(untidy.indices, matrix_before.indices)
    assert np.array_equal(untidy.data, matrix_before.data)
    pd.testing.assert_frame_equal(frame, frame_before)


def test_networkx_keeps_isolated_nodes_tuples_and_parallel_edges():
    graph = nx.MultiGraph([((0, 0), (0, 1), {"weight": 2, "colour": "red"}), ((0, 0), (0, 1))])
    graph.add_node((5, 5))
    result = as_graph(graph)
    assert list(result.ids) == ["(0, 0)", "(0, 1)", "(5, 5)"]
    assert result.weights.tolist() == [3, 3]
    assert result.notes["unused_columns"] == ["colour"]
    assert as_graph(nx.empty_graph("ab")).num_nodes == 2


def test_a_dgl_graph_brings_its_features_and_labels():
    graph = dgl.graph(([0], [1]), num_nodes=3)
    graph.ndata["feat"] = torch.eye(3, dtype=torch.bfloat16)
    graph.ndata["label"] = torch.tensor([4, -1, 2])
    result = as_graph(graph)
    assert np.array_equal(result.features, np.eye(3))
    assert (result.labels.tolist(), result.label_names) == ([1, -1, 0], ("2", "4"))


def test_frames_may_be_categorical_or_unnamed():
    frame = pd.DataFrame([["b", "a", 2], ["b", "c", 3]]).astype({0: "category"})
    assert as_graph(frame).notes == {"unused_columns": ["2"]}
    assert_same(as_graph(frame, weight=2), Graph.from_edges(["b", "b"], ["a", "c"], [2, 3]))


def test_features_and_labels_join_by_id():
    features = pd.DataFrame({"age": [3, 1, 2], "vip": [True, False, True]}, index=["c", "a", "b"])
    labels = pd.Series({"c": "x", "b": None})
    for table in (features, features.rename_axis("node").reset_index()):
        graph = as_graph(nx.path_graph("abc"), features=table, labels=labels)
        assert graph.features.tolist() == [[1, 0], [2, 1], [3, 1]]
        assert (graph.feature_names, graph.labels.tolist()) == (("age", "vip"), [-1, -1, 0])


@pytest.mark.parametrize(
    "labels", [["b", np.nan, "a"], [1.0, np.nan, 0.0], [True, None, False], np.array([7, -1, 3])]
)
def test_bare_labels_may_have_gaps(labels):
    assert as_graph(nx.path_graph(3), labels=labels).labels.tolist() == [1, -1, 0]


def test_a_graph_passes_through():
    graph = Graph.from_edges([0], [1], directed=True)
    assert as_graph(graph) is graph


@pytest.mark.parametrize(
    ("graph", "settings", "expected"),
    [
        ("calls.csv", {}, "read_graph"),
        (sp.eye_array(2, 3), {}, "must be square"),
        (sp.csr_array([[0, -1], [0, 0]]), {}, "has weight -1"),
        (sp.csr_array([[0, 1j], [0, 0]]), {}, "real numbers"),
        (nx.Graph([(1, "1")]), {}, "node 1 is listed 2 times"),
        (nx.path_graph(2), {"source": "a"}, "`source` does not apply"),
        (nx.path_graph(2), {"directed": True}, "`directed` does not apply"),
        (nx.path_graph(2), {"weight": "cost"}, "`weight=cost` matches none"),
        (nx.path_graph("ab"), {"features": np.eye(2)}, "needs the ids 0 to n−1"),
        (nx.path_graph(2), {"features": [[1], [np.inf]]}, "feature 1 of node 1"),
        (nx.path_graph(2), {"features": sp.csr_array([[0, 1], [0, np.nan]])}, "2 of node 1"),
        (nx.path_graph(2), {"features": [[1], [1, 2]]}, "real numbers"),
        (nx.path_graph(2), {"labels": [0.5, 1]}, "node 0 is a fraction"),
        (pd.DataFrame(columns=["a", "b", "c"]), {}, "`source` and `target`"),
        (dgl.heterograph({("a", "to", "b"): ([0], [0])}), {}, "to_homogeneous"),
    ],
)
def test_unusable_input_is_refused(graph, settings, expected):
    with pytest.raises(StoneError, match=expected):
        as_graph(graph, **settings)


@pytest.mark.parametrize("nodes", [[5, 30, 2, 7], ["10", "b", "9", "a"], [(1, 0), 3, "a", (0, 1)]])
def test_a_graph_keeps_its_own_node_order_through_every_method(nodes):
    graph = as_graph(nx.path_graph(nodes, nx.DiGraph), directed=True)
    names = list(map(str, nodes))
    for derived in (graph, graph.undirected(), graph.without_edges(np.array([True, False, True]))):
        assert list(map(str, derived.ids[derived.order])) == names
    part = graph.subgraph(graph.order[[2, 0]])
    assert list(map(str, part.ids[part.order])) == [names[0], names[2]]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_bare_edges_are_read_as_rows_or_as_an_edge_index(count):
    source, target = [3, 0, 1, 2][:count], [4, 5, 0, 3][:count]
    pairs = list(zip(source, target, strict=True))
    index = torch.tensor([source, target])
    for form in (pairs, set(pairs), np.array(pairs), index, tuple(index), nx.DiGraph(pairs).edges):
        assert_same(as_graph(form, directed=True), Graph.from_edges(source, target, directed=True))


def test_a_third_number_is_a_weight_only_when_chosen():
    triples = [("a", "b", 2), ("b", "c", 3)]
    assert as_graph(triples).weights is None
    assert as_graph(triples, weight=3).weights.tolist() == [2, 2, 3, 3]


def test_a_named_igraph_keeps_its_names_and_their_order():
    graph = as_graph(igraph.Graph.TupleList([("cy", "ann"), ("ann", "bob")]))
    assert list(graph.ids[graph.order]) == ["cy", "ann", "bob"]


def test_a_pyg_graph_brings_its_features_and_only_labels_of_nodes():
    data = SimpleNamespace(edge_index=torch.tensor([[0], [1]]), num_nodes=3, x=torch.eye(3))
    data.y = torch.tensor([1, 0, 1])
    assert np.array_equal(as_graph(data).features, np.eye(3))
    assert as_graph(data).labels.tolist() == [1, 0, 1]
    data.y = torch.tensor([1])
    assert as_graph(data).labels is None


def test_several_graphs_stand_side_by_side_each_in_its_own_order():
    may = as_graph(nx.path_graph("cab"), features=pd.DataFrame({"age": [3, 1, 2]}, list("cab")))
    june = as_graph([("a", "d")], features=pd.DataFrame({"age": [4, 5]}, list("ad")))
    graph = as_graph({"may": may, "june": june})
    assert list(graph.ids[graph.order]) == ["may:c", "may:a", "may:b", "june:a", "june:d"]
    assert graph.features[graph.order, 0].tolist() == [3, 1, 2, 4, 5]
    assert graph.degrees[graph.order].tolist() == [1, 2, 1, 1, 1]
    with pytest.raises(StoneError, match="the graphs 0 and 1 differ in their features"):
        as_graph([may, nx.path_graph(2)])


def test_a_bare_array_goes_by_id_and_warns_where_the_graph_has_another_order():
    with pytest.warns(UserWarning, match="index=list"):
        graph = as_graph(nx.path_graph([2, 0, 1]), features=np.arange(3.0))
    assert graph.features[:, 0].tolist() == [0, 1, 2]
