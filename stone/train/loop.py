"""The training loop."""

from functools import partial

import numpy as np
import torch
from torch.nn.parallel import DistributedDataParallel

from stone.errors import StoneError
from stone.features.inputs import Inputs
from stone.features.shares import tightness
from stone.graph import Graph
from stone.linalg.rows import blocks
from stone.nn import SkipGramLoss
from stone.nn.encoder import Encoder
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.settings import ROUND, NetworkSettings
from stone.train.adam import Adam
from stone.train.blocks import Layer, Neighbourhoods
from stone.train.inference import as_tensor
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
    slowing = tightness(settings.dim) ** 2 if settings.start == "smoothing" else 1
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
