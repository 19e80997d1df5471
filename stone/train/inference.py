"""Run a network on every node's whole neighbourhood, holding one layer's output at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from stone.features.inputs import Inputs
from stone.linalg.rows import Matrix
from stone.nn import aggregate
from stone.nn.aggregation import csr_tensor
from stone.nn.encoder import Encoder
from stone.nn.multiview import OWN_SHARE
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.train.blocks import Layer, Neighbourhoods


class Sweeps:
    """Passes over all the nodes of a graph, a chunk at a time."""

    def __init__(self, inputs: Inputs, kind: str, device: torch.device) -> None:
        self._inputs, self._device = inputs, device
        self._chunks = list(Neighbourhoods(inputs.graph, kind, inputs.node_topics).chunks())

    def encode(self, encoder: Encoder) -> np.ndarray:
        layers, hidden = len(encoder.views[0].layers), self._inputs.views

        def convolve(depth: int, layer: Layer, feats: list) -> list[torch.Tensor]:
            pairs = zip(encoder.views, feats, strict=True)
            outputs = [view.step(depth, layer.block, feat, layer.weights) for view, feat in pairs]
            return [encoder.fuse(outputs)] if depth == layers - 1 else outputs

        for depth in tracked(range(layers), "embedding layers"):
            hidden = self._sweep(partial(convolve, depth), hidden, encoder.takes_sparse)
        return hidden[0]

    def smooth(self, values: np.ndarray, steps: int) -> np.ndarray:
        """Mix each node's values with its neighbours', by the network's edge weights."""

        def mix(layer: Layer, feats: list) -> list[torch.Tensor]:
            [(source, own)] = feats
            assert layer.weights is not None
            return [torch.lerp(aggregate(layer.block, source, layer.weights), own, OWN_SHARE)]

        for _ in tracked(range(steps), "smoothing steps"):
            [values] = self._sweep(mix, [values], keep_sparse=False)
        return values

    @torch.no_grad()
    def _sweep(self, work: Callable, matrices: list[Matrix], keep_sparse: bool) -> list[Matrix]:
        convert = partial(as_tensor, device=self._device, keep_sparse=keep_sparse)
        sources, count = [convert(matrix) for matrix in matrices], self._inputs.graph.num_nodes
        results: list[np.ndarray] = []
        for rows, layer in self._chunks:
            feats = [
                (source, convert(m[rows])) for source, m in zip(sources, matrices, strict=True)
            ]
            parts = work(layer.to(self._device), feats)
            results = results or [np.empty((count, part.shape[1]), np.float32) for part in parts]
            for result, part in zip(results, parts, strict=True):
                result[rows] = part.cpu().numpy()
        return [distributed.share_rows(result) for result in results]


def as_tensor(
    matrix: Matrix, rows: np.ndarray | None = None, *, device: torch.device, keep_sparse: bool
) -> torch.Tensor:
    if isinstance(matrix, np.ndarray):
        tensor = torch.from_numpy(matrix)
        return (tensor if rows is None else tensor.index_select(0, torch.from_numpy(rows))).to(
            device
        )
    matrix = matrix if rows is None else matrix[rows]
    if not keep_sparse:
        return torch.from_numpy(matrix.toarray()).to(device)
    indptr, indices, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
    return csr_tensor(indptr, indices, values, matrix.shape[1]).to(device)
