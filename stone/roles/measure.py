"""Each node's plain measurements. Rooted words, rules and reasons are all made of these."""

from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.products import multiply
from stone.linalg.rows import blocks
from stone.runtime import distributed
from stone.runtime.progress import tracked
from stone.walk import Walker, count_triangles

CYCLE_LENGTHS = (4, 5, 6)
MOST_STEPS = 5  # of the walks behind steps_down and steps_up
_OUT, _IN = 1, 2  # a mutual link is their sum
_NODES_AT_ONCE = 2**18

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
            arcs = self._matrix(graph, np.full(len(graph.indices), _OUT, np.int8))
            both = arcs + np.int8(_IN) * arcs.T.tocsr()
            self._kinds = both.data  # of each link in the graph without directions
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
        cycles = self._cycles()
        log_degrees = np.log(np.maximum(self.degrees, 1), dtype=np.float32)
        # Roots, so that one neighbour full of cycles does not outweigh all the others.
        own = np.column_stack(
            [log_degrees, np.sqrt(self.clustering), np.sqrt(cycles), log_degrees**2]
        )
        around = self._mean(own)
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
        columns["two_step_degree"] = np.exp(self._mean(around[:, :1])[:, 0]) * linked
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
        for rows in tracked(blocks(distributed.own_range(len(shares)), _NODES_AT_ONCE), "walks"):
            nodes = np.arange(rows.start, rows.stop)
            returns = walker.returns(nodes, self._num_walks, max(CYCLE_LENGTHS))
            shares[rows] = returns[:, CYCLE_LENGTHS] / self._num_walks
        return distributed.share_rows(shares)

    def _directions(self, log_degrees: np.ndarray) -> Columns:
        kinds, out_degrees = self._kinds, self._graph.degrees
        in_degrees = np.bincount(self._graph.indices, minlength=len(out_degrees))
        in_degrees = in_degrees.astype(out_degrees.dtype)
        mutual = out_degrees + in_degrees - self.degrees
        links = np.column_stack([out_degrees - mutual, in_degrees - mutual, mutual])
        mix = (links / np.maximum(self.degrees, 1)[:, None]).astype(np.float32)
        columns = {"out_degree": out_degrees, "in_degree": in_degrees}
        columns |= dict(zip(("out_share", "in_share", "mutual_share"), mix.T.copy(), strict=True))
        own = np.column_stack([log_degrees, mix[:, :2]])
        for side, other, counts in ("target", _IN, out_degrees), ("source", _OUT, in_degrees):
            degree, out_share, in_share = self._mean(own, kinds != other, counts).T.copy()
            columns[f"{side}_degree"] = np.exp(degree) * (counts > 0)
            columns[f"{side}_out_share"], columns[f"{side}_in_share"] = out_share, in_share
        columns["steps_down"] = self._steps(kinds != _IN, out_degrees)
        columns["steps_up"] = self._steps(kinds != _OUT, in_degrees)
        return columns

    def _steps(self, kept: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """How far a walk along the ``kept`` links goes on average, before a dead end."""
        kept = kept.astype(np.float32)
        alive = steps = (counts > 0).astype(np.float32)[:, None]
        for _ in range(MOST_STEPS - 1):
            alive = self._mean(alive, kept, counts)
            steps = steps + alive
        return steps[:, 0]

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

    def _mean(
        self, values: np.ndarray, kept: np.ndarray | None = None, counts: np.ndarray | None = None
    ) -> np.ndarray:
        """Each node's mean over its neighbours, or over the ``counts`` whose links are ``kept``."""
        links = np.ones(len(self._plain.indices), np.float32) if kept is None else kept
        sums = multiply(self._matrix(self._plain, links), values, self._threads)
        sums /= np.maximum(self.degrees if counts is None else counts, 1)[:, None]
        return sums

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
