"""Times our anonymous and rooted walks (walk and count) beside DGL and PecanPy (walks only).

We walk from every node. On a large graph the peers walk from a random sample of nodes, since their
time a step does not depend on how many there are. Each peer gets the chunk size that suits it best.
Times are for each step that was asked for, though a rooted walk may end sooner.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from bench.graphs import power_law
from bench.peers import run_peer
from bench.peers.timing import best_seconds, seconds_in_best_chunks
from bench.tables import markdown
from stone import Graph, load_dataset, walk
from stone.nn.backend import dgl
from stone.runtime.threads import resolve_threads


@dataclass(frozen=True)
class Kind:
    """A kind of walk, at its usual size."""

    name: str
    num_walks: int
    length: int
    method: Callable[..., object]

    def count(self, graph: Graph, threads: int | None = None, device: str = "cpu") -> object:
        """Prepare the graph, and count the walks from every node."""
        return self.method(
            walk.Walker(graph, 0, threads, device), None, self.num_walks, self.length
        )


ANONYMOUS = Kind("anonymous", 100, 10, walk.Walker.count)
ROOTED = Kind("rooted", 200, 6, walk.Walker.returns)


def power_law_graph(num_nodes: int) -> Graph:
    source, target = power_law(num_nodes, 10 * num_nodes).T
    return Graph.from_edges(source, target, ids=np.arange(num_nodes))


def sample_starts(graph: Graph, num_nodes: int, num_walks: int) -> np.ndarray:
    """``num_walks`` starts at each of up to ``num_nodes`` random nodes, in our order."""
    nodes = np.random.default_rng(0).permutation(graph.num_nodes)[:num_nodes]
    return np.sort(nodes).repeat(num_walks).astype(np.int32)


def time_dgl(
    graph: Graph, starts: np.ndarray, length: int, threads: int, repeats: int
) -> tuple[float, int]:
    """Seconds for DGL to walk from ``starts``, and its best chunk size."""
    indptr, indices = torch.from_numpy(graph.indptr), torch.from_numpy(graph.indices)
    dgl_graph = dgl.graph(("csr", (indptr, indices, indices[:0])), num_nodes=graph.num_nodes)
    torch.set_num_threads(threads)
    dgl.utils.set_num_threads(threads)
    return seconds_in_best_chunks(
        lambda chunk: dgl.sampling.random_walk(dgl_graph, torch.from_numpy(chunk), length=length),
        starts,
        repeats,
    )


def compare(
    kind: Kind, name: str, graph: Graph, sample: int, our_repeats: int, repeats: int
) -> Iterator[list[str]]:
    """One table row for each number of threads."""
    starts = sample_starts(graph, sample, kind.num_walks)
    thread_counts = sorted({1, min(2, resolve_threads(None)), resolve_threads(None)})
    pecanpy = run_peer(
        "pecanpy",
        indptr=graph.indptr,
        indices=graph.indices,
        starts=starts,
        length=kind.length,
        threads=thread_counts,
        repeats=repeats,
    )
    ours = {}
    for threads, *by_pecanpy in zip(
        thread_counts, pecanpy["seconds"], pecanpy["chunks"], strict=True
    ):
        steps = graph.num_nodes * kind.num_walks * kind.length
        ours[threads] = best_seconds(partial(kind.count, graph, threads), our_repeats) / steps
        cells = [
            f"{kind.name}, {kind.num_walks} × {kind.length}",
            name,
            str(threads),
            f"{ours[threads] * 1e9:.2f}",
            f"{ours[1] / ours[threads]:.2f}×",
        ]
        for seconds, chunk in (time_dgl(graph, starts, kind.length, threads, repeats), by_pecanpy):
            theirs = seconds / (len(starts) * kind.length)
            cells += [f"{theirs * 1e9:.1f} ({chunk:,})", f"{theirs / ours[threads]:.1f}×"]
        yield [*cells, f"{len(starts) // kind.num_walks:,}"]


def table() -> str:
    pubmed, large = load_dataset("pubmed"), power_law_graph(1_000_000)
    large_name = f"power law, 1M nodes, {large.num_edges / 1e6:.1f}M edges"
    rows: list[list[str]] = []
    for kind in (ANONYMOUS, ROOTED):
        rows += compare(kind, "Pubmed", pubmed, pubmed.num_nodes, 20, 2)
        rows += compare(kind, large_name, large, 300_000 // kind.num_walks, 2, 2)
    header = ["walks", "graph", "threads", "ours", "over one thread", "DGL", "our lead", "PecanPy"]
    return markdown([*header, "our lead", "peers' start nodes"], rows)
