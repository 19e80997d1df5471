"""GCN, GAT and GraphSAGE encoders, on DGL's own layers."""

import math
from copy import deepcopy
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from stone.errors import StoneError
from stone.nn.backend import dgl
from stone.nn.conv import Features
from stone.nn.encoder import Encoder, View, Weights, widths
from stone.nn.projection import project

GAT_HEADS = 4


def baseline_encoder(kind: str, in_feats: int, hidden: int, out_feats: int, layers: int) -> Encoder:
    """GCN and GAT expect self-loops in the graph."""
    sizes = widths(in_feats, hidden, out_feats, layers)
    convs: list[nn.Module]
    if kind == "gcn":
        convs = [NormalisedConv(*size, allow_zero_in_degree=True) for size in sizes]
    elif kind == "sage":
        convs = [dgl.nn.SAGEConv(*size, "mean") for size in sizes]
    elif kind == "gat":
        heads = [math.gcd(hidden, GAT_HEADS)] * (layers - 1) + [1]
        convs = [
            dgl.nn.GATConv(width, out // count, count, allow_zero_in_degree=True)
            for (width, out), count in zip(sizes, heads, strict=True)
        ]
    else:
        raise StoneError(f"the baseline must be gcn, gat or sage, got {kind!r}")
    narrows = in_feats > sizes[0][1]  # otherwise it is cheaper to aggregate the inputs themselves
    if narrows:
        convs[0] = ProjectFirst(convs[0])
    encoder = Encoder([View(convs, functional.elu if kind == "gat" else functional.relu)])
    encoder.takes_sparse = narrows
    return encoder


class NormalisedConv(dgl.nn.GraphConv):  # type: ignore[name-defined]
    """Edge weights are taken to be normalised. Without them DGL does it, in a far faster kernel."""

    def forward(self, graph: Any, feat: Features, edge_weight: Weights = None) -> torch.Tensor:
        self._norm = "both" if edge_weight is None else "none"
        return super().forward(graph, feat, edge_weight=edge_weight)


class ProjectFirst(nn.Module):
    """A DGL layer whose input weights are applied before it, since it cannot take sparse inputs."""

    def __init__(self, conv: Any) -> None:
        super().__init__()
        self.conv, self.own = conv, None
        self._whole = [deepcopy(conv)]  # in a list, so that its parameters are not this module's
        if isinstance(conv, dgl.nn.GraphConv):
            self.neighbour, conv.weight = conv.weight, None
        elif isinstance(conv, dgl.nn.GATConv):
            self.neighbour = _take_weight(conv, "fc")
        else:
            self.bias = conv.fc_self.bias
            self.neighbour = _take_weight(conv, "fc_neigh")
            self.own = _take_weight(conv, "fc_self")

    def reset_parameters(self) -> None:
        whole = deepcopy(self._whole[0])
        for part in reversed([*whole.modules()]):
            if hasattr(part, "reset_parameters"):
                part.reset_parameters()
        self.load_state_dict(ProjectFirst(whole).state_dict())

    def forward(self, graph: Any, feat: Features, edge_weight: Weights = None) -> torch.Tensor:
        count = graph.num_dst_nodes()
        source, destination = feat if isinstance(feat, tuple) else (feat, feat)
        messages = project(source, self.neighbour)
        if self.own is not None:
            leading = destination if destination.is_sparse_csr else destination[:count]
            own = project(leading, self.own)[:count] + self.bias
        elif destination is source:
            own = messages[:count]
        else:
            own = project(destination, self.neighbour)
        return self.conv(graph, (messages, own), edge_weight=edge_weight)


def _take_weight(conv: nn.Module, name: str) -> nn.Parameter:
    """Replace a linear map by the identity, and return its weight as (in, out)."""
    weight = getattr(conv, name).weight
    setattr(conv, name, nn.Identity())
    return nn.Parameter(weight.detach().T.contiguous())
