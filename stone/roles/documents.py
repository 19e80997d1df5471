"""A graph as a corpus: each node's words, and the measurements that its embedding is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stone.graph import Graph
from stone.linalg.rows import Matrix, blocks, dense
from stone.roles.measure import Measurements
from stone.roles.rooted import RootedWords
from stone.roles.rules import rows_of
from stone.roles.surroundings import DEGREE_WORDS, Surroundings, bin_degree
from stone.roles.words import WordCounter, word_name
from stone.runtime import distributed
from stone.runtime.parallel import map_ahead
from stone.runtime.threads import resolve_threads
from stone.settings import TopicSettings

_CELLS_AT_ONCE = 2**19
_ROOTED_AT_ONCE = 2**18  # nodes


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The columns of a node's word counts: rooted words, or else sampled and then degree words."""

    keys: np.ndarray  # uint64 keys of the sampled words
    degree_columns: np.ndarray  # (groups, bins) bool: the degree words that occur
    rooted: RootedWords | None = None

    def names(self, settings: TopicSettings) -> list[str]:
        if self.rooted:
            return self.rooted.names()
        names = [word_name(settings.words, key) for key in self.keys.tolist()]
        if settings.degree_share:
            for group, bin_number in np.argwhere(self.degree_columns).tolist():
                names.append(f"degree {bin_degree(bin_number):,} ({DEGREE_WORDS[group]})")
        return names


@dataclass(frozen=True, eq=False)
class Documents:
    """Some nodes' rows."""

    nodes: np.ndarray
    counts: np.ndarray  # (nodes, V): what the topic model reads
    blocks: list[np.ndarray]  # to be embedded: measurements, degree words, far degrees, words


class Corpus:
    """Yields the documents of a graph's nodes, a bounded number at a time."""

    def __init__(self, graph: Graph, settings: TopicSettings) -> None:
        self._graph, self._settings = graph, settings
        self._threads = resolve_threads(settings.threads)
        self.measurements = Measurements(
            graph, self._threads, settings.num_walks, settings.seed, settings.device
        )
        self.measured = self.measurements.columns
        self._around = Surroundings(graph, self.measurements, self._threads)
        self._summary = self._around.summary

    def choose_vocabulary(self, sample: np.ndarray, rooted: RootedWords | None) -> Vocabulary:
        """Fix the vocabulary to the words that ``sample``'s nodes really use."""
        keys = np.empty(0, np.uint64)
        if not rooted:
            own = sample[distributed.own_range(len(sample))]
            keys = self._counter.commonest(own, self._settings.max_words)
        self._measure_degrees(self._around.largest_bin(sample) + 1)
        used = np.array([group[sample].sum(axis=0) > 1e-3 for group in self._degree_words])
        self._vocabulary = Vocabulary(keys, used, rooted)
        return self._vocabulary

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._measure_degrees(vocabulary.degree_columns.shape[1])
        self._vocabulary = vocabulary

    def documents(self, nodes: np.ndarray) -> Documents:
        return self._assemble(nodes, dense(self._sampled(nodes)))

    def stream(self, work: Callable[[Documents], None], chunk: slice) -> None:
        """Call ``work``, from several threads, on the documents of one of ``chunks()``."""
        nodes = np.arange(chunk.start, chunk.stop)
        counts = self._sampled(nodes)
        width = len(self._vocabulary.names(self._settings)) + self._vocabulary.degree_columns.size

        def run(part: slice) -> None:
            work(self._assemble(nodes[part], dense(counts[part])))

        list(map_ahead(run, blocks(len(nodes), max(1, _CELLS_AT_ONCE // width)), self._threads))

    def chunks(self) -> list[slice]:
        """This rank's nodes, in ranges whose counts fit in memory."""
        size = _ROOTED_AT_ONCE if self._vocabulary.rooted else self._counter.chunk_size
        return blocks(distributed.own_range(self._graph.num_nodes), size)

    @cached_property
    def _counter(self) -> WordCounter:
        return WordCounter(self._graph, self._settings)

    def _sampled(self, nodes: np.ndarray) -> Matrix:
        if self._vocabulary.rooted:
            return np.empty((len(nodes), 0), np.float32)
        return self._counter.count(nodes, self._vocabulary.keys)

    def _measure_degrees(self, bins: int) -> None:
        self._degree_words = self._around.degree_words(bins)
        self._far_degrees = self._around.further(self._degree_words[2])

    def _assemble(self, nodes: np.ndarray, sampled: np.ndarray) -> Documents:
        groups = zip(self._degree_words, self._vocabulary.degree_columns, strict=True)
        degree_words = np.hstack([group[nodes][:, used] for group, used in groups])
        exact = [self._summary[nodes], np.sqrt(degree_words), np.sqrt(self._far_degrees[nodes])]
        if rooted := self._vocabulary.rooted:
            counts = rooted.count(rows_of(self.measured, nodes))
            return Documents(nodes, counts, [*exact, rooted.contrasts(counts)])
        frequencies = sampled / np.maximum(sampled.sum(axis=1, keepdims=True), 1)
        counts = sampled
        if share := self._settings.degree_share:
            weighted = (1 - share) * frequencies, share / len(self._degree_words) * degree_words
            counts = np.hstack(weighted) * self._settings.num_walks
        return Documents(nodes, counts, [*exact, np.sqrt(frequencies)])
