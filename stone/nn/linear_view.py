"""Graph layers with no activation between them, whose weights can be applied last."""

from collections.abc import Iterable
from typing import Any

import torch

from stone.nn.conv import Features, TopicConv, source_and_destination
from stone.nn.encoder import View, Weights


class LinearView(View):
    """Two layers ``H O + A H N + b`` multiply out to a sum over the inputs' plain averages:

    ``X O₁O₂ + A₁X N₁O₂ + A₂X O₁N₂ + A₂A₁X N₁N₂ + A₂1 b₁N₂ + b₁O₂ + b₂``

    So only the rows that are asked for meet a learned weight, and no gradient crosses an edge.
    """

    def __init__(self, layers: Iterable[TopicConv]) -> None:
        super().__init__(layers, None)

    def forward(
        self, graphs: list[Any], feat: Features, weights: list[Weights], rows: torch.Tensor | None
    ) -> torch.Tensor:
        convs: Any = self.layers
        source = feat[0] if isinstance(feat, tuple) else feat
        few_nodes = graphs[0].num_dst_nodes() < 4 * len(convs[0].bias)  # O₁O₂ would cost more
        if len(convs) != 2 or source.is_sparse_csr or few_nodes:
            return super().forward(graphs, feat, weights, rows)
        first, second = convs
        own = source_and_destination(graphs[0], feat)[1]
        once = first.average(graphs[0], source, weights[0])

        def again(values: torch.Tensor) -> torch.Tensor:
            return second.average(graphs[1], values, weights[1])

        def wanted(values: torch.Tensor) -> torch.Tensor:
            count = graphs[1].num_dst_nodes()
            return values[:count] if rows is None else values.index_select(0, rows)

        near, across = first.neighbour @ second.own, first.own @ second.neighbour
        if graphs[0] is graphs[1] and weights[0] is weights[1]:
            terms = [(once, near + across)]
        else:
            terms = [(once, near), (again(own), across)]
        terms += [
            (own, first.own @ second.own),
            (again(once), first.neighbour @ second.neighbour),
            (again(own.new_ones(len(own), 1)), first.bias[None] @ second.neighbour),
        ]
        total = first.bias[None] @ second.own + second.bias
        for values, weight in terms:
            total = torch.addmm(total, wanted(values), weight)
        return total
