"""Build a graph from another library's, without importing that library."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress, count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stone.errors import StoneError
from stone.graph.columns import weight_column
from stone.graph.graph import Graph, check_listed_once
from stone.graph.ids import number_nodes
from stone.graph.labels import with_labels
from stone.graph.node_data import with_features
from stone.graph.options import Options


def from_attributes(
    ids: Any,
    ends: Any,
    attributes: Mapping[str, Sequence[Any]],
    one_way: bool | Sequence[bool] | np.ndarray,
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
    numbering = number_nodes(ids)
    check_listed_once(numbering.ids, listed := numbering.positions[0])
    found = pa.array(listed).take(ends.ravel()).to_numpy()  # it refuses a negative position
    numbering = numbering._replace(positions=[found[::2], found[1::2]])
    graph = Graph.from_numbering(numbering, weights, options.directed)
    return graph.with_notes(
        unused_columns=names, directions_ignored=has_direction and not options.directed
    )


def by_name(records: Sequence[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Turn one dict for each edge into one list for each attribute."""
    keys = dict.fromkeys(chain.from_iterable(records))
    return {str(key): [record.get(key) for record in records] for key in keys}


def positions_among(nodes: Iterable[Any], ends: Sequence[Any]) -> tuple[list[Any], np.ndarray]:
    """The nodes, followed by any ends that they leave out, and each end's position among those."""
    numbers = count()
    position = defaultdict(numbers.__next__, zip(dict.fromkeys(nodes), numbers, strict=False))
    found = np.fromiter(map(position.__getitem__, ends), np.int64, len(ends))
    return list(position), found


def own_names(*choices: Sequence[Any]) -> Sequence[Any] | None:
    """The first of these lists in which every node has a name of its own."""
    for names in choices:
        distinct = len(set(names)) == len(names) > 0 and "" not in names
        if distinct and not pd.isna(np.fromiter(names, object, len(names))).any():
            return names
    return None


def from_networkx(graph: Any, options: Options) -> Graph:
    """It reads the dicts of neighbours, since ``graph.edges`` makes a tuple for each edge."""
    ids, around = list(graph), dict(graph.adjacency())
    position = {node: i for i, node in enumerate(ids)}
    lists = [around[node] for node in ids]
    targets = np.fromiter(map(position.__getitem__, chain.from_iterable(lists)), np.int64)
    sources = np.repeat(np.arange(len(ids)), list(map(len, lists)))
    listed = (sources <= targets) | graph.is_directed()
    data = list(compress(chain.from_iterable(own.values() for own in lists), listed.tolist()))
    ends = np.column_stack([sources[listed], targets[listed]])
    if graph.is_multigraph():
        ends = ends.repeat(list(map(len, data)), axis=0)
        data = [parallel for by_key in data for parallel in by_key.values()]
    attributes = by_name(data)
    return from_attributes(ids, ends, attributes, graph.is_directed(), options).in_order(ids)


def igraph_ends(graph: Any) -> np.ndarray:
    return np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())


def from_igraph(graph: Any, options: Options) -> Graph:
    named = (graph.vs[key] for key in ("name", "_nx_name") if key in graph.vs.attributes())
    ids = own_names(*named) or np.arange(graph.vcount())
    attributes = {name: graph.es[name] for name in graph.es.attributes()}
    result = from_attributes(ids, igraph_ends(graph), attributes, graph.is_directed(), options)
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
