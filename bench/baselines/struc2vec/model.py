"""Our reimplementation of Struc2Vec (Ribeiro, Saverese and Figueiredo 2017), with OPT1 to OPT3.

Departures: skip-gram takes the GraphSTONE paper's window of 5 and 8 negatives, in place of a window
of 10 and hierarchical softmax. It reads the walks once: the five epochs of the authors' release
take five times as long, and scored no better on average on the airport graphs. Time warping is
exact, where the paper approximates it by FastDTW. Ties in OPT2's degree order, which the paper
leaves open, go by the neighbours' total degree. Edge directions and weights are ignored.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from gensim.models import Word2Vec

from bench.baselines.struc2vec.distances import candidate_pairs, structural_distances
from bench.baselines.struc2vec.walks import build_multilayer, sample_walks
from stone.graph import Graph
from stone.runtime.progress import stage

LAYERS = 7  # rings 0 to 6
WALK_LENGTH = 80
WINDOW = 5
NEGATIVES = 8


@dataclass
class Struc2Vec:
    """Embeddings of structural identity. One seed gives one result on a single thread only."""

    dim: int = 64
    seed: int = 0
    threads: int = 1
    num_walks: int = 10
    epochs: int = 1

    def fit_transform(self, graph: Graph) -> np.ndarray:
        self._walk(Graph.from_edges([0], [1]), {})  # compiles the kernels, off the clock
        self.seconds_: dict[str, float] = {}
        walks = self._walk(graph.undirected(), self.seconds_)
        with stage("training", self.seconds_):
            return self._skip_gram(walks, graph.num_nodes)

    def _walk(self, graph: Graph, seconds: dict[str, float]) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        with stage("distances", seconds):
            pairs = candidate_pairs(graph, rng)
            distances = structural_distances(graph, pairs, LAYERS, self.threads)
        with stage("walks", seconds):
            multilayer = build_multilayer(pairs, distances, graph.num_nodes)
            starts = [rng.permutation(graph.num_nodes) for _ in range(self.num_walks)]
            return sample_walks(multilayer, np.concatenate(starts), WALK_LENGTH, rng)

    def _skip_gram(self, walks: np.ndarray, num_nodes: int) -> np.ndarray:
        model = Word2Vec(
            vector_size=self.dim,
            window=WINDOW,
            negative=NEGATIVES,
            sg=1,
            min_count=0,
            workers=self.threads,
            seed=self.seed,
        )
        model.build_vocab_from_freq(dict(enumerate(np.bincount(walks.ravel()).tolist())))
        model.train(_Sentences(walks), total_examples=len(walks), epochs=self.epochs)
        return model.wv.vectors[[model.wv.key_to_index[node] for node in range(num_nodes)]]


@dataclass
class _Sentences:
    """Walks as the lists that gensim reads once an epoch, made one at a time to save memory."""

    walks: np.ndarray

    def __iter__(self) -> Iterator[list[int]]:
        return (walk.tolist() for walk in self.walks)
