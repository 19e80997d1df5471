"""Accept the graph types of other libraries, without importing those libraries."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph.columns import Column, edge_columns, weight_column
from stone.graph.graph import Graph, require_room
from stone.graph.ids import as_id_column
from stone.graph.labels import label_source, with_labels
from stone.graph.node_data import with_features


def as_graph(
    graph: Any,
    *,
    directed: bool = False,
    weight: Column = None,
    source: Column = None,
    target: Column = None,
    features: Any = None,
    labels: Any = None,
    label: Column = None,
) -> Graph:
    """Return a ``Graph`` for any supported graph type, leaving the input unchanged.

    Parameters
    ----------
    graph : Graph, scipy sparse matrix, NetworkX graph, DGLGraph or DataFrame of edges
        A DGLGraph brings its ``ndata["feat"]`` and ``ndata["label"]``.
    directed : bool
        Keep the direction of the edges. Without it, even a ``DiGraph`` is read as undirected.
    weight : str, int or False
        The column or edge attribute that holds weights. By default it is one called weight, or a
        matrix's values; ``False`` ignores them.
    source, target : str or int
        A DataFrame's endpoint columns, by name or by number from 1.
    features, labels : DataFrame or Series indexed by node id, or an array for ids 0 … n−1
    label : str or int
        The column of classes, by name or by number from 1. Without ``labels`` it is taken out of
        the features. By default it is the one called label or class.

    >>> as_graph(pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"]}), directed=True)
    Graph(3 nodes, 2 directed edges)
    """
    if isinstance(graph, pd.DataFrame):
        result = from_frame(graph, directed, weight, source, target)
    else:
        refuse_settings(f"a {type(graph).__name__}", source=source, target=target)
        result = _from_graph_object(graph, directed, weight)
    if features is not None:
        result = with_features(result, features)
    labels = label_source(features, labels, label)
    return result if labels is None else with_labels(result, labels, label)


def refuse_settings(kind: str, **settings: Any) -> None:
    """Raise if any of these settings, none of which applies to ``kind``, is set."""
    for name, value in settings.items():
        if value is not None:
            raise StoneError(f"dataset.{name} does not apply to {kind}: leave it unset")


def from_frame(
    frame: pd.DataFrame, directed: bool, weight: Column, source: Column, target: Column
) -> Graph:
    """Read a table with one row per edge."""
    names = list(map(str, frame.columns))
    numbered = names == [str(i) for i in range(len(names))]
    if numbered and (source, target) == (None, None) and len(names) > 1:
        source, target = names[:2]
    columns = edge_columns(names, source, target, weight)
    weights = None if columns.weight is None else frame.iloc[:, columns.weight]
    ends = frame.iloc[:, columns.source], frame.iloc[:, columns.target]
    graph = Graph.from_edges(*ends, weights, directed=directed)
    return graph.with_notes(unused_columns=columns.unused)


def from_matrix(matrix: Any, directed: bool, weight: Column, first_id: int = 0) -> Graph:
    """Read an adjacency matrix. One that holds only 0 and 1 is unweighted."""
    refuse_settings("a matrix, whose values are its weights", weight=weight or None)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise StoneError(
            f"an adjacency matrix must be square, but this one has shape {matrix.shape}: "
            "give the graph as a table of edges"
        )
    require_room(matrix.shape[0], matrix.size)
    entries = sp.coo_array(matrix)
    rows, columns, values = entries.row, entries.col, entries.data
    if weight is False or ((values == 0) | (values == 1)).all():
        rows, columns, values = rows[values != 0], columns[values != 0], None
    ids = np.arange(matrix.shape[0]) + first_id
    return Graph.from_edges(rows + first_id, columns + first_id, values, directed=directed, ids=ids)


def from_attributes(
    ends: tuple[Any, Any],
    ids: Any,
    attributes: Mapping[str, Any],
    *,
    has_direction: bool,
    directed: bool,
    weight: Column,
) -> Graph:
    """Read edges that come with named attributes, from a source that knows if it is directed."""
    check_direction(has_direction, directed)
    names = list(attributes)
    chosen = weight_column(names, weight)
    weights = None if chosen is None else attributes[names.pop(chosen)]
    graph = Graph.from_edges(*ends, weights, directed=directed, ids=ids)
    return graph.with_notes(unused_columns=names, directions_ignored=has_direction and not directed)


def check_direction(has_direction: bool, directed: bool) -> None:
    """Refuse to invent directions for edges that are declared to have none."""
    if directed and not has_direction:
        raise StoneError("dataset.directed does not apply to an undirected graph: leave it unset")


def _from_graph_object(graph: Any, directed: bool, weight: Column) -> Graph:
    if isinstance(graph, Graph):
        check_direction(graph.directed, directed)
        refuse_settings("a Graph, which is already built", weight=weight)
        return graph
    if sp.issparse(graph):
        return from_matrix(graph, directed, weight)
    classes = {(base.__module__.partition(".")[0], base.__name__) for base in type(graph).__mro__}
    if ("networkx", "Graph") in classes:
        return _from_networkx(graph, directed, weight)
    if ("dgl", "DGLGraph") in classes:
        return _from_dgl(graph, directed, weight)
    raise StoneError(
        f"a {type(graph).__name__} is not a graph: pass a scipy sparse matrix, a NetworkX graph, "
        "a DGLGraph, a DataFrame of edges or the result of stone.read_graph(path)"
    )


def _from_networkx(graph: Any, directed: bool, weight: Column) -> Graph:
    edges = list(graph.edges(data=True))
    keys = dict.fromkeys(key for _, _, data in edges for key in data)
    # As in NetworkX's own algorithms, an edge with no weight weighs 1.
    attributes = {str(key): [data.get(key, 1) for _, _, data in edges] for key in keys}
    # One conversion for all ids, so that 1.0 or True is spelled alike in every column.
    ids = as_id_column(list(graph))
    position = {node: i for i, node in enumerate(graph)}
    sources, targets = (np.array([position[edge[end]] for edge in edges], int) for end in (0, 1))
    return from_attributes(
        (ids.take(sources), ids.take(targets)),
        ids,
        attributes,
        has_direction=graph.is_directed(),
        directed=directed,
        weight=weight,
    ).in_order(ids)


def _from_dgl(graph: Any, directed: bool, weight: Column) -> Graph:
    if not graph.is_homogeneous:
        raise StoneError("this DGLGraph has several node or edge types: use dgl.to_homogeneous")
    names = list(graph.edata)
    chosen = weight_column(names, weight)
    weights = None if chosen is None else _to_numpy(graph.edata[names.pop(chosen)]).ravel()
    sources, targets = map(_to_numpy, graph.edges())
    ids = np.arange(graph.num_nodes())
    result = Graph.from_edges(sources, targets, weights, directed=directed, ids=ids)
    for key, attach in (("feat", with_features), ("label", with_labels)):
        if key in graph.ndata:
            result = attach(result, _to_numpy(graph.ndata[key]))
    return result.with_notes(unused_columns=names)


def _to_numpy(tensor: Any) -> np.ndarray:
    tensor = tensor.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()  # numpy lacks bf16
