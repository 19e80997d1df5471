"""Build a graph from another library's, without importing that library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stone.errors import StoneError
from stone.graph.columns import weight_column
from stone.graph.graph import Graph
from stone.graph.ids import as_id_column
from stone.graph.labels import with_labels
from stone.graph.node_data import with_features
from stone.graph.options import Options


def from_attributes(
    ids: Any,
    ends: Any,
    attributes: Mapping[str, Sequence[Any]],
    one_way: bool | Sequence[bool],
    options: Options,
) -> Graph:
    """Read edges, as pairs of positions in ``ids``, from a source that knows their directions.

    ``one_way`` holds for all edges or is given for each. An edge with no weight weighs 1, as it
    does in NetworkX's own algorithms.
    """
    ends = np.asarray(ends, np.int64).reshape(-1, 2)
    has_direction = bool(np.any(one_way))
    options.check_direction(has_direction or not len(ends))
    names = list(attributes)
    chosen = weight_column(names, options.weight)
    weights = None
    if chosen is not None:
        weights = pd.Series(attributes[names.pop(chosen)], dtype=object)
        weights = weights.mask(weights.isna() | (weights == ""), 1).to_numpy()
    if options.directed and not np.all(one_way):
        both_ways = np.flatnonzero(np.logical_not(one_way))
        ends = np.concatenate([ends, ends[both_ways, ::-1]])
        weights = None if weights is None else np.append(weights, weights[both_ways])
    # One conversion for all ids, so that 1.0 or True is spelled alike in every column.
    ids = as_id_column(ids)
    source, target = ids.take(ends[:, 0]), ids.take(ends[:, 1])
    graph = Graph.from_edges(source, target, weights, directed=options.directed, ids=ids)
    return graph.with_notes(
        unused_columns=names, directions_ignored=has_direction and not options.directed
    )


def by_name(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Turn one dict for each edge into one list for each attribute."""
    keys = dict.fromkeys(key for record in records for key in record)
    return {str(key): [record.get(key) for record in records] for key in keys}


def own_names(*choices: Sequence[Any]) -> Sequence[Any] | None:
    """The first of these lists in which every node has a name of its own."""
    for names in choices:
        if len(set(names)) == len(names) > 0 and not any(
            pd.isna(n) is True or n == "" for n in names
        ):
            return names
    return None


def from_networkx(graph: Any, options: Options) -> Graph:
    edges = list(graph.edges(data=True))
    position = {node: i for i, node in enumerate(graph)}
    ends = [position[node] for edge in edges for node in edge[:2]]
    attributes = by_name([data for _, _, data in edges])
    ids = list(graph)
    return from_attributes(ids, ends, attributes, graph.is_directed(), options).in_order(ids)


def from_igraph(graph: Any, options: Options) -> Graph:
    named = (graph.vs[key] for key in ("name", "_nx_name") if key in graph.vs.attributes())
    ids = own_names(*named) or np.arange(graph.vcount())
    attributes = {name: graph.es[name] for name in graph.es.attributes()}
    result = from_attributes(ids, graph.get_edgelist(), attributes, graph.is_directed(), options)
    return result.in_order(ids)


def from_dgl(graph: Any, options: Options) -> Graph:
    if not graph.is_homogeneous:
        raise StoneError("this DGLGraph has several node or edge types: use dgl.to_homogeneous")
    features, labels = (graph.ndata.get(key) for key in ("feat", "label"))
    return _from_tensors(graph.edges(), graph.num_nodes(), graph.edata, features, labels, options)


def from_pyg(data: Any, options: Options) -> Graph:
    if getattr(data, "edge_index", None) is None:
        raise StoneError("this PyG graph has no edge_index: call its to_homogeneous(), or set one")
    edge_data = {key: getattr(data, key, None) for key in ("edge_weight", "weight", "edge_attr")}
    edge_data = {key: values for key, values in edge_data.items() if values is not None}
    features, labels = getattr(data, "x", None), getattr(data, "y", None)
    # y may as well describe the whole graph, or be a quantity.
    per_node = labels is not None and tuple(labels.shape[:1]) == (data.num_nodes,)
    if not per_node or np.nan_to_num(to_numpy(labels) % 1).any():
        labels = None
    return _from_tensors(data.edge_index, data.num_nodes, edge_data, features, labels, options)


def to_numpy(values: Any) -> Any:
    """A torch tensor as a numpy array. Anything else is returned as it is."""
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu().to_dense()
    narrow = tensor.is_floating_point() and tensor.element_size() < 4  # numpy lacks bfloat16
    return (tensor.float() if narrow else tensor).numpy()


def _from_tensors(
    ends: Any, size: int, edge_data: Mapping[str, Any], features: Any, labels: Any, options: Options
) -> Graph:
    names = list(edge_data)
    chosen = weight_column(names, options.weight)
    weights = None if chosen is None else to_numpy(edge_data[names.pop(chosen)]).ravel()
    source, target = map(to_numpy, ends)
    graph = Graph.from_edges(
        source, target, weights, directed=options.directed, ids=np.arange(size)
    ).with_notes(unused_columns=names)
    graph = graph.with_notes(directions_ignored=graph.merged_one_way_edges())
    graph = graph if features is None else with_features(graph, to_numpy(features))
    return graph if labels is None else with_labels(graph, to_numpy(labels))
