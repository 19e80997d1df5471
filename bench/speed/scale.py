"""Large graphs from the file to the written results, against the time that DGL takes to walk."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from bench.graphs import power_law
from bench.speed.command import edge_file, timed_command
from bench.speed.walks import ANONYMOUS, sample_starts, time_dgl
from bench.tables import markdown
from stone import StructuralTopics, load_dataset, read_graph
from stone.runtime.threads import resolve_threads

HEADER = ["nodes", "edges", "T, seconds", "model", "seconds", "in T", "peak GB"]
RING_HEADER = ["ring of", "roles", "ARI with the roles of the 460-node ring"]


def table(quick: bool) -> str:
    sizes = (
        [(2_000, 20_000)] if quick else [(10**5, 10**6), (10**6, 10**7), (5 * 10**6, 25 * 10**6)]
    )
    rows = [row for size in sizes for row in _rows(*size, with_default=True)]
    rings = markdown(RING_HEADER, [_ring_row(200 if quick else 43_500)])
    return f"{markdown(HEADER, rows)}\n\n{rings}"


def largest(quick: bool) -> str:
    """The last graph needs about 12 GB of memory, and 30 GB of disk in the temporary folder."""
    if quick:
        return markdown(HEADER, list(_rows(2_000, 10_000)))
    rows = [*_rows(10**7, 5 * 10**7, with_ranks=True), *_rows(304 * 10**5, 151 * 10**6)]
    return markdown(HEADER, rows)


def _rows(
    nodes: int, num_edges: int, with_default: bool = False, with_ranks: bool = False
) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name:
        edges, features, out = (Path(name, part) for part in ("edges.csv", "features.npy", "out"))
        arguments = [*edge_file(edges, power_law(nodes, num_edges)), "eval=none"]
        graph = read_graph(edges)
        starts = sample_starts(graph, 20_000, ANONYMOUS.num_walks)
        sampled, _ = time_dgl(graph, starts, ANONYMOUS.length, resolve_threads(None), repeats=1)
        walking = sampled * graph.num_nodes * ANONYMOUS.num_walks / len(starts)
        jobs = [("`roles`", "model=roles", 1)]
        if with_ranks:
            jobs.append(("`roles`, two ranks", "model=roles", 2))
        if with_default:
            np.save(features, np.random.default_rng(0).random((graph.num_nodes, 64), np.float32))
            jobs.append(("default, 64 features", f"dataset.features='{features}'", 1))
        size = [f"{graph.num_nodes:,}", f"{graph.num_edges:,}", f"{walking:.1f}"]
        del graph
        for title, job, ranks in jobs:
            threads = f"threads={max(1, resolve_threads(None) // ranks)}"
            run = timed_command(out, *arguments, job, threads, ranks=ranks)
            shutil.rmtree(out)  # or the next run would first check these files
            times = f"{run.seconds:.1f}", f"{run.seconds / walking:.2f}"
            yield [*size, title, *times, f"{run.gigabytes:.2f}"]


def _ring_row(copies: int) -> list[object]:
    """Whether a fit on a sample, with few walks, finds what a fit on a whole small ring does."""
    ring, small = load_dataset("ring", n=copies), StructuralTopics().fit(load_dataset("ring"))
    roles = StructuralTopics().fit_predict(ring)
    agreement = adjusted_rand_score(small.predict(ring), roles)
    return [f"{ring.num_nodes:,} nodes", roles.nunique(), f"{agreement:.3f}"]


def batches_and_ranks(quick: bool) -> str:
    """Pubmed in full batches, in mini-batches and on two ranks."""
    jobs = {"full batches": ("full", 1), "mini-batches": ("mini", 1), "two ranks": ("full", 2)}
    rows, roles = [], []
    with tempfile.TemporaryDirectory() as name:
        for title, (batches, ranks) in list(jobs.items())[: 1 if quick else None]:
            arguments = f"dataset={'ring' if quick else 'pubmed'}", f"model.batches={batches}"
            metrics = timed_command(Path(name, "out"), *arguments, "seed=11", ranks=ranks).metrics
            roles.append(pd.read_parquet(Path(name, "out", "roles.parquet"))["role"])
            spent = metrics["seconds"]
            after = sum(spent[stage] for stage in ("evaluation", "report", "writing"))
            fit = sum(spent.values()) - after - spent["reading"]
            f1 = metrics["scores"]["classification_70"]["micro_f1"]
            agreement = adjusted_rand_score(roles[0], roles[-1])
            rows.append([title, f"{f1:.1f}", f"{agreement:.3f}", f"{fit:.1f}", f"{after:.1f}"])
    header = [
        "",
        "micro-F1",
        "ARI with the first row's roles",
        "fit, s",
        "scores, report, writing, s",
    ]
    return markdown(header, rows)
