"""How unusual each node is: how far it lies from the nearest crowd of nodes.

A crowd is the few hundred nodes around some node. A smaller group cannot make itself look ordinary,
however alike its members are, and whether or not it has a role of its own. The distance is the root
of the mean squared distance to the crowd's members, which needs only their centre and variance.
"""

import numpy as np

from stone.linalg.rows import blocks
from stone.roles.rules import Columns, positions_where, rows_of, some
from stone.roles.space import SHAPE, Space
from stone.runtime.parallel import map_ahead

UNUSUAL = 0.5  # a node is unusual when its misfit is above this
# A crowd is 500 nodes, but from 1% to 4% of the graph, and never fewer than 8.
_CROWD, _CROWD_SHARES, _SMALLEST_CROWD = 500, (0.01, 0.04), 8
_SAMPLED, _MOST_CROWDS = 2048, 160
_LEAST_UNUSUAL_DISTANCE = 1.0
_IN_CACHE = 96  # rows of distances


class Crowds:
    """The crowds of one graph, found on a sample of its linked nodes."""

    def __init__(self, columns: Columns) -> None:
        linked = positions_where(columns["degree"] > 0)
        self.sample = rows_of(columns, some(linked, _SAMPLED) if len(linked) else np.arange(1))
        self.space = Space(self.sample, SHAPE)
        points = self.space(self.sample).T
        share = np.clip(_CROWD / max(len(linked), 1), *_CROWD_SHARES)
        size = min(max(_SMALLEST_CROWD, round(share * len(points))), -(-len(points) // 2))
        self.size = share * len(linked)  # in the whole graph
        lengths = np.square(points).sum(axis=1)
        members, centres = np.empty((len(points), size), np.intp), np.empty_like(points)
        for few in blocks(len(points), _IN_CACHE):
            squares = lengths - 2 * points[few] @ points.T
            members[few] = np.argpartition(squares, size - 1, axis=1)[:, :size]
            centres[few] = points.take(members[few], axis=0).mean(axis=1)
        # |x − centre|² + variance = |x|² − 2 x·centre + the members' mean squared length.
        terms = np.column_stack([-2 * centres, lengths[members].mean(axis=1)])
        distances = terms[:, :-1] @ points.T
        distances += terms[:, -1:]
        distances += lengths
        kept = _covering(distances)
        self.members, self.centres, self._terms = members[kept], centres[kept], terms[kept]
        middle, high = np.quantile(distances[kept].min(axis=0), [0.5, 0.95])
        # A large graph has more ordinary nodes in its tail than anyone can read through.
        margin = np.interp(np.log10(len(linked) + 1), [3, 4.5], [1.5, 3])
        self._limit = max(_LEAST_UNUSUAL_DISTANCE**2, 4 * middle, margin * high)

    def misfit(self, columns: Columns) -> np.ndarray:
        """From 0, inside a crowd of identical nodes or without links, towards 1."""
        misfit = np.empty(len(columns["degree"]), np.float32)

        def fill(rows: slice) -> None:
            points = self.space(rows_of(columns, rows))
            squares, points = np.einsum("ij,ij->j", points, points), _with_ones(points)
            for few in blocks(len(squares), 1024):  # so that the distances stay in the cache
                squares[few] += (self._terms @ points[:, few]).min(axis=0)
            squares = np.maximum(squares, 0) * (columns["degree"][rows] > 0)
            misfit[rows] = squares / (squares + np.float32(self._limit))

        list(map_ahead(fill, blocks(len(misfit), 2**15)))
        return misfit

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The number of the crowd that is nearest to each column of ``points``."""
        parts = np.array_split(points, 1 + points.shape[1] // 4096, axis=1)
        return np.concatenate([(self._terms @ _with_ones(part)).argmin(axis=0) for part in parts])


def _with_ones(points: np.ndarray) -> np.ndarray:
    return np.vstack([points, np.ones((1, points.shape[1]), np.float32)])


def _covering(distances: np.ndarray) -> list[int]:
    """A few crowds that do the work of all. Each next one serves the node served worst so far."""
    best = distances.min(axis=0)
    kept: list[int] = []
    so_far = np.full_like(best, np.inf)
    while len(kept) < _MOST_CROWDS and (excess := so_far - best).max() > 0:
        kept.append(int(distances[:, excess.argmax()].argmin()))
        np.minimum(so_far, distances[kept[-1]], out=so_far)
    return kept
