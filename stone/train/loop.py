"""The training loop, and inference one layer at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.nn.parallel import DistributedDataParallel

from stone.errors import StoneError
from stone.features.inputs import Inputs
from stone.features.shares import tightness
from stone.graph import Graph
from stone.linalg.axes import unit_rows
from stone.linalg.rows import Matrix, blocks
from stone.nn import SkipGramLoss, aggregate
from stone.nn.aggregation import csr_tensor
from stone.nn.encoder import Encoder
from stone.nn.multiview import OWN_SHARE
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.settings import ROUND, NetworkSettings
from stone.train.adam import Adam
from stone.train.blocks import Layer, Neighbourhoods
from stone.train.pairs import PairSampler
from stone.train.stopping import Plateau
from stone.walk import Walker

FULL_BATCH_PAIRS, MINI_BATCH_PAIRS = 4096, 1024
FULL_BATCH_LOAD = 1_000_000  # stored edges + 10 × nodes; past it a sampled step is the cheaper


def uses_full_batches(graph: Graph, settings: NetworkSettings) -> bool:
    if settings.batches == "auto":
        return len(graph.indices) + 10 * graph.num_nodes <= FULL_BATCH_LOAD
    return settings.batches == "full"


def train(
    encoder: Encoder, inputs: Inputs, settings: NetworkSettings, device: torch.device
) -> list[float]:
    """Minimise Eq. 5 until the loss levels off, and return each step's loss."""
    graph = inputs.graph
    neighbourhoods = Neighbourhoods(graph, settings.encoder, inputs.node_topics)
    full, hiding = uses_full_batches(graph, settings), settings.hidden_edges > 0
    walker = Walker(graph, settings.seed, settings.threads)
    sampler = PairSampler(graph, walker, settings, FULL_BATCH_PAIRS if full else MINI_BATCH_PAIRS)
    model = DistributedDataParallel(encoder) if distributed.size() > 1 else encoder
    criterion = SkipGramLoss(settings.negatives, settings.temperature, settings.margin)
    slowing = tightness(settings.dim) if settings.start == "smoothing" else 1
    optimiser = Adam(encoder.parameters(), settings.learning_rate * slowing)
    convert = partial(as_tensor, device=device, keep_sparse=encoder.takes_sparse)
    if full:
        layers = [neighbourhoods.whole(hiding).to(device)]
        feats = [convert(matrix) for matrix in inputs.views]

    def forward(layers: list[Layer], feats: list[torch.Tensor], draw: int) -> torch.Tensor:
        weights = [layer.weights_without_hidden(draw, settings.hidden_edges) for layer in layers]
        if full:
            return model(layers[0].block, feats, weights[0])
        return model([layer.block for layer in layers], feats, weights)

    plateau, history = Plateau(settings.tolerance), []
    rounds = blocks(settings.max_steps, ROUND)
    for steps in tracked((range(r.start, r.stop) for r in rounds), "training rounds"):
        # A round's samples go to the device together, and its losses come back together.
        nodes = np.stack([sampler.nodes(step) for step in steps])  # (steps, sampled nodes)
        on_device, losses = torch.from_numpy(nodes).to(device), []
        for row, draw in enumerate(map(sampler.draw_number, steps)):
            if full:
                embedded = forward(layers, feats, draw).index_select(0, on_device[row])
            else:
                fanouts = [settings.fanout] * settings.layers
                layers, read = neighbourhoods.sample(walker, nodes[row], fanouts, draw, hiding)
                feats = [convert(matrix, read) for matrix in inputs.views]
                embedded = forward([layer.to(device) for layer in layers], feats, draw)
            loss = criterion(*sampler.split(embedded))
            optimiser.minimise(loss)
            losses.append(loss.detach())
        means = (distributed.total(torch.stack(losses).cpu().numpy()) / distributed.size()).tolist()
        history += means
        if not np.isfinite(means).all():
            raise StoneError("training diverged; lower learning_rate or set a temperature")
        if [plateau.reached(mean) for mean in means][-1]:
            break
    return history


@torch.no_grad()
def infer(
    encoder: Encoder,
    inputs: Inputs,
    smoothing: int,
    settings: NetworkSettings,
    device: torch.device,
) -> np.ndarray:
    """Embed every node from all its neighbours, holding one layer's output at a time."""
    convert = partial(as_tensor, device=device, keep_sparse=encoder.takes_sparse)
    neighbourhoods = Neighbourhoods(inputs.graph, settings.encoder, inputs.node_topics)
    count = inputs.graph.num_nodes

    def sweep(work: Callable, matrices: list[Matrix]) -> list[Matrix]:
        sources = [convert(matrix) for matrix in matrices]
        results: list[np.ndarray] = []
        for rows, layer in neighbourhoods.chunks():
            feats = [
                (source, convert(m[rows])) for source, m in zip(sources, matrices, strict=True)
            ]
            parts = work(layer.to(device), feats)
            results = results or [np.empty((count, part.shape[1]), np.float32) for part in parts]
            for result, part in zip(results, parts, strict=True):
                result[rows] = part.cpu().numpy()
        return [distributed.share_rows(result) for result in results]

    def convolve(depth: int, layer: Layer, feats: list) -> list[torch.Tensor]:
        pairs = zip(encoder.views, feats, strict=True)
        outputs = [view.step(depth, layer.block, feat, layer.weights) for view, feat in pairs]
        return [encoder.fuse(outputs)] if depth == settings.layers - 1 else outputs

    def smooth(layer: Layer, feats: list) -> list[torch.Tensor]:
        [(source, own)] = feats
        assert layer.weights is not None
        return [torch.lerp(aggregate(layer.block, source, layer.weights), own, OWN_SHARE)]

    hidden = inputs.views
    for depth in tracked(range(settings.layers), "embedding layers"):
        hidden = sweep(partial(convolve, depth), hidden)
    for _ in range(smoothing):
        hidden = sweep(smooth, hidden)
    return hidden[0] if settings.temperature is None else unit_rows(hidden[0])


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
