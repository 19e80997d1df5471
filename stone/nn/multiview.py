"""The multi-view GCN (Eq. 4)."""

import torch
from torch import nn
from torch.nn import functional

from stone.nn.conv import TopicConv
from stone.nn.encoder import Encoder, View, widths
from stone.nn.linear_view import LinearView

OWN_SHARE = 0.3  # of a node's own value in one step of smoothing


class MultiViewGCN(Encoder):
    """``h = W tanh([h_features, h_structure]) + b``, from two parallel stacks of ``TopicConv``.

    Parameters
    ----------
    in_feats : the input width of the feature view, then of the structural view if there is one.
    scale_views : give each view's output length one, so that neither drowns the other.
    skip : add ``h_features`` to the result, round the fusion layer.
    start_smoothed : make the feature view linear, and start the whole network as repeated
        averaging of the leading ``out_feats`` input columns over neighbours.
    """

    def __init__(
        self,
        in_feats: list[int],
        hidden: int,
        out_feats: int,
        layers: int = 2,
        *,
        aggregator: str = "sum",
        scale_views: bool = True,
        skip: bool = True,
        start_smoothed: bool = False,
    ) -> None:
        def convs(width: int, between: int, out: int) -> list[TopicConv]:
            return [TopicConv(*size, aggregator) for size in widths(width, between, out, layers)]

        feature_view: View
        if start_smoothed:
            feature_view = LinearView(convs(in_feats[0], out_feats, out_feats))
        else:
            feature_view = View(convs(in_feats[0], hidden, out_feats), functional.relu)
        narrow = min(hidden, out_feats)
        others = [View(convs(width, hidden, narrow), functional.relu) for width in in_feats[1:]]
        super().__init__([feature_view, *others])
        self.scale_views, self.skip, self.start_smoothed = scale_views, skip, start_smoothed
        self.fusion = nn.Linear(out_feats + narrow * len(others), out_feats)
        self._start()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        self.fusion.reset_parameters()
        self._start()

    def _start(self) -> None:
        if self.start_smoothed:
            for conv in self.views[0].layers:
                conv.start_as_smoothing(OWN_SHARE)
            nn.init.zeros_(self.fusion.weight)
            nn.init.zeros_(self.fusion.bias)

    @torch.no_grad()
    def adopt(self, narrow: Encoder) -> None:
        """Take over the weights of a network that was trained on the leading feature columns."""
        for ours, theirs in zip(self.parameters(), narrow.parameters(), strict=True):
            if ours is self.fusion.weight:  # its last inputs are the other views'
                width = len(theirs)
                ours[:width, :width], ours[:width, len(ours) :] = theirs.tensor_split([width], 1)
            else:
                ours[tuple(map(slice, theirs.shape))] = theirs

    def fuse(self, outputs: list[torch.Tensor]) -> torch.Tensor:
        if self.scale_views:
            outputs = [functional.normalize(output, eps=1e-6) for output in outputs]
        # tanh x = 2 σ(2x) − 1. On AMD's processors torch's own tanh takes ten times as long.
        squashed = torch.sigmoid(torch.cat(outputs, dim=1).mul_(2)).mul(2).sub_(1)
        fused = self.fusion(squashed)  # (nodes, out)
        return fused + outputs[0] if self.skip else fused
