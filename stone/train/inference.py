"""Run a network on every node's whole neighbourhood, holding one layer's output at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from stone.features.inputs import Inputs
from stone.features.smoothing import column_slabs
from stone.linalg.rows import Matrix
from stone.nn import TopicConv, aggregate
from stone.nn.aggregation import csr_tensor
from stone.nn.encoder import Encoder
from stone.nn.multiview import OWN_SHARE
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.train.blocks import Layer, Neighbourhoods


class Sweeps:
    """Passes over all the nodes of a graph, a chunk at a time."""

    def __init__(self, inputs: Inputs, kind: str, device: torch.device) -> None:
        self._count, self._device = inputs.graph.num_nodes, device
        chunks = Neighbourhoods(inputs.graph, kind, inputs.node_topics).chunks()
        self._chunks = [(rows, layer.to(device)) for rows, layer in chunks]

    @torch.no_grad()
    def encode(self, encoder: Encoder, hidden: list[Matrix]) -> np.ndarray:
        """The network's output. It empties the list of inputs, so that their memory is freed."""
        layers = len(encoder.views[0].layers)
        convert = partial(as_tensor, device=self._device, keep_sparse=encoder.takes_sparse)

        def convolve(depth: int, convs: list[Callable], rows: slice, layer: Layer) -> list:
            outputs = [
                view.activate(depth, conv(layer, convert(matrix[rows])))
                for view, conv, matrix in zip(encoder.views, convs, hidden, strict=True)
            ]
            return [encoder.fuse(outputs)] if depth == layers - 1 else outputs

        for depth in range(layers):
            pairs = zip(encoder.views, hidden, strict=True)
            convs = [_reading(view.layers[depth], convert(matrix)) for view, matrix in pairs]
            chunks = tracked(self._chunks, f"embedding, layer {depth + 1} of {layers}")
            hidden[:] = self._sweep(partial(convolve, depth, convs), chunks, [])
        return hidden.pop()

    @torch.no_grad()
    def smooth(self, values: np.ndarray, steps: int) -> None:
        """Mix each node's values with its neighbours', in place, by the network's edge weights."""

        def mix(source: torch.Tensor, rows: slice, layer: Layer) -> list[torch.Tensor]:
            assert layer.weights is not None
            return [aggregate(layer.block, source, layer.weights).lerp_(source[rows], OWN_SHARE)]

        for columns in tracked(column_slabs(*values.shape) if steps else [], "smoothing"):
            part = values[:, columns].copy()
            spare = np.empty_like(part)  # fresh memory for each step would cost a third more
            for _ in range(steps):
                source = torch.from_numpy(part).to(self._device)
                [part], spare = self._sweep(partial(mix, source), self._chunks, [spare]), part
            values[:, columns] = part

    def _sweep(self, work: Callable, chunks: Any, results: list[np.ndarray]) -> list[np.ndarray]:
        """Fills ``results`` or, if that is empty, new arrays."""
        for rows, layer in chunks:
            parts = work(rows, layer)
            results = results or [np.empty((self._count, p.shape[1]), np.float32) for p in parts]
            for result, part in zip(results, parts, strict=True):
                torch.from_numpy(result[rows]).copy_(part.cpu())
        return [distributed.share_rows(result) for result in results]


def _reading(conv: Any, source: torch.Tensor) -> Callable[[Layer, torch.Tensor], torch.Tensor]:
    """A layer as a function of a chunk and its own inputs. Narrower rows are faster to average."""
    if isinstance(conv, TopicConv) and (source.is_sparse_csr or source.shape[1] > len(conv.bias)):
        conv, source = conv.receive, conv.send(source)
    return lambda layer, own: conv(layer.block, (source, own), edge_weight=layer.weights)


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
