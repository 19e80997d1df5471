"""Each node's plain measurements. Rooted words, rules and reasons are all made of these."""

from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.products import NeighbourMean
from stone.linalg.rows import blocks
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.walk import MAX_WALKS, Walker, count_triangles

CYCLE_LENGTHS = (4, 5, 6)
MOST_STEPS = 5  # of the walks behind steps_down and steps_up
_NODES_AT_ONCE = 2**18
# A small graph takes more walks, at the cost of this many nodes: noise moves its roles the most.
_CHEAP_NODES, _MOST_REPEATS = 80_000, 200

Columns = dict[str, np.ndarray]


class Measurements:
    """Measures a graph once. Only the columns that say so heed direction or weights.

    A mean over no nodes, such as ``source_degree`` where nothing comes in, is zero.
    """

    def __init__(
        self, graph: Graph, threads: int, num_walks: int = 100, seed: int = 0, device: str = "cpu"
    ) -> None:
        self._graph, self._threads = graph, threads
        self._num_walks, self._seed, self._device = num_walks, seed, device
        self._plain = Graph(graph.indptr, graph.indices, graph.ids)
        if graph.directed:
            arcs = self._matrix(graph, np.ones(len(graph.indices), bool))
            both = arcs + arcs.T.tocsr()
            self._plain = Graph(both.indptr, both.indices.astype(np.int32, copy=False), graph.ids)
        self.degrees = self._plain.degrees
        self.triangles = count_triangles(self._plain, threads)
        wedges = self.degrees * (self.degrees - 1.0) / 2
        self.clustering = (self.triangles / np.maximum(wedges, 1)).astype(np.float32)

    def table(self) -> pd.DataFrame:
        """One row a node. Counts are integers, weights float64 and the rest float32."""
        return pd.DataFrame(self.columns, index=self._graph.ids, copy=False)

    @cached_property
    def columns(self) -> Columns:
        cycles, mean = self._cycles(), NeighbourMean(self._plain, self._threads)
        log_degrees = np.log(np.maximum(self.degrees, 1), dtype=np.float32)
        # Roots, so that one neighbour full of cycles does not outweigh all the others.
        own = np.column_stack(
            [log_degrees, np.sqrt(self.clustering), np.sqrt(cycles), log_degrees**2]
        )
        around = mean(own)
        linked = self.degrees > 0
        columns = {
            "degree": self.degrees,
            "neighbour_degree": np.exp(around[:, 0]) * linked,
            "clustering": self.clustering,
        }
        if self._graph.directed:
            columns |= self._directions(log_degrees)
        if self._graph.weights is not None and _varies(self._graph.weights):
            columns |= self._weights()
        columns["triangles"] = self.triangles
        columns["two_step_degree"] = np.exp(mean(around[:, :1])[:, 0]) * linked
        variance = np.maximum(around[:, -1] - around[:, 0] ** 2, 0)
        columns["neighbour_spread"] = np.exp(np.sqrt(variance.round(4)))
        columns["neighbour_clustering"] = around[:, 1] ** 2
        for column, steps in enumerate(CYCLE_LENGTHS):
            columns[f"cycles_{steps}"] = cycles[:, column].copy()
        for column, steps in enumerate(CYCLE_LENGTHS, start=2):
            columns[f"neighbour_cycles_{steps}"] = around[:, column] ** 2
        return columns

    def _cycles(self) -> np.ndarray:
        """The share of non-backtracking walks that first come back after each number of steps."""
        walker = Walker(self._plain, self._seed, self._threads, self._device)
        shares = np.empty((len(self.degrees), len(CYCLE_LENGTHS)), np.float32)
        walks = self._num_walks * int(np.clip(_CHEAP_NODES // len(shares), 1, _MOST_REPEATS))
        walks = min(walks, MAX_WALKS)
        for rows in tracked(blocks(distributed.own_range(len(shares)), _NODES_AT_ONCE), "walks"):
            nodes = np.arange(rows.start, rows.stop)
            returns = walker.returns(nodes, walks, max(CYCLE_LENGTHS))
            shares[rows] = returns[:, CYCLE_LENGTHS] / walks
        return distributed.share_rows(shares)

    def _directions(self, log_degrees: np.ndarray) -> Columns:
        out_degrees = self._graph.degrees
        in_degrees = np.bincount(self._graph.indices, minlength=len(out_degrees))
        in_degrees = in_degrees.astype(out_degrees.dtype)
        mutual = out_degrees + in_degrees - self.degrees
        links = np.column_stack([out_degrees - mutual, in_degrees - mutual, mutual])
        mix = (links / np.maximum(self.degrees, 1)[:, None]).astype(np.float32)
        columns = {"out_degree": out_degrees, "in_degree": in_degrees}
        columns |= dict(zip(("out_share", "in_share", "mutual_share"), mix.T.copy(), strict=True))
        own = np.column_stack([log_degrees, mix[:, :2]])
        reverse = self._graph.adjacency().T.tocsr()
        backwards = Graph(
            reverse.indptr, reverse.indices.astype(np.int32), self._graph.ids, reverse.data, True
        )
        for side, way, graph in ("target", "down", self._graph), ("source", "up", backwards):
            # Means by weight, as a walk goes: a trickle should not change what a node is.
            mean, linked = NeighbourMean(graph, self._threads), (graph.degrees > 0)[:, None]
            degree, out_share, in_share = (mean(own) * linked).T.copy()
            columns[f"{side}_degree"] = np.exp(degree) * linked[:, 0]
            columns[f"{side}_out_share"], columns[f"{side}_in_share"] = out_share, in_share
            alive = steps = linked.astype(np.float32)
            for _ in range(MOST_STEPS - 1):
                alive = mean(alive)
                steps = steps + alive
            columns[f"steps_{way}"] = steps[:, 0]
        return columns

    def _weights(self) -> Columns:
        graph = self._graph
        assert graph.weights is not None
        weights = graph.weights.astype(np.float64)
        matrix, squares = self._matrix(graph, weights), self._matrix(graph, weights**2)
        if not graph.directed:
            total = matrix.sum(axis=1)
            return {
                "weight": total,
                "evenness": _evenness(total, squares.sum(axis=1), graph.degrees),
            }
        sent, received = matrix.sum(axis=1), matrix.sum(axis=0)
        in_degrees = np.bincount(graph.indices, minlength=graph.num_nodes)
        return {
            "out_weight": sent,
            "in_weight": received,
            "balance": _ratio(sent - received, sent + received),
            "out_evenness": _evenness(sent, squares.sum(axis=1), graph.degrees),
            "in_evenness": _evenness(received, squares.sum(axis=0), in_degrees),
        }

    @staticmethod
    def _matrix(graph: Graph, values: np.ndarray) -> sp.csr_array:
        return sp.csr_array((values, graph.indices, graph.indptr), shape=(graph.num_nodes,) * 2)


def _varies(weights: np.ndarray) -> bool:
    return bool((weights != weights[:1]).any())


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0).astype(np.float32)


def _evenness(totals: np.ndarray, squares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """1 when a node's links weigh the same, and 1 / links when one of them has all the weight."""
    return _ratio(totals**2, squares * counts)
