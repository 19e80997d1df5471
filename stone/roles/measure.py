"""Each node's plain measurements. Rooted words, rules and reasons are all made of these."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
from stone.linalg.products import NeighbourMean
from stone.linalg.rows import blocks
from stone.runtime import distributed
from stone.runtime.progress import reporter, tracked
from stone.walk import MAX_WALKS, Walker, count_triangles

CYCLE_LENGTHS = (4, 5, 6)
MOST_STEPS = 5  # of the walks behind steps_down and steps_up
_NODES_AT_ONCE = 2**18
# A small graph takes more walks, at the cost of this many nodes: noise moves its roles the most.
_CHEAP_NODES, _MOST_REPEATS = 80_000, 200

Columns = dict[str, np.ndarray]


def measure(
    graph: Graph, threads: int, num_walks: int = 100, seed: int = 0, device: str = "cpu"
) -> Columns:
    """A value for each node: counts are integers, weights float64 and the rest float32.

    Only the columns that say so heed direction or weights. A mean over no nodes, such as
    ``source_degree`` where nothing comes in, is zero.
    """
    plain = without_directions(graph)
    degrees, triangles = plain.degrees, count_triangles(plain, threads)
    clustering = (triangles / np.maximum(degrees * (degrees - 1.0) / 2, 1)).astype(np.float32)
    cycles = _cycles(Walker(plain, seed, threads, device), graph.num_nodes, num_walks)
    log_degrees, linked = np.log(np.maximum(degrees, 1), dtype=np.float32), degrees > 0

    own = np.column_stack([log_degrees, clustering, *cycles, log_degrees**2])
    # Roots, so that one neighbour full of cycles does not outweigh all the others.
    np.sqrt(own[:, 1:-1], out=own[:, 1:-1])
    mean = NeighbourMean(plain, threads)
    around = mean(own)
    del own
    two_step_degree = np.exp(mean(around[:, :1])[:, 0]) * linked
    del mean, plain

    columns = {
        "degree": degrees,
        "neighbour_degree": np.exp(around[:, 0]) * linked,
        "clustering": clustering,
    }
    if graph.directed:
        columns |= _directions(graph, degrees, log_degrees, threads)
    if graph.weights is not None and graph.weights.min(initial=np.inf) < graph.weights.max(
        initial=0
    ):
        columns |= _weights(graph)
    columns |= {"triangles": triangles, "two_step_degree": two_step_degree}
    variance = np.maximum(around[:, -1] - around[:, 0] ** 2, 0)
    columns["neighbour_spread"] = np.exp(np.sqrt(variance.round(4)))
    columns["neighbour_clustering"] = around[:, 1] ** 2
    for steps, shares in zip(CYCLE_LENGTHS, cycles, strict=True):
        columns[f"cycles_{steps}"] = shares
    for column, steps in enumerate(CYCLE_LENGTHS, start=2):
        columns[f"neighbour_cycles_{steps}"] = around[:, column] ** 2
    return columns


def without_directions(graph: Graph) -> Graph:
    """The graph's links alone, with neither directions nor weights."""
    if not graph.directed:
        return Graph(graph.indptr, graph.indices, graph.ids)
    arcs = _matrix(graph, np.ones(len(graph.indices), bool))
    both = arcs + arcs.T.tocsr()
    return Graph(both.indptr, both.indices.astype(np.int32, copy=False), graph.ids)


def _cycles(walker: Walker, num_nodes: int, num_walks: int) -> list[np.ndarray]:
    """The share of non-backtracking walks that first come back after each number of steps."""
    shares = [np.empty(num_nodes, np.float32) for _ in CYCLE_LENGTHS]
    walks = min(MAX_WALKS, num_walks * int(np.clip(_CHEAP_NODES // num_nodes, 1, _MOST_REPEATS)))
    own = distributed.own_range(num_nodes)
    with reporter("walks", own.stop - own.start) as progress:
        for rows in blocks(own, _NODES_AT_ONCE):
            report = partial(_after, rows.start - own.start, progress)
            returns = walker.returns(np.r_[rows], walks, max(CYCLE_LENGTHS), report)
            for steps, column in zip(CYCLE_LENGTHS, shares, strict=True):
                column[rows] = returns[:, steps] / walks
            report(len(returns))
    return list(map(distributed.share_rows, shares))


def _after(earlier: int, progress: Callable[[int], object], done: int) -> None:
    progress(earlier + done)


def _directions(
    graph: Graph, degrees: np.ndarray, log_degrees: np.ndarray, threads: int
) -> Columns:
    out_degrees = graph.degrees
    in_degrees = np.bincount(graph.indices, minlength=len(out_degrees))
    in_degrees = in_degrees.astype(out_degrees.dtype)
    mutual = out_degrees + in_degrees - degrees
    links = np.column_stack([out_degrees - mutual, in_degrees - mutual, mutual])
    mix = (links / np.maximum(degrees, 1)[:, None]).astype(np.float32)
    columns = {"out_degree": out_degrees, "in_degree": in_degrees}
    columns |= dict(zip(("out_share", "in_share", "mutual_share"), mix.T.copy(), strict=True))
    own = np.column_stack([log_degrees, mix[:, :2]])
    values = np.ones(len(graph.indices), bool) if graph.weights is None else graph.weights
    reverse = _matrix(graph, values).T.tocsr()
    weights = None if graph.weights is None else reverse.data
    sources = reverse.indices.astype(np.int32, copy=False)
    backwards = Graph(reverse.indptr, sources, graph.ids, weights, True)
    for side, way, edges in ("target", "down", graph), ("source", "up", backwards):
        # Means by weight, as a walk goes: a trickle should not change what a node is.
        mean, linked = NeighbourMean(edges, threads), (edges.degrees > 0)[:, None]
        degree, out_share, in_share = (mean(own) * linked).T.copy()
        columns[f"{side}_degree"] = np.exp(degree) * linked[:, 0]
        columns[f"{side}_out_share"], columns[f"{side}_in_share"] = out_share, in_share
        alive = steps = linked.astype(np.float32)
        for _ in tracked(range(MOST_STEPS - 1), f"steps {way}"):
            alive = mean(alive)
            steps = steps + alive
        columns[f"steps_{way}"] = steps[:, 0]
    return columns


def _weights(graph: Graph) -> Columns:
    assert graph.weights is not None
    matrix = _matrix(graph, graph.weights.astype(np.float64))
    axes = (1, 0) if graph.directed else (1,)
    totals = [matrix.sum(axis=axis) for axis in axes]
    matrix.data **= 2
    squares = [matrix.sum(axis=axis) for axis in axes]
    evenness = _evenness(totals[0], squares[0], graph.degrees)
    if not graph.directed:
        return {"weight": totals[0], "evenness": evenness}
    sent, received = totals
    in_degrees = np.bincount(graph.indices, minlength=graph.num_nodes)
    return {
        "out_weight": sent,
        "in_weight": received,
        "balance": _ratio(sent - received, sent + received),
        "out_evenness": evenness,
        "in_evenness": _evenness(received, squares[1], in_degrees),
    }


def _matrix(graph: Graph, values: np.ndarray) -> sp.csr_array:
    return sp.csr_array((values, graph.indices, graph.indptr), shape=(graph.num_nodes,) * 2)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0).astype(np.float32)


def _evenness(totals: np.ndarray, squares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """1 when a node's links weigh the same, and 1 / links when one of them has all the weight."""
    return _ratio(totals**2, squares * counts)
