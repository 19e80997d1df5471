"""Anonymous walks and the other graph kernels: the typed front of the compiled ``stone._core``.

A result depends on the graph, the settings and the seed, and never on the threads, the device or
which other nodes were asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.convert import as_graph
from stone.runtime.limits import require_memory
from stone.runtime.native import core
from stone.runtime.progress import reporter
from stone.runtime.threads import resolve_threads
from stone.walk.device import resolve_device

MAX_LENGTH: int = core.MAX_LENGTH
MAX_WALKS: int = core.MAX_WALKS
MANY_WALKS = 2**25  # a smaller count starts without an estimate of its memory
SAMPLED_WALKS = 2**17
BYTES_PER_CELL = 16  # a column and a count, held twice while the matrix is assembled


def _unheeded(nodes_done: int) -> None:
    pass


@dataclass(frozen=True, eq=False)
class PatternCounts:
    """How often each node's walks showed each pattern (the paper's Y)."""

    counts: sp.csr_array  # (nodes, patterns) int32, canonical; a row sums to the number of walks
    patterns: np.ndarray  # (patterns,) uint64 codes, ascending


class Walker:
    """Samples from one graph, which is checked and prepared once.

    Steps follow out-edges, in proportion to their weights if there are any. In every method,
    ``nodes`` holds positions in ``graph.ids``, or is None for all of them. ``device`` is where
    ``count``, ``count_words`` and ``returns`` run; the other methods use the CPU.
    """

    def __init__(
        self, graph: Any, seed: int = 0, threads: int | None = None, device: str = "cpu"
    ) -> None:
        self.device = resolve_device(device)
        graph = as_graph(graph)
        self._num_nodes = graph.num_nodes
        self._directed = graph.directed
        self._kernel = _prepare(graph, graph.weights, seed, threads, self.device)

    def count(
        self,
        nodes: ArrayLike | None,
        num_walks: int,
        length: int,
        progress: Callable[[int], object] = _unheeded,
    ) -> PatternCounts:
        """Count the patterns of ``num_walks`` walks of ``length`` steps from each node.

        A long call passes the number of finished nodes to ``progress`` now and then.
        """
        return self._count(self._positions(nodes), num_walks, length, progress)

    def count_words(
        self,
        nodes: ArrayLike | None,
        num_walks: int,
        length: int,
        words: ArrayLike,
        word_length: int | None = None,
    ) -> sp.csr_array:
        """Count only the patterns whose codes are ``words``: int32 (nodes, words), canonical.

        With ``word_length``, they are looked for in each stretch of that many steps of a walk.

        >>> pair = Walker(sp.csr_array([[0, 1], [1, 0]]))
        >>> pair.count_words([0], 5, 3, [encode([0, 1, 2]), encode([0, 1, 0])], 2).toarray()
        array([[ 0, 10]], dtype=int32)
        """
        codes = _integers("words", words, ndim=1).view(np.uint64)
        positions = self._positions(nodes)
        return self._count(positions, num_walks, length, _unheeded, codes, word_length).counts

    def walks(self, nodes: ArrayLike | None, num_walks: int, length: int) -> np.ndarray:
        """The walks that ``count`` counts: int32 (nodes, num_walks, length + 1).

        Positions after a dead end hold -1.
        """
        positions = self._positions(nodes)
        size = len(positions) * core.check_num_walks(num_walks) * (core.check_length(length) + 1)
        require_memory(4 * size, "storing the walks", "lower num_walks or ask for fewer nodes")
        return self._kernel.walks(positions, num_walks, length)

    def returns(
        self,
        nodes: ArrayLike | None,
        num_walks: int,
        length: int,
        progress: Callable[[int], object] = _unheeded,
    ) -> np.ndarray:
        """Count the walks that first come back to their node at each step: (nodes, length + 1).

        Column t, an int32, sees the cycles of t edges through the node, so columns 0 to 2 are
        zero. A walk never turns straight back, takes each other edge with equal chance whatever
        its weight, and ends at a leaf or on its return. The graph must be undirected.

        >>> triangle = sp.csr_array([[0, 1, 1], [1, 0, 1], [1, 1, 0]])
        >>> Walker(triangle).returns([0], num_walks=10, length=4).tolist()
        [[0, 0, 0, 10, 0]]
        """
        if self._directed:
            raise StoneError(
                "returning walks are counted on undirected graphs; read it with directed=False"
            )
        positions = self._positions(nodes)
        size = len(positions) * (core.check_length(length) + 1)
        require_memory(4 * size, "counting the returns", "ask for fewer nodes at a time")
        return self._kernel.returns(positions, num_walks, length, progress)

    def pairs(
        self, num_pairs: int, length: int, window: int, draw: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Skip-gram pairs (Eq. 5) as int32 centres and contexts. Any slice is a fair sample.

        A pair is two different nodes at most ``window`` steps apart, in either order, on a walk of
        ``length`` steps from a uniform node that has an out-edge. Each ``draw`` gives a fresh
        sample. A graph with no edge gives empty arrays.
        """
        return self._kernel.pairs(num_pairs, length, window, draw)

    def sample_neighbours(
        self, nodes: ArrayLike | None, fanout: int, draw: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Up to ``fanout`` out-edges of each node, uniformly without replacement.

        Returns int64 ``(indptr, edges)``: the sample of ``nodes[i]`` is
        ``edges[indptr[i]:indptr[i + 1]]``, as ascending positions in ``graph.indices``. Each
        ``draw`` gives a fresh sample.
        """
        return self._kernel.sample_neighbours(self._positions(nodes), fanout, draw)

    def _count(
        self,
        positions: np.ndarray,
        num_walks: int,
        length: int,
        progress: Callable[[int], object],
        words: np.ndarray | None = None,
        word_length: int | None = None,
    ) -> PatternCounts:
        if (walks := len(positions) * core.check_num_walks(num_walks)) > MANY_WALKS:
            # From a sample, since most rows hold far fewer patterns than walks.
            sample = positions[:: walks // SAMPLED_WALKS]
            found = self._count(sample, num_walks, length, _unheeded, words, word_length)
            needed = BYTES_PER_CELL * found.counts.nnz / len(sample) * len(positions)
            require_memory(needed, "counting the patterns", "lower num_walks or length")
        indptr, columns, counts, patterns = self._kernel.count(
            positions, num_walks, length, progress, words, word_length
        )
        if len(columns) <= np.iinfo(np.int32).max:
            indptr = indptr.astype(np.int32)  # or scipy would widen the columns to match
        matrix = sp.csr_array((counts, columns, indptr), shape=(len(indptr) - 1, len(patterns)))
        matrix.has_canonical_format = True
        return PatternCounts(matrix, patterns)

    def _positions(self, nodes: ArrayLike | None) -> np.ndarray:
        return np.arange(self._num_nodes) if nodes is None else _integers("nodes", nodes, ndim=1)


def count_patterns(
    graph: Any,
    num_walks: int = 100,
    length: int = 10,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
) -> PatternCounts:
    """Count the anonymous walks of ``length`` steps from every node.

    Rows are in ``graph.ids`` order for a ``Graph``, and in its own node order for a NetworkX graph.

    >>> found = count_patterns(sp.csr_array([[0, 1], [1, 0]]), num_walks=5, length=3)
    >>> decode(found.patterns[0]), found.counts.toarray().tolist()
    ((0, 1, 0, 1), [[5], [5]])
    """
    graph, rows = _with_row_order(graph)
    walker = Walker(graph, seed, threads, device)
    with reporter("walks", graph.num_nodes) as progress:
        return walker.count(rows, num_walks, length, progress)


def count_triangles(graph: Any, threads: int | None = None) -> np.ndarray:
    """The exact number of triangles at each node of an undirected graph: int64 (nodes,).

    The nodes are in the same order as the rows of ``count_patterns``.
    """
    graph, rows = _with_row_order(graph)
    if graph.directed:
        raise StoneError("triangles are counted on undirected graphs; read it with directed=False")
    with reporter("triangles", graph.num_nodes) as progress:
        triangles = _prepare(graph, None, 0, threads, "cpu").triangles(progress)
    return triangles if rows is None else triangles[rows]


def encode(labels: Sequence[int]) -> int:
    """The pattern code of one walk, given as labels or as node positions."""
    return int(encode_all([labels])[0])


def decode(pattern: int | np.integer) -> tuple[int, ...]:
    """A pattern's ranks of first appearance: the walk a, b, a, c is ``(0, 1, 0, 2)``."""
    return tuple(label for label in decode_all(np.array([pattern]))[0].tolist() if label >= 0)


def encode_all(labels: ArrayLike) -> np.ndarray:
    """The uint64 codes of walks given as rows of non-negative integers, padded with -1."""
    return core.encode_all(_integers("labels", labels, ndim=2))


def decode_all(patterns: ArrayLike) -> np.ndarray:
    """The labels of each pattern: int8 (patterns, MAX_LENGTH + 1), padded with -1."""
    return core.decode_all(_integers("patterns", patterns, ndim=1).view(np.uint64))


def _with_row_order(given: Any) -> tuple[Graph, np.ndarray | None]:
    """The caller of another library's graph has no ``ids`` to tell whose row is whose."""
    graph = as_graph(given)
    return graph, None if isinstance(given, Graph) else graph.order


def _prepare(
    graph: Graph, weights: np.ndarray | None, seed: int, threads: int | None, device: str
) -> core.Walker:
    return core.Walker(
        np.ascontiguousarray(graph.indptr),
        np.ascontiguousarray(graph.indices),
        None if weights is None else np.ascontiguousarray(weights),
        seed,
        resolve_threads(threads),
        on_gpu=device == "cuda",
    )


def _integers(name: str, values: ArrayLike, ndim: int) -> np.ndarray:
    array = np.asarray(values)
    if array.ndim != ndim or (array.size and array.dtype.kind not in "iu"):
        raise StoneError(
            f"{name} must be a {ndim}-dimensional array of integers, "
            f"got {array.dtype} of shape {array.shape}"
        )
    return np.ascontiguousarray(array, np.int64)
