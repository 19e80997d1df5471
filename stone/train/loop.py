"""The training loop."""

from functools import partial

import numpy as np
import torch
from torch.nn.parallel import DistributedDataParallel

from stone.errors import StoneError
from stone.features.inputs import Inputs
from stone.features.shares import tightness
from stone.graph import Graph
from stone.nn import SkipGramLoss
from stone.nn.encoder import Encoder
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.settings import ROUND, NetworkSettings
from stone.train.adam import Adam
from stone.train.blocks import Neighbourhoods
from stone.train.inference import as_tensor
from stone.train.pairs import PairSampler
from stone.train.stopping import Plateau
from stone.walk import Walker

FULL_BATCH_PAIRS, MINI_BATCH_PAIRS = 4096, 1024
FULL_BATCH_LOAD = 1_000_000  # stored edges + 10 × nodes; past it a sampled step is the cheaper
_LIGHT_LOAD, _LIGHT_WIDTH = 400_000, 128


def uses_full_batches(graph: Graph, settings: NetworkSettings) -> bool:
    if settings.batches == "auto":
        return _load(graph) <= FULL_BATCH_LOAD
    return settings.batches == "full"


def training_threads(graph: Graph, settings: NetworkSettings) -> int | None:
    """One for a light step, whose many brief operations would spend longer waking other threads."""
    is_light = settings.start == "smoothing" and max(settings.dim, settings.hidden) <= _LIGHT_WIDTH
    return 1 if is_light and _load(graph) <= _LIGHT_LOAD else settings.threads


def _load(graph: Graph) -> int:
    return len(graph.indices) + 10 * graph.num_nodes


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
    dense = all(isinstance(matrix, np.ndarray) for matrix in inputs.views)
    in_place = dense and settings.encoder == "multiview"  # DGL's layers would project every node
    everyone = [convert(matrix) for matrix in inputs.views] if full or in_place else []
    whole = neighbourhoods.whole(hiding).to(device) if full else None

    def embed(nodes: np.ndarray, draw: int) -> torch.Tensor:
        if whole:
            rows, places = map(on_device, np.unique(nodes, return_inverse=True))
            weights = whole.weights_without_hidden(draw, settings.hidden_edges)
            return model(whole.block, everyone, weights, rows).index_select(0, places)
        layers, read = neighbourhoods.sample(walker, nodes, draw, settings, in_place)
        feats: list = [(x, x.index_select(0, on_device(read))) for x in everyone]
        feats = feats or [convert(matrix, read) for matrix in inputs.views]
        each = [x.to(device).weights_without_hidden(draw, settings.hidden_edges) for x in layers]
        return model([layer.block for layer in layers], feats, each)

    def on_device(nodes: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(nodes).to(device)

    plateau = Plateau(settings.tolerance)
    history: list[float] = []
    losses: list[torch.Tensor] = []  # they come back from the device a round at a time
    for step in tracked(range(settings.max_steps), "training steps"):
        loss = criterion(*sampler.split(embed(sampler.nodes(step), sampler.draw_number(step))))
        optimiser.minimise(loss)
        losses.append(loss.detach())
        if len(losses) < ROUND and step + 1 < settings.max_steps:
            continue
        means = (distributed.total(torch.stack(losses).cpu().numpy()) / distributed.size()).tolist()
        history, losses = history + means, []
        if not np.isfinite(means).all():
            raise StoneError("training diverged; lower learning_rate or set a temperature")
        if [plateau.reached(mean) for mean in means][-1]:
            break
    return history
