"""Stacks of graph layers, run all at once in training and one layer at a time in inference."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import nn

from stone.nn.conv import Features

Weights = torch.Tensor | None


class View(nn.Module):
    """Graph layers that each take ``(graph, feat, edge_weight)``, with an activation between."""

    def __init__(self, layers: Iterable[nn.Module], activation: Callable | None) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.activation = activation

    def forward(
        self, graphs: list[Any], feat: Features, weights: list[Weights], rows: torch.Tensor | None
    ) -> torch.Tensor:
        for depth, layer in enumerate(self.layers):
            output = layer(graphs[depth], feat, edge_weight=weights[depth])
            feat = hidden = self.activate(depth, output)
        return hidden if rows is None else hidden.index_select(0, rows)

    def activate(self, depth: int, output: torch.Tensor) -> torch.Tensor:
        hidden, last = output.flatten(1), depth == len(self.layers) - 1
        return hidden if last or self.activation is None else self.activation(hidden)


class Encoder(nn.Module):
    """One or more views of the nodes, fused into an embedding."""

    takes_sparse = True  # whether inputs may be sparse CSR tensors

    def __init__(self, views: Iterable[View]) -> None:
        super().__init__()
        self.views: Any = nn.ModuleList(views)

    def reset_parameters(self) -> None:
        for view in self.views:
            for layer in view.layers:
                for part in layer.modules():
                    if isinstance(part, nn.Linear):  # DGL's own resets leave out their biases
                        part.reset_parameters()
                layer.reset_parameters()

    def forward(
        self,
        graph: Any,
        feats: Sequence[Features],
        edge_weight: Weights | Sequence[Weights] = None,
        rows: torch.Tensor | None = None,
    ) -> torch.Tensor:
        """Embed the destination nodes, or only these ``rows`` of them, from one input a view.

        ``graph`` and ``edge_weight`` are one graph and its weights, or lists with an entry a layer.
        """
        depth = len(self.views[0].layers)
        graphs = graph if isinstance(graph, list) else [graph] * depth
        weights = edge_weight if isinstance(edge_weight, list) else [edge_weight] * depth
        pairs = zip(self.views, feats, strict=True)
        return self.fuse([view(graphs, feat, weights, rows) for view, feat in pairs])

    def fuse(self, outputs: list[torch.Tensor]) -> torch.Tensor:
        return outputs[0]


def widths(in_feats: int, hidden: int, out_feats: int, layers: int) -> list[tuple[int, int]]:
    """Each layer's input and output width."""
    between = [hidden] * (layers - 1)
    return list(zip([in_feats, *between], [*between, out_feats], strict=True))
