"""Accept any graph in memory, without importing the library that it comes from."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph import libraries
from stone.graph.columns import named_ends
from stone.graph.frames import from_array, from_frame, from_rows
from stone.graph.graph import Graph
from stone.graph.labels import label_source, with_labels
from stone.graph.libraries import to_numpy
from stone.graph.matrices import from_matrix
from stone.graph.node_data import table_by_id, with_features
from stone.graph.options import Column, Options
from stone.graph.union import side_by_side

# By package, and then by the name of a class or of one of its bases.
GRAPH_CLASSES = {
    ("networkx", "Graph"): libraries.from_networkx,
    ("igraph", "Graph"): libraries.from_igraph,
    ("dgl", "DGLGraph"): libraries.from_dgl,
    ("torch_geometric", "BaseData"): libraries.from_pyg,
}


def as_graph(
    graph: Any,
    *,
    directed: bool = False,
    weight: Column = None,
    source: Column = None,
    target: Column = None,
    bipartite: bool | None = None,
    features: Any = None,
    labels: Any = None,
    label: Column = None,
) -> Graph:
    """Return a ``Graph`` for any supported graph type, leaving the input unchanged.

    Parameters
    ----------
    graph : a graph, or a list or dict of graphs
        A NetworkX, igraph, DGL or PyG graph; a pandas, polars or Arrow table of edges; an array or
        list of edges, or an ``edge_index``; or an adjacency matrix. DGL and PyG graphs bring their
        features and labels. Several graphs are put side by side, with ids such as ``may:ann``.
    directed : bool
        Keep the direction of the edges. Without it, even a ``DiGraph`` is read as undirected.
    weight : str, int or False
        The column or edge attribute that holds weights. By default it is one called weight, or a
        matrix's values; ``False`` ignores them.
    source, target : str or int
        A table's endpoint columns, by name or by number from 1.
    bipartite : bool
        Whether sources and targets are two kinds of node, so that user 1 is not item 1.
    features, labels : a table or Series indexed by node id, or an array for ids 0 … n−1
    label : str or int
        The column of classes, by name or by number from 1. Without ``labels`` it is taken out of
        the features. By default it is the one called label or class.

    >>> as_graph(pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"]}), directed=True)
    Graph(3 nodes, 2 directed edges)
    """
    options = Options(
        directed=directed, weight=weight, source=source, target=target, bipartite=bipartite
    )
    labels = label_source(features, labels, label)

    def convert(one: Any) -> Graph:
        result = from_object(one, options)
        if features is not None:
            result = with_features(result, _node_data(features, "features", result))
        if labels is not None:
            result = with_labels(result, _node_data(labels, "labels", result), label)
        return result

    if isinstance(graph, Mapping | list | tuple) and len(graph):
        parts = graph if isinstance(graph, Mapping) else dict(enumerate(graph[:1]))
        if all(map(_is_graph, parts.values())):
            named = graph.items() if isinstance(graph, Mapping) else enumerate(graph)
            return side_by_side({str(name): convert(part) for name, part in named}, keep_order=True)
    return convert(graph)


def from_object(graph: Any, options: Options) -> Graph:
    """Convert one graph, of whatever type."""
    if isinstance(graph, Graph):
        options.check_direction(graph.directed)
        if options.weight is False:
            raise StoneError("`weight` does not apply to a Graph, which is already built")
        options.allow("a Graph, which is already built")
        return graph
    if convert := _converter(graph):
        options.allow(f"a {type(graph).__name__}", "weight")
        return convert(graph, options)
    if sp.issparse(graph):
        return from_matrix(graph, options)
    if isinstance(graph, pd.DataFrame | pd.Series):
        return from_frame(pd.DataFrame(graph), options)
    if _is_arrow_table(graph):
        table = pa.table(graph.collect() if hasattr(graph, "collect") else graph)
        return from_frame(table.to_pandas(), options)
    if hasattr(graph, "detach"):
        return _from_tensor(graph, options)
    if isinstance(graph, np.ndarray):
        records = graph.dtype.names is not None
        return from_frame(pd.DataFrame(graph), options) if records else from_array(graph, options)
    if isinstance(graph, Mapping) and not hasattr(graph, "data"):  # NetworkX's G.edges is both
        return _from_dict(graph, options)
    if hasattr(graph, "__iter__") and not isinstance(graph, str | bytes):
        return from_rows([to_numpy(row) for row in graph], options)
    fix = "read it with stone.read_graph(path)"
    if not isinstance(graph, str | bytes | os.PathLike):
        fix = "pass a NetworkX, igraph, DGL or PyG graph, a table or list of edges, or a matrix"
    raise StoneError(f"a {type(graph).__name__} is not a graph: {fix}")


def _converter(graph: Any) -> Any:
    classes = ((base.__module__.partition(".")[0], base.__name__) for base in type(graph).__mro__)
    found = next((GRAPH_CLASSES[key] for key in classes if key in GRAPH_CLASSES), None)
    is_like_pyg = not isinstance(graph, pd.DataFrame) and hasattr(graph, "edge_index")
    return found or (libraries.from_pyg if is_like_pyg else None)


def _is_arrow_table(graph: Any) -> bool:
    is_lazy = hasattr(type(graph), "collect_schema")
    return is_lazy or (hasattr(graph, "__arrow_c_stream__") and hasattr(graph, "schema"))


def _is_graph(part: Any) -> bool:
    """Whether an item of a list is a whole graph, and not an edge or a column of ids."""
    is_table = len(getattr(part, "shape", ())) == 2
    return isinstance(part, Graph) or is_table or bool(_converter(part)) or _is_arrow_table(part)


def _from_tensor(tensor: Any, options: Options) -> Graph:
    if str(tensor.layout) == "torch.strided":
        return from_array(to_numpy(tensor), options, columns_are_edges=True)
    entries = tensor.to_sparse_coo().coalesce()
    values, indices = to_numpy(entries.values()), to_numpy(entries.indices())
    return from_matrix(sp.coo_array((values, tuple(indices)), tuple(tensor.shape)), options)


def _from_dict(graph: Mapping[Any, Any], options: Options) -> Graph:
    """Columns by name, rows by number, or else each node's neighbours, perhaps with weights."""
    names = list(map(str, graph))
    ends = named_ends(names)
    if options.source is not None or (ends and len(names[ends[0]]) > 1):
        return from_frame(pd.DataFrame(dict(graph)), options)
    first = next(iter(graph.values()), None)
    if isinstance(first, dict) and {"source", "target"} <= first.keys() - graph.keys():
        return from_rows(list(graph.values()), options)  # pandas' orient="index"
    options.allow("a dict of neighbours", "weight")
    position = {node: i for i, node in enumerate(graph)}
    pairs, data = [], []
    for node, neighbours in graph.items():
        if isinstance(neighbours, str) or not hasattr(neighbours, "__iter__"):
            raise StoneError(f"this dict is not a graph: {node!r} needs a list of neighbours")
        for neighbour in neighbours:
            if isinstance(neighbour, dict | list):
                raise StoneError(f"this dict is not a graph: {node!r} needs a list of node ids")
            pairs.append((position[node], position.setdefault(neighbour, len(position))))
            value = neighbours[neighbour] if isinstance(neighbours, Mapping) else {}
            data.append(value if isinstance(value, Mapping) else {"weight": value})
    ids = list(position)
    result = libraries.from_attributes(ids, pairs, libraries.by_name(data), True, options)
    if not result.merged_one_way_edges():  # each edge is listed from both of its ends
        result.notes.pop("directions_ignored", None)
    return result.in_order(ids)


def _node_data(data: Any, what: str, graph: Graph) -> Any:
    data = to_numpy(data)
    if graph.order is not None and graph.ids.dtype.kind == "i" and table_by_id(data) is None:
        warnings.warn(
            f"row i of these {what} goes to the node whose id is i, but this graph lists its nodes "
            f"in another order. If the rows follow it, pass pd.DataFrame({what}, index=list(G))",
            stacklevel=4,
        )
    return data
