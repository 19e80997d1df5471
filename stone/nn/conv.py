"""The structural-topic aware convolution (Eq. 3)."""

from typing import Any

import torch
from torch import nn

from stone.errors import StoneError
from stone.nn.aggregation import aggregate, weight_totals
from stone.nn.backend import dgl
from stone.nn.projection import project

Features = torch.Tensor | tuple[torch.Tensor, torch.Tensor]


def topic_weights(
    graph: Any, node_topics: Features, edge_weight: torch.Tensor | None = None
) -> torch.Tensor:
    """Eq. 3's weights, ``w_ij = Rᵢ·Rⱼ / Σₖ Rᵢ·Rₖ``, one for each edge ``j → i``.

    ``node_topics`` is R for the source nodes, or a (source, destination) pair. An ``edge_weight``
    multiplies the similarity. On a block the sum is over the sampled neighbours, and a node whose
    similarities sum to zero ignores them.
    """
    if graph.num_edges() == 0:
        return torch.empty(0)
    similarity = dgl.ops.u_dot_v(graph, *source_and_destination(graph, node_topics))[:, 0]
    weights = similarity if edge_weight is None else similarity * edge_weight
    totals = weight_totals(graph, weights)
    if (vanishing := (totals.abs() < 1e-9) & (graph.in_degrees() > 0)).any():
        plain = torch.ones_like(similarity) if edge_weight is None else edge_weight
        weights = weights + dgl.ops.e_mul_v(graph, plain, vanishing.to(plain.dtype))
        totals = weight_totals(graph, weights)
    return dgl.ops.e_mul_v(graph, weights, torch.where(totals.abs() > 1e-30, 1 / totals, 0))


class TopicConv(nn.Module):
    """``hᵢ' = W_self hᵢ + W_neighbour Σⱼ w_ij hⱼ + b``, on a whole graph or a block.

    The weights come from ``topic_weights`` and already sum to one; without any, a node's neighbours
    count equally. ``aggregator="mean"`` divides by the degree again, as GraphSAGE's mean applied to
    Eq. 3 does. ``W_self`` starts at zero, since Eq. 3 has no such term and GraphSAGE does.

    >>> graph = dgl.graph(([0, 1, 2], [1, 2, 0]))
    >>> weights = topic_weights(graph, torch.full((3, 2), 0.5))
    >>> TopicConv(4, 8)(graph, torch.ones(3, 4), weights).shape
    torch.Size([3, 8])
    """

    def __init__(self, in_feats: int, out_feats: int, aggregator: str = "sum") -> None:
        super().__init__()
        if aggregator not in ("sum", "mean"):
            raise StoneError(f"aggregator must be sum or mean, got {aggregator!r}")
        self.aggregator = aggregator
        self.own = nn.Parameter(torch.empty(in_feats, out_feats))
        self.neighbour = nn.Parameter(torch.empty(in_feats, out_feats))
        self.bias = nn.Parameter(torch.empty(out_feats))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.own)
        nn.init.xavier_uniform_(self.neighbour)
        nn.init.zeros_(self.bias)

    def forward(
        self, graph: Any, feat: Features, edge_weight: torch.Tensor | None = None
    ) -> torch.Tensor:
        """``feat`` is (source nodes, in), dense or sparse CSR, or a (source, destination) pair."""
        count, width = graph.num_dst_nodes(), len(self.bias)
        if not isinstance(feat, tuple) and feat.is_sparse_csr:
            # One product serves both terms: a sparse tensor cannot be sliced.
            projected = project(feat, torch.cat([self.own, self.neighbour], dim=1))
            around = self.average(graph, projected[:, width:].contiguous(), edge_weight)
            return projected[:count, :width] + around + self.bias
        source, destination = source_and_destination(graph, feat)
        if source.is_sparse_csr or (source.shape[1] > width and len(source) < 2 * count):
            return self.receive(graph, (self.send(source), destination), edge_weight)
        own = project(destination, self.own) + self.bias
        return torch.addmm(own, self.average(graph, source, edge_weight), self.neighbour)

    def send(self, source: torch.Tensor) -> torch.Tensor:
        """``W_neighbour hⱼ``, which blocks that share their source nodes need only once."""
        return project(source, self.neighbour)

    def receive(
        self, graph: Any, feat: tuple[torch.Tensor, torch.Tensor], edge_weight: torch.Tensor | None
    ) -> torch.Tensor:
        """``forward``, for a pair whose sources have been through ``send``."""
        own = project(feat[1], self.own)
        return own.add_(self.average(graph, feat[0], edge_weight)).add_(self.bias)

    def average(
        self, graph: Any, source: torch.Tensor, edge_weight: torch.Tensor | None
    ) -> torch.Tensor:
        """``Σⱼ w_ij hⱼ``, with no learned weight."""
        if edge_weight is None:
            edge_weight = 1 / graph.in_degrees()[graph.edges()[1]].to(self.bias)
        around = aggregate(graph, source, edge_weight)
        if self.aggregator == "mean":
            return around / graph.in_degrees().clamp(min=1).to(around)[:, None]
        return around

    def start_as_smoothing(self, own_share: float) -> None:
        """Become a weighted mean of a node and its neighbours, on the leading input columns."""
        with torch.no_grad():
            nn.init.eye_(self.own).mul_(own_share)
            nn.init.eye_(self.neighbour).mul_(1 - own_share)


def source_and_destination(graph: Any, feat: Features) -> tuple[torch.Tensor, torch.Tensor]:
    # A block lists its destination nodes first among its sources.
    return feat if isinstance(feat, tuple) else (feat, feat[: graph.num_dst_nodes()])
