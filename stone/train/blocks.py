"""DGL blocks, with their edge weights, cut from a graph's CSR."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from stone.graph import Graph
from stone.linalg.products import step_chances
from stone.linalg.rows import blocks_by_entries
from stone.nn import topic_weights
from stone.nn.aggregation import weight_totals
from stone.nn.backend import dgl
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.settings import NetworkSettings
from stone.train.pairs import edge_keys, is_hidden
from stone.walk import Walker

_ENTRIES_AT_ONCE = 2**20
_MOST_CHUNKS = 16  # a baseline's layer projects all its sources for each chunk


@dataclass(frozen=True, eq=False)
class Layer:
    """What one graph layer runs on. Messages flow from a node's out-neighbours to it."""

    block: Any
    weights: torch.Tensor | None
    keys: torch.Tensor | None = None  # these two are per edge, and only there for hiding edges
    destinations: torch.Tensor | None = None

    def to(self, device: torch.device) -> "Layer":
        tensors = {k: v.to(device) for k, v in vars(self).items() if isinstance(v, torch.Tensor)}
        return replace(self, **tensors)

    def weights_without_hidden(self, draw: int, share: float) -> torch.Tensor | None:
        """Zero for the edges hidden in this draw; each node's other weights sum to one again."""
        if self.weights is None or self.keys is None or self.destinations is None:
            return self.weights
        kept = self.weights * ~is_hidden(self.keys, draw, share)
        totals = weight_totals(self.block, kept)
        return kept * torch.where(totals.abs() > 1e-12, 1 / totals, 0).index_select(
            0, self.destinations
        )


class Neighbourhoods:
    """Builds the layers of an encoder. ``node_topics`` is what Eq. 3 compares, if anything."""

    def __init__(self, graph: Graph, encoder: str, node_topics: np.ndarray | None) -> None:
        self._graph, self._encoder, self._degrees = graph, encoder, graph.degrees
        topics = np.ones((graph.num_nodes, 1), np.float32) if node_topics is None else node_topics
        self._topics = torch.from_numpy(topics)
        self._chances = None if graph.weights is None else step_chances(graph)

    def whole(self, hiding: bool) -> Layer:
        graph = self._graph
        layer = self._of_rows(slice(0, graph.num_nodes), hiding)
        if self._encoder == "gcn" and graph.weights is None and not graph.directed:
            return Layer(layer.block, None)  # the block's own degrees give the same normalisation
        return layer

    def chunks(self) -> Iterator[tuple[slice, Layer]]:
        """This rank's rows, each chunk as a block whose sources are all the nodes."""
        graph = self._graph
        entries = max(_ENTRIES_AT_ONCE, (len(graph.indices) + graph.num_nodes) // _MOST_CHUNKS)
        own = distributed.own_range(graph.num_nodes)
        for rows in tracked(blocks_by_entries(graph.indptr, own, entries), "edge weights"):
            yield rows, self._of_rows(rows, hiding=False)

    def sample(
        self,
        walker: Walker,
        nodes: np.ndarray,
        draw: int,
        settings: NetworkSettings,
        in_place: bool,
    ) -> tuple[list[Layer], np.ndarray]:
        """Layers that compute ``nodes``, first layer first, and the nodes that they read.

        With ``in_place`` the first layer's sources are all the graph's nodes, which spares copying
        their inputs, and the nodes returned are its destinations.
        DGL's samplers differ from run to run on several threads, so the walker draws the edges.
        """
        layers: list[Layer] = []
        share, count = settings.hidden_edges, settings.layers
        hiding = share > 0 and settings.aggregator == "mean"  # whose degrees count hidden edges
        for depth in range(count):
            indptr, edges = walker.sample_neighbours(nodes, settings.fanout, draw * count + depth)
            if share and not hiding:
                keys = edge_keys(nodes.repeat(np.diff(indptr)), self._graph.indices.take(edges))
                seen = np.flatnonzero(~is_hidden(keys, draw, share))
                indptr, edges = seen.searchsorted(indptr), edges.take(seen)
            if in_place and depth == count - 1:
                return [self._layer(indptr, edges, None, nodes, None, hiding), *layers], nodes
            local, sources = pd.factorize(self._graph.indices[edges])
            sources = np.concatenate([nodes, sources])
            own = np.arange(len(nodes))
            layers.insert(0, self._layer(indptr, edges, local + len(nodes), own, sources, hiding))
            nodes = sources
        return layers, nodes

    def _of_rows(self, rows: slice, hiding: bool) -> Layer:
        indptr = self._graph.indptr[rows.start : rows.stop + 1]
        edges = slice(indptr[0], indptr[-1])
        own = np.arange(rows.start, rows.stop)
        return self._layer(indptr - indptr[0], edges, None, own, None, hiding)

    def _layer(
        self,
        indptr: np.ndarray,
        edges: np.ndarray | slice,
        local: np.ndarray | None,
        own: np.ndarray,
        sources: np.ndarray | None,
        hiding: bool,
    ) -> Layer:
        """``local`` and ``own`` place the neighbours and the destinations among ``sources``.

        ``edges`` are positions in the graph's CSR, and None means all its nodes, in their places.
        """
        nodes = own if sources is None else sources[own]
        neighbours, counts = self._graph.indices[edges], np.diff(indptr)
        local = neighbours if local is None else local
        num_sources = self._graph.num_nodes if sources is None else len(sources)
        chances = None if self._chances is None else self._chances[edges]
        if self._encoder != "multiview":
            weights = self._baseline_weights(nodes, neighbours, indptr, chances)
            if self._encoder != "sage":
                local = np.insert(local, indptr[:-1], own)
                indptr = indptr + np.arange(len(indptr))
            return Layer(_block(indptr, local, num_sources), _tensor(weights))

        block = _block(indptr, local, num_sources)
        topics = self._topics if sources is None else self._topics[sources]
        layer = Layer(block, topic_weights(block, (topics, topics[own]), _tensor(chances)))
        if not hiding:
            return layer
        destinations = np.arange(len(own), dtype=np.int32).repeat(counts)
        keys = edge_keys(nodes.repeat(counts), neighbours)
        return replace(layer, keys=_tensor(keys), destinations=_tensor(destinations))

    def _baseline_weights(
        self,
        nodes: np.ndarray,
        neighbours: np.ndarray,
        indptr: np.ndarray,
        chances: np.ndarray | None,
    ) -> np.ndarray | None:
        """Edge weights of mean one; for GCN, its symmetric normalisation. Loops come first."""
        if chances is None and self._encoder != "gcn":
            return None
        counts, degrees = np.diff(indptr), self._degrees[nodes]
        weights = np.ones(len(neighbours)) if chances is None else chances * degrees.repeat(counts)
        loops = np.ones(len(nodes))
        if self._encoder == "gcn":
            loops /= degrees + 1
            standing_for = degrees / np.maximum(counts, 1)  # when only some edges are sampled
            weights *= (standing_for * np.sqrt(loops)).repeat(counts)
            weights /= np.sqrt(self._degrees[neighbours] + 1)
        if self._encoder != "sage":
            weights = np.insert(weights, indptr[:-1], loops)
        return weights.astype(np.float32)


def _block(indptr: np.ndarray, sources: np.ndarray, num_sources: int) -> Any:
    columns = [
        torch.from_numpy(np.require(array, np.int32, ["C", "W"])) for array in (indptr, sources)
    ]
    edge_ids = torch.arange(len(sources), dtype=torch.int32)  # some DGL kernels need them listed
    return dgl.create_block(
        ("csc", (*columns, edge_ids)), num_src_nodes=num_sources, num_dst_nodes=len(indptr) - 1
    )


def _tensor(array: np.ndarray | None) -> torch.Tensor | None:
    return None if array is None else torch.from_numpy(array)
