"""Checks and times the GPU: counts against the CPU's, speed against torch, and model scores."""

import argparse
from functools import partial

import numpy as np
import torch

from bench.peers.timing import best_seconds
from bench.speed.walks import ANONYMOUS, ROOTED, Kind, power_law_graph
from stone import Graph, GraphSTONE, StoneError, load_dataset, walk
from stone.evaluate.protocols import Evaluation

TORCH_BATCHES = (2**20, 2**22, 2**24)  # walks at a time; torch gets the best of these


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


def arrays_of(found: object) -> list[np.ndarray]:
    if isinstance(found, walk.PatternCounts):
        return [found.patterns, found.counts.indptr, found.counts.indices, found.counts.data]
    return [np.asarray(found)]


def compare_walks(graph: Graph, device: str, repeats: int) -> None:
    print(f"{graph.num_nodes:,} nodes and {graph.num_edges:,} edges.\n")
    print(f"| on {device}, transfers included | walks | seconds | billion steps a second |")
    print("| --- | --- | --- | --- |")
    for kind in (ANONYMOUS, ROOTED):
        found, expected = (arrays_of(kind.count(graph, device=where)) for where in (device, "cpu"))
        if not all(map(np.array_equal, found, expected)):
            raise SystemExit(f"the {kind.name} counts on {device} differ from the CPU's")
        ours = best_seconds(partial(kind.count, graph, device=device), repeats)
        theirs = min(
            best_seconds(partial(torch_walks, graph, kind, batch, device), repeats)
            for batch in TORCH_BATCHES
        )
        size, steps = (
            f"{kind.num_walks} × {kind.length}",
            graph.num_nodes * kind.num_walks * kind.length,
        )
        for name, seconds in [
            (f"{kind.name} walks, counted", ours),
            ("batched torch, walks only", theirs),
        ]:
            print(f"| {name} | {size} | {seconds:.3f} | {steps / seconds / 1e9:.2f} |")
    print("\nThe counts equal the CPU's.")


def compare_scores(name: str, device: str) -> None:
    graph = load_dataset(name)
    evaluation = Evaluation.of(graph)
    on_cpu, on_device = (
        evaluation.score(GraphSTONE(device=where).fit_transform(graph).to_numpy())
        for where in ("cpu", device)
    )
    print(f"\n| default model on {name} | cpu | {device} | difference |")
    print("| --- | --- | --- | --- |")
    for task, scores in on_cpu.items():
        for measure, score in scores.items():
            other = on_device[task][measure]
            if not measure.endswith("_std"):
                print(f"| {task}, {measure} | {score:.2f} | {other:.2f} | {other - score:+.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the power-law graph")
    parser.add_argument("--dataset", default="ring", help="for the scores; cora is a sharper test")
    parser.add_argument(
        "--device", default="cuda", choices=["cuda", "cpu"], help="cpu rehearses without a GPU"
    )
    settings = parser.parse_args()
    try:
        if walk.resolve_device(settings.device) == "cuda":
            if not torch.cuda.is_available():
                raise StoneError("this torch cannot use the GPU; install a CUDA build of torch")
            print(torch.cuda.get_device_name())
        compare_walks(power_law_graph(settings.nodes), settings.device, repeats=3)
        compare_scores(settings.dataset, settings.device)
    except StoneError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
