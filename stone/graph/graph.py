"""The graph that every stage works on: a canonical CSR with node ids and optional node data."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone import _core
from stone.errors import StoneError
from stone.graph.csr import NO_WEIGHTS, WEIGHT_RULE, build_csr, first_invalid_weight
from stone.graph.ids import Numbering, index_nodes, locate, number_edges, paired
from stone.graph.spelling import count_lookalikes
from stone.runtime.limits import SMALLER_INPUT, require_memory

MAX_NODES = 500_000_000
MAX_EDGES = 4_000_000_000  # a row number must fit in half of a sort key
# Peak use while a graph is built, beside its input.
BYTES_PER_NODE = 32
BYTES_PER_EDGE = {False: 10, True: 32}  # by whether it may have weights


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A simple graph in CSR form. Row ``i`` of everything belongs to node ``ids[i]``.

    Neighbour lists are sorted and hold no loops or repeats. An undirected edge is stored in both
    directions.
    """

    indptr: np.ndarray  # (n + 1,) int32, or int64 past 2**31 stored edges
    indices: np.ndarray  # (stored edges,) int32
    ids: pd.Index  # int64 or text, sorted, named "node"
    weights: np.ndarray | None = None  # (stored edges,) float32, positive and finite
    directed: bool = False
    features: np.ndarray | sp.csr_array | None = None  # (n, F) float32; NaN in an empty cell
    feature_names: tuple[str, ...] | None = None  # set when the features came with column names
    labels: np.ndarray | None = None  # (n,) class codes or (n, L) of 0 and 1; -1 where unknown
    label_names: tuple[str, ...] | None = None
    split: np.ndarray | None = None  # (n,) int8: 0 train, 1 validation, 2 test, -1 none of them
    notes: dict[str, Any] = field(default_factory=dict)  # what reading dropped, merged or ignored
    order: np.ndarray | None = None  # (n,) positions in ids: the node order that its source had
    feature_table: pd.DataFrame | None = None  # the typed columns, where features cannot hold them

    @classmethod
    def from_edges(
        cls,
        source: Any,
        target: Any,
        weights: Any = None,
        *,
        directed: bool = False,
        ids: Any = None,
    ) -> Graph:
        """Build a graph from the ids (integers or text) at the two ends of each edge.

        ``ids`` lists all nodes, for graphs with isolated ones. The order of the rows never matters.
        Self-loops and edges of weight zero are dropped, but their nodes stay. Repeated edges merge
        and their weights add up. So do the two directions of an undirected edge, unless every edge
        is listed both ways with one weight, as in a symmetric matrix. ``notes`` has the counts.

        >>> Graph.from_edges(["a", "b", "b"], ["b", "c", "a"])
        Graph(3 nodes, 2 edges)
        """
        if len(source) != len(target):
            raise StoneError(f"there are {len(source)} sources but {len(target)} targets")
        numbering = number_edges([source, target, [] if ids is None else ids])
        if ids is not None:
            check_listed_once(numbering.ids, numbering.positions[2])
        return cls.from_numbering(numbering, weights, directed)

    @classmethod
    def from_numbering(cls, numbering: Numbering, weights: Any, directed: bool) -> Graph:
        """Like ``from_edges``, for ends that are already positions among ids. It uses them up."""
        nodes, count = numbering.ids, len(numbering.positions[0])
        require_room(len(nodes), count, weights is not None)
        ends = numbering.take_ends()
        notes = {"self_loops_dropped": int(np.count_nonzero(ends[:, 0] == ends[:, 1]))}
        if weights is not None:
            weights = _checked_weights(weights, nodes, *ends.T)
            zeros = np.count_nonzero(np.not_equal(*ends[weights == 0].T))
            notes["zero_weight_edges_dropped"] = int(zeros)
        csr = build_csr(ends, weights, len(nodes), directed)
        graph = cls(csr.indptr, csr.indices, nodes, csr.weights, bool(directed))
        return graph.with_notes(
            **notes,
            repeated_edges_merged=count - sum(notes.values()) - csr.distinct_arcs,
            reverse_edges_merged=csr.distinct_arcs - graph.num_edges,
            id_spellings_merged=numbering.spellings_merged,
            ids_differing_in_case_or_final_dot=count_lookalikes(nodes),
        )

    @property
    def num_nodes(self) -> int:
        return len(self.indptr) - 1

    @property
    def num_edges(self) -> int:
        """The number of edges, counting an undirected edge once."""
        return len(self.indices) if self.directed else len(self.indices) // 2

    @property
    def degrees(self) -> np.ndarray:
        """Each node's number of neighbours (out-neighbours when directed)."""
        return np.diff(self.indptr)

    def adjacency(self) -> sp.csr_array:
        """The float32 adjacency matrix. It shares the graph's arrays, so do not write to it."""
        values = np.ones(len(self.indices), np.float32) if self.weights is None else self.weights
        return sp.csr_array((values, self.indices, self.indptr), shape=(self.num_nodes,) * 2)

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Source and target positions, sorted. An undirected edge comes once, lower end first."""
        rows, listed = self._listed_entries()
        return rows[listed], self.indices[listed]

    def edge_weights(self) -> np.ndarray:
        """The weight of each of ``edges()``, which is 1 in an unweighted graph."""
        return self.adjacency().data[self._listed_entries()[1]]

    def merged_one_way_edges(self) -> bool:
        """Whether it was read as undirected from edges that were not all listed both ways."""
        return not self.directed and self.notes.get("reverse_edges_merged", 0) < self.num_edges

    def without_edges(self, mask: np.ndarray) -> Graph:
        """Remove the edges where a boolean mask over ``edges()`` is true. Every node stays."""
        rows, listed = self._listed_entries()
        mask = np.asarray(mask)
        if mask.dtype != bool or mask.shape != (self.num_edges,):
            raise StoneError(f"the mask must hold one boolean for each of {self.num_edges} edges")
        listed[np.flatnonzero(listed)[mask]] = False
        return self._with_entries(rows, listed, self.directed)

    def undirected(self) -> Graph:
        """The graph that reading the same edges without ``directed`` gives."""
        return self._with_entries(*self._listed_entries(), False) if self.directed else self

    def subgraph(self, nodes: np.ndarray) -> Graph:
        """The graph induced by a boolean mask or by positions, with its node data and order."""
        chosen = np.unique(np.arange(self.num_nodes)[nodes])
        ids, (positions,) = index_nodes(self.ids[chosen])
        chosen = chosen[positions.argsort()]  # text ids that are all integers now sort by value
        matrix = self.adjacency()[chosen][:, chosen]
        matrix.sort_indices()
        return replace(
            self,
            indptr=matrix.indptr,
            indices=matrix.indices.astype(np.int32, copy=False),
            ids=ids,
            weights=None if self.weights is None else matrix.data,
            features=None if self.features is None else self.features[chosen],
            feature_table=None if self.feature_table is None else self.feature_table.iloc[chosen],
            labels=None if self.labels is None else self.labels[chosen],
            split=None if self.split is None else self.split[chosen],
            notes={},
            order=None if self.order is None else self.order.argsort()[chosen].argsort(),
        )

    def in_order(self, nodes: Any) -> Graph:
        """Record the order in which its source lists all nodes, which results then follow."""
        order = locate(nodes, self.ids)
        return replace(self, order=None if (np.diff(order) > 0).all() else order)

    def with_notes(self, **notes: Any) -> Graph:
        """Add to ``notes``, leaving out the zero and empty ones."""
        return replace(self, notes=self.notes | {key: note for key, note in notes.items() if note})

    def summary(self) -> dict[str, Any]:
        """The graph's counts and its notes, ready for JSON."""
        degrees = self.degrees.astype(np.int32, copy=False)
        components, isolated = _core.count_components(degrees, self.indices)
        return {
            "nodes": self.num_nodes,
            "edges": self.num_edges,
            "directed": self.directed,
            "weighted": self.weights is not None,
            "isolated_nodes": isolated,
            "components": components,
            "features": 0 if self.features is None else self.features.shape[1],
            "labelled_nodes": self._count_labelled(),
            **self.notes,
        }

    def __repr__(self) -> str:
        kind = "directed " * self.directed + "weighted " * (self.weights is not None)
        parts = [f"{self.num_nodes:,} nodes", f"{self.num_edges:,} {kind}edges"]
        if self.features is not None:
            parts.append(f"{self.features.shape[1]:,} features")
        if self.labels is not None:
            parts.append(f"{self._count_labelled():,} labelled nodes")
        return f"Graph({', '.join(parts)})"

    def _count_labelled(self) -> int:
        if self.labels is None:
            return 0
        known = self.labels >= 0
        return int(np.count_nonzero(known if known.ndim == 1 else known.all(axis=1)))

    def _listed_entries(self) -> tuple[np.ndarray, np.ndarray]:
        """Each stored entry's row, and whether ``edges()`` lists it."""
        rows = np.repeat(np.arange(self.num_nodes, dtype=np.int32), self.degrees)
        return rows, rows != self.indices if self.directed else rows < self.indices

    def _with_entries(self, rows: np.ndarray, keep: np.ndarray, directed: bool) -> Graph:
        ends = paired(rows[keep], self.indices[keep])
        weights = None if self.weights is None else self.weights[keep]
        csr = build_csr(ends, weights, self.num_nodes, directed)
        return replace(
            self, indptr=csr.indptr, indices=csr.indices, weights=csr.weights, directed=directed
        )


def require_room(num_nodes: int, num_edges: int, weighted: bool = True) -> None:
    """Refuse a graph that is too large to build, before anything is allocated for it."""
    require_memory(
        BYTES_PER_NODE * num_nodes + BYTES_PER_EDGE[weighted] * num_edges,
        f"a graph of {num_nodes:,} nodes and {num_edges:,} edges",
        SMALLER_INPUT,
    )
    if num_nodes > MAX_NODES or num_edges > MAX_EDGES:
        raise StoneError(
            f"a graph can have at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges, "
            f"but this one has {num_nodes:,} and {num_edges:,}: use a part of it"
        )


def check_listed_once(nodes: pd.Index, listed: np.ndarray, at_most: bool = False) -> None:
    """Refuse a list of positions in which a node is repeated or, unless ``at_most``, missing."""
    times = np.bincount(listed, minlength=len(nodes))
    if (wrong := times > 1 if at_most else times != 1).any():
        node = int(wrong.argmax())
        raise StoneError(
            f"node {nodes[node]} is listed {times[node]} times among the graph's nodes: "
            "list each node once, under an id of its own"
        )


def _checked_weights(
    weights: Any, nodes: pd.Index, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    try:
        if np.iscomplexobj(weights):
            raise TypeError("these are complex")
        values = np.asarray(weights)
        values = values if values.dtype == np.float32 else np.asarray(weights, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise StoneError(f"weights must be real numbers ({error}): {NO_WEIGHTS}") from None
    if values.shape != rows.shape:
        raise StoneError(f"there are {len(rows)} edges, but the weights have shape {values.shape}")
    if (bad := first_invalid_weight(values)) is not None:
        ends = f"{nodes[rows[bad]]} to {nodes[columns[bad]]}"
        raise StoneError(f"the edge from {ends} has weight {values[bad]}: {WEIGHT_RULE}")
    return values.astype(np.float32, copy=False)
