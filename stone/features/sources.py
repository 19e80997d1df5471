"""What the feature view reads: the nodes' own features, or a stand-in made from the graph."""

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.axes import sample_rows
from stone.linalg.rows import Matrix, blocks
from stone.roles import Roles
from stone.roles.surroundings import soft_degree_bins
from stone.roles.words import WordCounter
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.settings import TopicSettings

PATTERN_BITS = 2500
MOST_COLUMNS = 50_000  # of wider features, the commonest are kept; each costs a row of weights
_RANDOM_BITS_SET = 50  # about as many as a node of a sparse graph has pattern bits
_DEGREE_BINS = 16


def common_columns(sample: Matrix) -> np.ndarray:
    """The columns of very wide features that are worth a weight, in their own order."""
    present = np.asarray((sample != 0).sum(axis=0))
    kept = min(MOST_COLUMNS, max(1, int(np.count_nonzero(present))))
    return np.sort(np.argsort(-present, kind="stable")[:kept])


def common_patterns(graph: Graph, settings: TopicSettings) -> np.ndarray:
    sample = sample_rows(np.arange(graph.num_nodes), settings.seed)
    own = sample[distributed.own_range(len(sample))]
    return _whole_walks(graph, settings).commonest(own, PATTERN_BITS, rarest=0)


def pattern_bits(graph: Graph, settings: TopicSettings, patterns: np.ndarray) -> sp.csr_array:
    """Which of ``patterns`` each node's walks show."""
    counter, nodes = _whole_walks(graph, settings), np.arange(graph.num_nodes)
    chunks = tracked(blocks(len(nodes), counter.chunk_size), "pattern bits")
    bits = sp.vstack([counter.count(nodes[rows], patterns) for rows in chunks], "csr")
    bits.data[:] = 1
    return bits


def random_bits(graph: Graph, seed: int) -> sp.csr_array:
    """The control for ``pattern_bits``: as many columns, and no information."""
    shape, rng = (graph.num_nodes, PATTERN_BITS), np.random.default_rng(seed)
    density = _RANDOM_BITS_SET / PATTERN_BITS
    bits = sp.random_array(shape, density=density, format="csr", dtype=np.float32, rng=rng)
    bits.data[:] = 1
    return bits


def degree_features(graph: Graph) -> np.ndarray:
    return soft_degree_bins(graph.degrees, _DEGREE_BINS)


def topic_features(roles: Roles) -> np.ndarray:
    """The paper's structural input: the anchors' shares of a node's words, and its topics."""
    return np.hstack([roles.anchor_shares, roles.memberships.to_numpy()])


def _whole_walks(graph: Graph, settings: TopicSettings) -> WordCounter:
    shared = {n: getattr(settings, n) for n in ("num_walks", "length", "seed", "threads", "device")}
    return WordCounter(graph, TopicSettings(words="patterns", word_length=None, **shared))
