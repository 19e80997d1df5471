"""What a run spends around the fit: starting, scoring and the report, each against a yardstick."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bench.peers.timing import best_seconds
from bench.speed.command import timed_command
from bench.tables import markdown
from stone import Graph, GraphSTONE, StructuralTopics, load_dataset
from stone.evaluate.protocols import Evaluation

Row = tuple[str, float, str, float]  # what was timed and its seconds, then the yardstick's


def table(quick: bool) -> str:
    dataset, repeats = ("ring", 1) if quick else ("pubmed", 3)
    with tempfile.TemporaryDirectory() as name:
        out = Path(name, "out")
        rows = [*_commands(out, dataset, repeats), *_widths(out, dataset, 128 if quick else 4096)]
    classes = 10 if quick else 1000
    planted = _communities(classes)
    labelled = {f"{classes:,} classes on {planted.num_nodes:,} nodes": planted}
    for title, graph in (labelled | ({} if quick else {"PPI": load_dataset("ppi")})).items():
        rows += _scoring(title, graph, min(repeats, 2))
    cells = [[what, f"{s:.2f}", other, f"{t:.2f}", f"{s / t:.2f}×"] for what, s, other, t in rows]
    return markdown(["", "seconds", "against", "seconds", "ratio"], cells)


def _commands(out: Path, dataset: str, repeats: int) -> list[Row]:
    """The commands take turns, so that a slow spell of the machine meets them all."""
    importing = partial(subprocess.run, [sys.executable, "-c", "import torch"], check=True)
    jobs = [(f"dataset={dataset}", "model.K=5"), ("dataset=ring", "model=roles")]
    turns = [
        [best_seconds(importing, 1), *(timed_command(out, *job).seconds for job in jobs)]
        for _ in range(repeats)
    ]
    torch, *seconds = np.min(turns, axis=0)
    return [
        (f"the command `{' '.join(job)}`", spent, '`python -c "import torch"`', torch)
        for job, spent in zip(jobs, seconds, strict=True)
    ]


def _widths(out: Path, dataset: str, dim: int) -> list[Row]:
    narrow, wide = (
        timed_command(out, f"dataset={dataset}", f"model.dim={width}", "eval=none")
        for width in (64, dim)
    )
    title, report = f"`dataset={dataset} model.dim={dim}`", wide.metrics["seconds"]["report"]
    return [
        (f"the fit of {title}", wide.fit_seconds, "the fit at 64", narrow.fit_seconds),
        (f"the report of {title}", report, "its fit", wide.fit_seconds),
    ]


def _scoring(title: str, graph: Graph, repeats: int) -> list[Row]:
    rows = []
    for name, model in {"the default": GraphSTONE(), "`roles`": StructuralTopics()}.items():
        embeddings = model.fit_analyse(graph).embeddings.to_numpy()
        score = partial(Evaluation.of(graph).score, embeddings, links=isinstance(model, GraphSTONE))
        fit = best_seconds(partial(model.fit, graph), repeats)
        rows.append((f"scoring {title}, {name}", best_seconds(score, repeats), "its fit", fit))
    return rows


def _communities(count: int, size: int = 30) -> Graph:
    """Each community is a class, and holds four in five of its members' edges."""
    rng, nodes = np.random.default_rng(0), count * size
    sources, anywhere = rng.integers(nodes, size=(2, 5 * nodes))
    inside = sources - sources % size + rng.integers(size, size=len(sources))
    targets = np.where(rng.random(len(sources)) < 0.8, inside, anywhere)
    graph = Graph.from_edges(sources, targets, ids=np.arange(nodes))
    return replace(graph, labels=np.arange(nodes) // size)
