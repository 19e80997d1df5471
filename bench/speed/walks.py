"""Times ``count_patterns`` (walk, anonymise, count) beside DGL and PecanPy (walks only).

We walk from every node. On a large graph the peers walk from a random sample of nodes, since their
time a step does not depend on how many there are. Each peer gets the chunk size that suits it best.
"""

from collections.abc import Iterator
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

NUM_WALKS, LENGTH = 100, 10


def power_law_graph(num_nodes: int) -> Graph:
    source, target = power_law(num_nodes, 10 * num_nodes).T
    return Graph.from_edges(source, target, ids=np.arange(num_nodes))


def sample_starts(graph: Graph, num_nodes: int) -> np.ndarray:
    """``NUM_WALKS`` starts at each of up to ``num_nodes`` random nodes, in our order."""
    nodes = np.random.default_rng(0).permutation(graph.num_nodes)[:num_nodes]
    return np.sort(nodes).repeat(NUM_WALKS).astype(np.int32)


def time_dgl(graph: Graph, starts: np.ndarray, threads: int, repeats: int) -> tuple[float, int]:
    """Seconds for DGL to walk from ``starts``, and its best chunk size."""
    indptr, indices = torch.from_numpy(graph.indptr), torch.from_numpy(graph.indices)
    dgl_graph = dgl.graph(("csr", (indptr, indices, indices[:0])), num_nodes=graph.num_nodes)
    torch.set_num_threads(threads)
    dgl.utils.set_num_threads(threads)
    return seconds_in_best_chunks(
        lambda chunk: dgl.sampling.random_walk(dgl_graph, torch.from_numpy(chunk), length=LENGTH),
        starts,
        repeats,
    )


def compare(
    name: str, graph: Graph, sample: int, our_repeats: int, repeats: int
) -> Iterator[list[str]]:
    """One table row for each number of threads."""
    starts = sample_starts(graph, sample)
    thread_counts = sorted({1, min(2, resolve_threads(None)), resolve_threads(None)})
    pecanpy = run_peer(
        "pecanpy",
        indptr=graph.indptr,
        indices=graph.indices,
        starts=starts,
        length=LENGTH,
        threads=thread_counts,
        repeats=repeats,
    )
    ours = {}
    for threads, *by_pecanpy in zip(
        thread_counts, pecanpy["seconds"], pecanpy["chunks"], strict=True
    ):
        count = partial(walk.count_patterns, graph, NUM_WALKS, LENGTH, 0, threads, "cpu")
        ours[threads] = best_seconds(count, our_repeats) / (graph.num_nodes * NUM_WALKS * LENGTH)
        cells = [
            name,
            str(threads),
            f"{ours[threads] * 1e9:.2f}",
            f"{ours[1] / ours[threads]:.2f}×",
        ]
        for seconds, chunk in (time_dgl(graph, starts, threads, repeats), by_pecanpy):
            theirs = seconds / (len(starts) * LENGTH)
            cells += [f"{theirs * 1e9:.1f} ({chunk:,})", f"{theirs / ours[threads]:.1f}×"]
        yield [*cells, f"{len(starts) // NUM_WALKS:,}"]


def table() -> str:
    pubmed, large = load_dataset("pubmed"), power_law_graph(1_000_000)
    rows = [
        *compare("Pubmed", pubmed, pubmed.num_nodes, 20, 2),
        *compare(f"power law, 1M nodes, {large.num_edges / 1e6:.1f}M edges", large, 3_000, 2, 2),
    ]
    header = ["graph", "threads", "ours", "over one thread", "DGL", "our lead", "PecanPy"]
    return markdown([*header, "our lead", "peers' start nodes"], rows)
