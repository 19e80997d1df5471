"""Our reimplementation of GraLSP (Jin, Song and Shi 2020).

The sizes and the learning rate are the GraphSTONE paper's. Departures from the GraLSP paper:

- As in its authors' release, features are reduced by PCA, the last layer is linear with outputs of
  unit length, and the pairs of a step share their negatives. Here the 8 negatives' term is
  estimated from a pool of 128.
- A graph without features gets binned degrees, and random codes of half their length. That choice
  is ours, and a compromise: Cora needs the codes to reach its published figure, and the airport
  graphs do far better without them (``code_length=0``).
- Training stops by the product's rule, at the same gain a step, but on rounds of 100 steps: its
  small batches make a round of 20 too noisy, and it would stop under-trained.
- Embeddings get the same length as the other networks', since the probe is sensitive to it.
- Edge directions are ignored.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.nn.functional import embedding, softplus

from bench.baselines.gralsp.inputs import Inputs
from bench.baselines.gralsp.neighbourhoods import (
    NUM_WALKS,
    WALK_NODES,
    Fields,
    Triples,
    receptive_fields,
    walk_patterns,
)
from bench.baselines.gralsp.network import Network
from stone.graph import Graph
from stone.runtime.progress import stage
from stone.settings import NetworkSettings
from stone.train.stopping import Plateau
from stone.walk import Walker

SAMPLED_NEIGHBOURS = 20
PAIRS = 512  # a step
TRIPLES = 200  # a step
PAIR_WALK_LENGTH = 10
WINDOW = 5
NEGATIVES = 8
NEGATIVE_POOL = 128
WALK_LOSS_WEIGHT = 0.1  # μ
LEARNING_RATE = 0.005
STEPS_PER_CHECK = 5  # stretches Plateau's round from 20 steps to 100
TOLERANCE = STEPS_PER_CHECK * NetworkSettings.tolerance


@dataclass
class GraLSP:
    """A GNN whose aggregation is steered by anonymous walks. ``losses_`` has one entry a step."""

    dim: int = 64
    seed: int = 0
    threads: int = 1
    max_steps: int = 1000
    code_length: float = 0.5

    def fit_transform(self, graph: Graph) -> np.ndarray:
        self.seconds_: dict[str, float] = {}
        self.losses_: list[float] = []
        graph = graph.undirected()
        torch.optim.Adam([torch.zeros(1)])  # the first one spends seconds on imports, off the clock
        with _limited_threads(self.threads):
            with stage("features", self.seconds_):
                self._inputs = Inputs(graph, self.seed, self.code_length)
                features = self._inputs.of(graph)
            with stage("walks", self.seconds_):
                fields, patterns = self._walk(graph)
                triples = Triples(patterns)
            with stage("training", self.seconds_):
                self._train(graph, features, fields, triples)
            with stage("embedding", self.seconds_):
                return self._embed(features, fields)

    def transform(self, graph: Graph) -> np.ndarray:
        """Embed a graph that training never saw. It needs the same feature columns."""
        with _limited_threads(self.threads):
            fields, _ = self._walk(graph.undirected())
            return self._embed(self._inputs.of(graph), fields)

    def _walk(self, graph: Graph) -> tuple[Fields, np.ndarray]:
        walks = Walker(graph, self.seed, self.threads).walks(None, NUM_WALKS, WALK_NODES - 1)
        patterns = walk_patterns(walks)
        return receptive_fields(walks, patterns), patterns

    def _train(
        self, graph: Graph, features: torch.Tensor, fields: Fields, triples: Triples
    ) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self._network = Network(features.shape[1], self.dim)
        if graph.num_edges == 0:
            return
        rng = np.random.default_rng(self.seed)
        walker = Walker(graph, self.seed, self.threads)
        noise = (graph.degrees**0.75).cumsum()
        optimiser = torch.optim.Adam(self._network.parameters(), LEARNING_RATE, fused=True)
        plateau = Plateau(TOLERANCE)
        for step in range(self.max_steps):
            centres, contexts = walker.pairs(PAIRS, PAIR_WALK_LENGTH, WINDOW, step)
            pool = noise.searchsorted(rng.random(NEGATIVE_POOL) * noise[-1], side="right")
            batch = self._embed_sampled(np.r_[centres, contexts, pool], features, fields, rng)
            drawn = triples.sample(rng.integers(graph.num_nodes, size=TRIPLES), rng)
            loss = _skip_gram_loss(*batch.split([PAIRS, PAIRS, NEGATIVE_POOL]))
            loss = loss + WALK_LOSS_WEIGHT * self._network.walk_loss(torch.from_numpy(drawn))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            self.losses_.append(loss.item())
            recent = fmean(self.losses_[-STEPS_PER_CHECK:])
            if (step + 1) % STEPS_PER_CHECK == 0 and plateau.reached(recent):
                break

    def _embed_sampled(
        self, nodes: np.ndarray, features: torch.Tensor, fields: Fields, rng: np.random.Generator
    ) -> torch.Tensor:
        """Embed nodes from sampled fields, computing each hidden state that they need once."""
        outer = fields.sample(nodes, SAMPLED_NEIGHBOURS, rng)
        needed, positions = np.unique(np.r_[nodes, outer.nodes], return_inverse=True)
        inner = fields.sample(needed, SAMPLED_NEIGHBOURS, rng)
        hidden = self._network.hidden(
            inner, embedding(torch.from_numpy(needed), features), features
        )
        own = embedding(torch.from_numpy(positions[: len(nodes)]), hidden)
        outer = outer._replace(nodes=positions[len(nodes) :].astype(np.int32))
        return self._network.output(outer, own, hidden)

    @torch.no_grad()
    def _embed(self, features: torch.Tensor, fields: Fields) -> np.ndarray:
        hidden = self._network.hidden(fields, features, features)
        return NetworkSettings.scale * self._network.output(fields, hidden, hidden).numpy()


def _skip_gram_loss(
    centres: torch.Tensor, contexts: torch.Tensor, pool: torch.Tensor
) -> torch.Tensor:
    attraction = softplus(-(centres * contexts).sum(dim=1)).mean()
    return attraction + NEGATIVES * softplus(centres @ pool.T).mean()


@contextmanager
def _limited_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads):
            yield
    finally:
        torch.set_num_threads(before)
