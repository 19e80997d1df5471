"""Checks and times the GPU: counts against the CPU's, speed against torch, and whole fits."""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from bench.peers.timing import best_seconds
from bench.speed.walks import ANONYMOUS, ROOTED, Kind, power_law_graph
from bench.tables import markdown
from stone import Graph, GraphSTONE, StoneError, StructuralTopics, load_dataset, preset, walk
from stone.evaluate.protocols import Evaluation
from stone.features.sources import PATTERN_BITS, common_patterns
from stone.runtime.threads import resolve_threads
from stone.settings import TopicSettings

TORCH_BATCHES = (2**20, 2**22, 2**24)  # walks at a time; torch gets the best of these
REPEATS = 5


def torch_walks(graph: Graph, kind: Kind, batch: int, device: str) -> None:
    """The same number of walks in batched torch calls. They are neither counted nor copied back."""
    indptr = torch.from_numpy(graph.indptr).to(device)
    # One spare entry, for an isolated last node to point at.
    indices = torch.nn.functional.pad(torch.from_numpy(graph.indices).to(device), (0, 1))
    degrees = indptr.diff()
    for nodes in torch.arange(graph.num_nodes, dtype=torch.int32, device=device).split(
        batch // kind.num_walks
    ):
        path = [nodes.repeat_interleave(kind.num_walks)]
        for _ in range(kind.length):
            degree = degrees[path[-1]]
            choice = (torch.rand(len(degree), device=device) * degree).to(degree.dtype)
            path.append(torch.where(degree > 0, indices[indptr[path[-1]] + choice], path[-1]))
    if device == "cuda":
        torch.cuda.synchronize()


def kinds_of_walk(graph: Graph) -> list[Kind]:
    words = common_patterns(graph, TopicSettings(device="cpu"))
    listed = partial(walk.Walker.count_words, words=words)
    return [ANONYMOUS, Kind(f"the {PATTERN_BITS:,} commonest", 100, 10, listed), ROOTED]


def arrays_of(found: Any) -> list[np.ndarray]:
    if isinstance(found, walk.PatternCounts):
        return [found.patterns, *arrays_of(found.counts)]
    return [found.indptr, found.indices, found.data] if sp.issparse(found) else [found]


def walk_rows(graph: Graph, device: str) -> Iterator[list[str]]:
    for kind in kinds_of_walk(graph):
        found, expected = (arrays_of(kind.count(graph, device=where)) for where in (device, "cpu"))
        if not all(map(np.array_equal, found, expected)):
            raise SystemExit(f"the counts on {device} differ from the CPU's ({kind.name})")
        ready = walk.Walker(graph, device=device)
        seconds = [
            best_seconds(partial(kind.method, ready, None, kind.num_walks, kind.length), REPEATS),
            best_seconds(partial(kind.count, graph, device=device), REPEATS),
            min(
                best_seconds(partial(torch_walks, graph, kind, batch, device), 2)
                for batch in TORCH_BATCHES
            ),
            best_seconds(partial(kind.count, graph), 2),
        ]
        steps = graph.num_nodes * kind.num_walks * kind.length
        rates = (f"{steps / spent / 1e9:.1f}" for spent in seconds)
        yield [f"{graph.num_nodes:,}", f"{kind.name}, {kind.num_walks} × {kind.length}", *rates]


def fit_row(title: str, model: Callable[..., Any], graph: Graph, device: str) -> list[str]:
    times, scores = [], []
    for where in ("cpu", device):
        start = time.perf_counter()
        embeddings = model(device=where, seed=11).fit_analyse(graph).embeddings.to_numpy()
        times.append(f"{time.perf_counter() - start:.1f}")
        if graph.labels is not None:
            found = Evaluation.of(graph, seed=11).score(embeddings)
            scores.append(f"{found['classification_70']['micro_f1']:.1f}")
    return [title, *times, *(scores or ["", ""])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--nodes", type=int, nargs="+", default=[1_000_000], help="of power-law graphs to walk on"
    )
    parser.add_argument("--dataset", default="ring", help="for the fits; pubmed is a sharper test")
    parser.add_argument(
        "--device", default="cuda", choices=["cuda", "cpu"], help="cpu rehearses without a GPU"
    )
    settings = parser.parse_args()
    device, name = settings.device, settings.dataset
    try:
        GraphSTONE(device=device, max_steps=1).fit(load_dataset("ring"))  # starts every library
        print(torch.cuda.get_device_name() if device == "cuda" else "no GPU", end="\n\n")
        graphs = list(map(power_law_graph, settings.nodes))
        cores = f"our CPU kernel, {resolve_threads(None)} threads"
        header = ["nodes", "walks", "graph on the GPU", "with its upload", "torch", cores]
        print(markdown(header, [row for graph in graphs for row in walk_rows(graph, device)]))

        labelled, large = load_dataset(name), f"{graphs[0].num_nodes:,} nodes"
        fits: list[tuple[str, Callable[..., Any], Graph]] = [
            (f"default, {name}", GraphSTONE, labelled),
            (f"`paper`, {name}", partial(GraphSTONE, **preset("paper")), labelled),
            (f"`roles`, {large}", StructuralTopics, graphs[0]),
            (f"default, {large}", GraphSTONE, graphs[0]),
        ]
        header = ["fit", "CPU seconds", "GPU seconds", "CPU micro-F1", "GPU micro-F1"]
        print("\n" + markdown(header, [fit_row(*fit, device) for fit in fits]))
    except StoneError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
