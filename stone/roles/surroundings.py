"""What lies round each node, several steps out: degree words, and the embedding's input."""

from functools import cached_property

import numpy as np

from stone.graph import Graph
from stone.linalg.products import NeighbourMean
from stone.roles.measure import Measurements

DEGREE_WORDS = ("own", "1 step away", "2 steps away", "out", "in")
_MEAN_STEPS = (1, 2, 4, 12)


class Surroundings:
    """Degrees and triangles ignore direction; means follow the edges as a walk would."""

    def __init__(self, graph: Graph, measured: Measurements, threads: int) -> None:
        self._mean = NeighbourMean(graph, threads)
        self.degrees, self.triangles = measured.degrees, measured.triangles
        self.clustering = measured.clustering
        # Out- and in-degrees, where they differ from the degree.
        self._flows = []
        if graph.directed:
            self._flows = [graph.degrees, np.bincount(graph.indices, minlength=graph.num_nodes)]

    def largest_bin(self, nodes: np.ndarray) -> int:
        return int(np.ceil(_bin_position(self.degrees[nodes].max())))

    def degree_words(self, bins: int) -> list[np.ndarray]:
        """Distributions over log-degree bins, each (nodes, bins), as named by ``DEGREE_WORDS``.

        Bin 0 is degree 0, and bin ``b`` is degree ``2**(b − 1)`` in every graph. A degree between
        two bins is shared by them, and the last bin takes all larger ones.
        """
        own = soft_degree_bins(self.degrees, bins)
        near = self._mean(own)
        return [
            own,
            near,
            self._mean(near),
            *(soft_degree_bins(flow, bins) for flow in self._flows),
        ]

    def further(self, values: np.ndarray) -> np.ndarray:
        """The mean of ``values`` one or two steps on. Both count, or bipartite parts would flip."""
        values = self._mean(values)
        values += self._mean(values)
        values /= 2
        return values

    @cached_property
    def summary(self) -> np.ndarray:
        """(nodes, 18) float32, or 20 columns when directed: the exact part of the embedding."""
        degrees = self.degrees.astype(np.float32)
        columns = [np.column_stack([np.log1p(degrees), np.log1p(self.triangles), self.clustering])]
        columns[0] = mean = columns[0].astype(np.float32)
        for step in range(1, max(_MEAN_STEPS) + 1):
            mean = self._mean(mean)
            if step in _MEAN_STEPS:
                columns.append(mean)
        # How many walks of two and three steps start here, and how much others depend on it.
        reach = (
            self._mean(np.column_stack([degrees, 1 / np.maximum(degrees, 1)])) * degrees[:, None]
        )
        columns += [np.log1p(reach), np.log1p(self._mean(reach[:, :1]) * degrees[:, None])]
        columns += [np.log1p(flow, dtype=np.float32)[:, None] for flow in self._flows]
        return np.hstack(columns)


def bin_degree(bin_number: int) -> int:
    return 2**bin_number // 2


def _bin_position(degrees: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(2 * degrees, 1), dtype=np.float32)


def soft_degree_bins(degrees: np.ndarray, bins: int) -> np.ndarray:
    distances = np.minimum(_bin_position(degrees), bins - 1)[:, None] - np.arange(bins, dtype="f4")
    np.subtract(1, np.abs(distances, out=distances), out=distances)
    return np.maximum(distances, 0, out=distances)
