"""What lies round each node, several steps out: degree words, and the embedding's input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from stone.graph import Graph
from stone.linalg.products import NeighbourMean
from stone.linalg.rows import blocks
from stone.roles.measure import Columns
from stone.runtime.progress import counter

DEGREE_WORDS = ("own", "1 step away", "2 steps away", "out", "in")
_MEAN_STEPS = (1, 2, 4, 12)
_BINS_AT_ONCE, _CELLS_AT_ONCE = 8, 2**24  # a small graph takes more bins at once
_SUMMARY_COLUMNS = 3 * (1 + len(_MEAN_STEPS)) + 3
_ONE = np.float32(2**16 - 1)

Rows: TypeAlias = slice | np.ndarray


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Of some nodes. Degrees and triangles ignore direction; means follow edges as a walk would.

    Degree words are distributions over log-degree bins. Bin 0 is degree 0, and bin ``b`` is degree
    ``2**(b − 1)`` in every graph. A degree between two bins is shared by them, and the last bin
    takes all larger ones.
    """

    means: np.ndarray  # (nodes, 18) float32
    # The roots of the degree words one, two, and three or four steps away. They are the bulk of a
    # large run's memory, so each is held in 16 bits: (3, nodes, bins).
    roots: np.ndarray
    degrees: list[np.ndarray]  # then the out- and in-degrees, if the graph is directed

    def summary(self, rows: Rows) -> np.ndarray:
        """(nodes, 18) float32, or 20 columns when directed: the exact part of the embedding."""
        flows = (np.log1p(flow[rows], dtype=np.float32) for flow in self.degrees[1:])
        return np.column_stack([self.means[rows], *flows])

    def root_words(self, rows: Rows) -> list[np.ndarray]:
        """The square roots of the degree words, each (nodes, bins), as ``DEGREE_WORDS`` names."""
        bins = self.roots.shape[2]
        own, *flows = (np.sqrt(soft_degree_bins(d[rows], bins)) for d in self.degrees)
        return [own, *(self.roots[:2, rows] / _ONE), *flows]

    def far_roots(self, rows: Rows) -> np.ndarray:
        return self.roots[2, rows] / _ONE


def survey(
    graph: Graph, measured: Columns, bins: int, parts: Sequence[Rows], threads: int
) -> list[Surroundings]:
    """The surroundings of each part's nodes. Of the other nodes, only a few columns at a time."""
    degrees = [measured[name] for name in ("degree", "out_degree", "in_degree") if name in measured]
    found = []
    for rows in parts:
        size = len(degrees[0][rows])
        means = np.empty((size, _SUMMARY_COLUMNS), np.float32)
        roots = np.empty((3, size, bins), np.uint16)
        found.append(Surroundings(means, roots, [column[rows] for column in degrees]))
    groups = blocks(bins, max(_BINS_AT_ONCE, _CELLS_AT_ONCE // graph.num_nodes))
    step = NeighbourMean(graph, threads)
    with counter("surroundings", 4 * len(groups) + max(_MEAN_STEPS) + 2) as bar:

        def mean(values: np.ndarray) -> np.ndarray:
            bar.update()
            return step(values)

        for group in groups:
            values = soft_degree_bins(degrees[0], bins, group)
            for steps in range(3):
                values = mean(values)
                if steps == 2:  # both three and four steps count, or bipartite parts would flip
                    values += mean(values)
                    values /= 2
                for rows, own in zip(parts, found, strict=True):
                    own.roots[steps, :, group] = np.sqrt(values[rows]) * _ONE + np.float32(0.5)
        start = 0
        for values in _summary_columns(measured, mean):
            for rows, own in zip(parts, found, strict=True):
                own.means[:, start : start + values.shape[1]] = values[rows]
            start += values.shape[1]
            del values  # before the next ones are made
    return found


def _summary_columns(
    measured: Columns, mean: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    degrees = measured["degree"].astype(np.float32)[:, None]
    values = np.empty((len(degrees), 3), np.float32)
    np.log1p(degrees, out=values[:, :1])
    np.log1p(measured["triangles"], out=values[:, 1], casting="same_kind")
    values[:, 2] = measured["clustering"]
    yield values
    for step in range(1, max(_MEAN_STEPS) + 1):
        values = mean(values)
        if step in _MEAN_STEPS:
            yield values
    # How many walks of two and three steps start here, and how much others depend on it.
    del values
    reach = mean(np.hstack([degrees, 1 / np.maximum(degrees, 1)]))
    reach *= degrees
    yield np.log1p(reach)
    yield np.log1p(mean(reach[:, :1]) * degrees)


def bin_degree(bin_number: int) -> int:
    return 2**bin_number // 2


def bins_up_to(degree: np.ndarray) -> int:
    return int(np.ceil(_bin_position(degree))) + 1


def _bin_position(degrees: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(2 * degrees, 1), dtype=np.float32)


def soft_degree_bins(degrees: np.ndarray, bins: int, some: slice = slice(None)) -> np.ndarray:
    """Each degree's share of each of ``some`` of the bins."""
    numbers = np.arange(bins, dtype=np.float32)[some]
    distances = np.minimum(_bin_position(degrees), bins - 1)[:, None] - numbers
    np.subtract(1, np.abs(distances, out=distances), out=distances)
    return np.maximum(distances, 0, out=distances)
