"""A graph as a corpus: each node's words, and the measurements that its embedding is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stone.graph import Graph
from stone.graph.release import release_memory
from stone.linalg.rows import Matrix, blocks, dense
from stone.roles.measure import measure
from stone.roles.rooted import RootedWords
from stone.roles.rules import rows_of
from stone.roles.surroundings import (
    DEGREE_WORDS,
    Rows,
    Surroundings,
    bin_degree,
    bins_up_to,
    survey,
)
from stone.roles.words import WordCounter, word_name
from stone.runtime import distributed
from stone.runtime.parallel import map_ahead
from stone.runtime.threads import resolve_threads
from stone.settings import TopicSettings

_CELLS_AT_ONCE = 2**19
_FEW_CHUNKS = 8
_ROOTED_AT_ONCE = 2**17  # nodes
_EMBEDDED_AT_ONCE = 2**23  # cells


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

    counts: np.ndarray  # (nodes, V): what the topic model reads
    blocks: list[np.ndarray]  # to be embedded: measurements, degree words, far degrees, words


class Corpus:
    """Yields the documents of a graph's nodes, a bounded number at a time.

    The nodes are cut into ``chunks``, which are dealt to the ranks. Each holds only its own.
    """

    def __init__(self, graph: Graph, settings: TopicSettings) -> None:
        self._graph, self._settings = graph, settings
        self._threads = resolve_threads(settings.threads)
        self.measured = measure(
            graph, self._threads, settings.num_walks, settings.seed, settings.device
        )
        size = _ROOTED_AT_ONCE if settings.words == "rooted" else self._counter.chunk_size
        size = min(size, _EMBEDDED_AT_ONCE // settings.dim, graph.num_nodes // distributed.size())
        self.chunks = blocks(graph.num_nodes, size)

    def choose_vocabulary(
        self, sample: np.ndarray, rooted: RootedWords | None
    ) -> tuple[Vocabulary, Documents]:
        """The words that ``sample``'s nodes really use, and this rank's share of those nodes."""
        keys, own = np.empty(0, np.uint64), distributed.own_range(len(sample))
        if not rooted:
            keys = self._counter.commonest(sample[own], self._settings.max_words)
        [around] = self._survey(bins_up_to(self.measured["degree"][sample].max()), sample)
        used = [np.square(roots).sum(axis=0) > 1e-3 for roots in around.root_words(slice(None))]
        self._vocabulary = Vocabulary(keys, np.array(used), rooted)
        counts = dense(self._sampled(sample[own]))
        return self._vocabulary, self._assemble(sample[own], own, around, counts)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._survey(vocabulary.degree_columns.shape[1])
        self._vocabulary = vocabulary

    def stream(self, work: Callable[[slice, Documents], None], chunk: slice) -> None:
        """Call ``work(rows, documents)``, from several threads, on parts of one of our chunks.

        That can be done only once, as it frees the chunk's memory.
        """
        around = self._surroundings.pop(chunk.start)
        counts = self._sampled(np.arange(chunk.start, chunk.stop))
        width = len(self._vocabulary.names(self._settings)) + self._vocabulary.degree_columns.size

        def run(part: slice) -> None:
            nodes = slice(chunk.start + part.start, chunk.start + part.stop)
            work(part, self._assemble(nodes, part, around, dense(counts[part])))

        parts = blocks(chunk.stop - chunk.start, max(1, _CELLS_AT_ONCE // width))
        list(map_ahead(run, parts, self._threads))
        if len(self.chunks) > _FEW_CHUNKS:
            release_memory()  # or malloc would keep the earlier chunks

    @cached_property
    def _counter(self) -> WordCounter:
        return WordCounter(self._graph, self._settings)

    def _sampled(self, nodes: np.ndarray) -> Matrix:
        if self._vocabulary.rooted:
            return np.empty((len(nodes), 0), np.float32)
        return self._counter.count(nodes, self._vocabulary.keys)

    def _survey(self, bins: int, *samples: np.ndarray) -> list[Surroundings]:
        """Keep the surroundings of this rank's chunks, and return those of the samples."""
        own = distributed.dealt(self.chunks)
        found = survey(self._graph, self.measured, bins, [*own, *samples], self._threads)
        self._surroundings = {rows.start: part for rows, part in zip(own, found, strict=False)}
        return found[len(own) :]

    def _assemble(
        self, nodes: Rows, rows: slice, around: Surroundings, sampled: np.ndarray
    ) -> Documents:
        """``nodes`` are positions in the graph, and ``rows`` the same nodes' in ``around``."""
        groups = list(zip(around.root_words(rows), self._vocabulary.degree_columns, strict=True))
        roots = np.hstack([group[:, used] for group, used in groups])
        exact = [around.summary(rows), roots, around.far_roots(rows)]
        if rooted := self._vocabulary.rooted:
            counts = rooted.count(rows_of(self.measured, nodes))
            return Documents(counts, [*exact, rooted.contrasts(counts)])
        frequencies = sampled / np.maximum(sampled.sum(axis=1, keepdims=True), 1)
        counts = sampled
        if share := self._settings.degree_share:
            weighted = (1 - share) * frequencies, share / len(groups) * np.square(roots)
            counts = np.hstack(weighted) * self._settings.num_walks
        return Documents(counts, [*exact, np.sqrt(frequencies)])
