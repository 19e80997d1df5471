"""Every feature, through the command line and through Python, on graphs of several kinds."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench import graphs
from bench.speed.command import edge_file, timed_command
from bench.tables import markdown
from stone import GraphSTONE, StructuralTopics, load_dataset, read_graph
from stone.evaluate.protocols import Evaluation
from stone.report import render_report
from stone.runtime.progress import stage


def table(quick: bool) -> str:
    size = 300 if quick else 100_000
    skewed = graphs.power_law(size, 10 * size, seed=1)
    weights = np.random.default_rng(0).lognormal(size=len(skewed))
    star = np.column_stack([np.zeros(10 * size, int), np.arange(1, 10 * size + 1)])
    cases = {
        "small": (graphs.power_law(300, 1500), None, False),
        "road-like": (graphs.grid(size), None, False),
        "dense": (graphs.dense(size // 30), None, False),
        "hub-heavy": (graphs.hub_heavy(size, 10 * size), None, False),
        "weighted": (skewed, weights, False),
        "directed": (skewed, None, True),
        "one hub": (star, None, False),
    }
    rows = []
    with tempfile.TemporaryDirectory() as name:
        path, out = Path(name, "edges.csv"), Path(name, "out")
        start_up = [
            [title, f"{timed_command(out, argument, succeeds=False).seconds:.2f}"]
            for title, argument in (("`--help`", "--help"), ("a mistyped setting", "model.K=0"))
        ]
        GraphSTONE(max_steps=1).fit(load_dataset("ring"))  # so that no timing includes an import
        for title, (edges, values, directed) in list(cases.items())[: 1 if quick else None]:
            arguments = [*edge_file(path, edges, values), f"dataset.directed={directed}"]
            graph, seconds = _in_python(path, directed, Path(name, "model"))
            seconds["`roles` command"] = timed_command(out, *arguments, "model=roles").seconds
            seconds["default command"] = timed_command(out, *arguments).seconds
            sizes = f"{graph.num_nodes:,}", f"{graph.num_edges:,}"
            rows.append([title, *sizes, *(f"{spent:.2f}" for spent in seconds.values())])
    whole = markdown(["graph", "nodes", "edges", *seconds], rows)
    return f"{whole}\n\n{markdown(['start-up', 'seconds'], start_up)}"


def _in_python(path: Path, directed: bool, folder: Path) -> tuple[Any, dict[str, float]]:
    seconds: dict[str, float] = {}
    with stage("read", seconds):
        graph = read_graph(path, directed=directed)
    with stage("`roles` fit", seconds):
        StructuralTopics().fit(graph)
    with stage("default fit", seconds):
        model = GraphSTONE().fit(graph)
    with stage("save and load", seconds):
        model.save(folder)
        model = GraphSTONE.load(folder)
    with stage("transform", seconds):
        analysis = model.analyse(graph)
    with stage("link scores", seconds):
        Evaluation.of(graph).score(analysis.embeddings.to_numpy())
    with stage("report", seconds):
        render_report(graph, analysis, {})
    return graph, seconds
