"""The words that a node's walks yield, each under a 64-bit key that is the same in every graph."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone import walk
from stone.graph import Graph
from stone.linalg.rows import blocks
from stone.runtime import distributed
from stone.runtime.threads import resolve_threads
from stone.settings import TopicSettings

_STEPS_AT_ONCE = 2**26  # bounds the memory that the counts of one chunk of nodes take
_RAW_STEPS_AT_ONCE = 2**22  # the ablations hold their walks in memory


class WordCounter:
    """Counts the sampled words of one graph, chunk by chunk.

    A word is an anonymous walk or, with ``word_length``, each stretch of that many steps in it.
    The paper's ablations take the nodes visited, their degrees, or the raw walk instead.
    """

    def __init__(self, graph: Graph, settings: TopicSettings) -> None:
        self._graph, self._settings = graph, settings
        self._threads = resolve_threads(settings.threads)
        self._walker = walk.Walker(graph, settings.seed, self._threads, settings.device)
        steps = _STEPS_AT_ONCE if settings.words == "patterns" else _RAW_STEPS_AT_ONCE
        self.chunk_size = max(1, steps // (settings.num_walks * max(settings.length, 10)))

    def commonest(self, nodes: np.ndarray, most: int, rarest: float = 1e-4) -> np.ndarray:
        """The keys of the commonest words of every rank's ``nodes``, commonest first.

        A word needs at least ``rarest`` times the count of the first.
        """
        tallies = []
        for part in blocks(len(nodes), self.chunk_size):
            found = self._sample(nodes[part])
            sources, keys = self._words_in(found.patterns)
            tallies.append(
                pd.Series(found.counts.sum(axis=0)[sources], keys).groupby(level=0).sum()
            )
        everyone = [tally for of_rank in distributed.collect(tallies) for tally in of_rank]
        totals = pd.concat(everyone).groupby(level=0).sum()
        totals = totals.sort_values(ascending=False, kind="stable").iloc[:most]
        return totals.index[totals >= rarest * totals.iloc[0]].to_numpy(np.uint64)

    def count(self, nodes: np.ndarray, vocabulary: np.ndarray) -> sp.csr_array:
        """The (nodes, vocabulary) float32 counts."""
        parts = [self._count(nodes[p], vocabulary) for p in blocks(len(nodes), self.chunk_size)]
        empty = sp.csr_array((0, len(vocabulary)), dtype=np.float32)
        return sp.vstack([empty, *parts], "csr", np.float32)

    def _count(self, nodes: np.ndarray, vocabulary: np.ndarray) -> sp.csr_array:
        settings = self._settings
        if settings.words == "patterns":
            word_length = settings.word_length if settings.uses_windows else None
            return self._walker.count_words(
                nodes, settings.num_walks, settings.length, vocabulary, word_length
            )
        found = self._sample(nodes)
        columns = pd.Index(vocabulary).get_indexer(found.patterns)
        known = np.flatnonzero(columns >= 0)
        entries = np.ones(len(known), np.int32), (known, columns[known])
        return found.counts @ sp.csr_array(entries, shape=(len(columns), len(vocabulary)))

    def _words_in(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word in ``patterns``: the position of the pattern that holds it, and its key."""
        if not self._settings.uses_windows:
            return np.arange(len(patterns)), patterns
        labels = walk.decode_all(patterns)[:, : self._settings.length + 1]
        width = (self._settings.word_length or 0) + 1
        windows = np.lib.stride_tricks.sliding_window_view(labels, width, axis=1)
        reached = windows[:, :, 0] >= 0  # a dead end cuts the last windows short
        return np.nonzero(reached)[0], walk.encode_all(windows[reached])

    def _sample(self, nodes: np.ndarray) -> walk.PatternCounts:
        settings = self._settings
        if settings.words == "patterns":
            return self._walker.count(nodes, settings.num_walks, settings.length)
        walks = self._walker.walks(nodes, settings.num_walks, settings.length)
        visited, where = np.unique(walks, return_inverse=True)
        if settings.words == "degrees":
            keys = self._graph.degrees[visited].astype(np.uint64)[where]
        else:
            keys = pd.util.hash_pandas_object(self._graph.ids[visited]).to_numpy()[where]
        kept = walks >= 0
        if settings.words == "walks":
            place = np.random.default_rng(0).integers(2**63, size=walks.shape[2], dtype=np.uint64)
            keys, kept = (keys * kept * (2 * place + 1)).sum(axis=2), kept[:, :, 0]
        distinct, columns = np.unique(keys[kept], return_inverse=True)
        entries = np.ones(len(columns), np.int32), (np.nonzero(kept)[0], columns)
        return walk.PatternCounts(sp.csr_array(entries, (len(nodes), len(distinct))), distinct)


def word_name(kind: str, key: int) -> str:
    """A word as people read it. The walk a, b, a, c is "0-1-0-2"."""
    if kind == "patterns":
        return "-".join(map(str, walk.decode(key)))
    return f"degree {key}" if kind == "degrees" else f"{kind[:-1]} {key:016x}"
