"""Put several graphs side by side as one, so that they can share one set of roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph.edge_table import prefixed
from stone.graph.graph import Graph
from stone.graph.ids import Numbering, index_nodes
from stone.graph.labels import with_labels
from stone.graph.node_data import with_features


def side_by_side(graphs: Mapping[str, Graph], keep_order: bool) -> Graph:
    """No node is shared: node ann of the graph called may becomes may:ann.

    With ``keep_order``, results list the first graph's nodes, then the second's, and so on.
    """
    _check_alike(graphs)
    parts = list(graphs.values())
    ids, positions = index_nodes(*(prefixed(name, graph.ids) for name, graph in graphs.items()))
    stacked = np.concatenate(positions)
    if len(ids) < len(stacked):
        raise StoneError("two graphs' names give their nodes the same ids: use names with no colon")
    edges = [graph.edges() for graph in parts]
    ends = [
        np.concatenate([moved[pair[end]] for moved, pair in zip(positions, edges, strict=True)])
        for end in (0, 1)
    ]
    weights = None
    if any(graph.weights is not None for graph in parts):
        weights = np.concatenate([graph.edge_weights() for graph in parts])
    union = Graph.from_numbering(Numbering(ids, ends), weights, parts[0].directed)
    if keep_order:
        pairs = zip(positions, parts, strict=True)
        own = [moved if graph.order is None else moved[graph.order] for moved, graph in pairs]
        union = union.in_order(pa.array(ids).take(np.concatenate(own)))
    union = _with_node_data(union, parts, stacked)
    return replace(union, notes=_summed_notes(parts)).with_notes(graphs_side_by_side=len(parts))


def _check_alike(graphs: Mapping[str, Graph]) -> None:
    def traits(graph: Graph) -> dict[str, Any]:
        width = None if graph.features is None else graph.features.shape[1]
        table = graph.feature_table
        names = graph.feature_names if table is None else tuple(table.columns)
        several = graph.labels is not None and graph.labels.ndim > 1
        return {
            "having directions": graph.directed,
            "their features": sorted(names) if names else width,
            "their columns of labels": graph.label_names if several else None,
        }

    (first, usual), *others = ((name, traits(graph)) for name, graph in graphs.items())
    for name, found in others:
        for trait in (trait for trait in usual if found[trait] != usual[trait]):
            raise StoneError(f"the graphs {first} and {name} differ in {trait}: read them alike")


def _with_node_data(union: Graph, parts: list[Graph], stacked: np.ndarray) -> Graph:
    index, rows = union.ids[stacked], stacked.argsort()
    if any(sp.issparse(graph.features) for graph in parts):
        features = sp.csr_array(sp.vstack([sp.csr_array(graph.features) for graph in parts]))
        union = replace(union, features=features[rows])
    elif parts[0].features is not None:
        union = with_features(union, pd.concat(map(_feature_frame, parts)).set_axis(index))
    if parts[0].labels is not None and parts[0].labels.ndim > 1:
        labels = np.concatenate([graph.labels for graph in parts])
        return replace(union, labels=labels[rows], label_names=parts[0].label_names)
    if any(graph.labels is not None for graph in parts):
        return with_labels(union, pd.Series(np.concatenate([*map(_classes, parts)]), index))
    return union


def _feature_frame(graph: Graph) -> pd.DataFrame:
    if graph.feature_table is not None:
        return graph.feature_table
    return pd.DataFrame(graph.features, columns=graph.feature_names)


def _classes(graph: Graph) -> np.ndarray:
    if graph.labels is None:
        return np.full(graph.num_nodes, None)
    names = graph.label_names or map(str, range(graph.labels.max() + 1))
    return np.array([*names, None], object)[graph.labels]


def _summed_notes(graphs: list[Graph]) -> dict[str, Any]:
    notes: dict[str, Any] = {}
    for key, note in (item for graph in graphs for item in graph.notes.items()):
        if isinstance(note, list):
            notes[key] = list(dict.fromkeys([*notes.get(key, []), *note]))
        else:
            notes[key] = notes.get(key, 0) + note if type(note) is int else note
    return notes
