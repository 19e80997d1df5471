"""Embeddings of graphs without features against Cleora's: their scores, and their time."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from bench.baselines.simple import SCALE
from bench.graphs import power_law
from bench.peers import run_peer
from bench.speed.command import timed_command
from bench.tables import markdown, title_of
from stone import Graph, GraphSTONE, load_dataset
from stone.evaluate.protocols import Evaluation

SETS = ("cora", "citeseer", "pubmed")
FEATURES = {"**default**": "patterns", "`features=position`": "position"}


def table(seed: int, nodes: int = 10**6) -> str:
    """Both programs read the same file of the large graph, and neither scores what it writes."""
    rows: dict[str, list[str]] = {title: [] for title in (*FEATURES, "Cleora")}
    large = Graph.from_edges(*power_law(nodes, 10 * nodes).T)
    with tempfile.TemporaryDirectory() as name:
        path, out = Path(name, "edges.txt"), Path(name, "out")
        for graph in map(load_dataset, SETS):
            models = (GraphSTONE(features=kind, seed=seed) for kind in FEATURES.values())
            found = [model.fit_transform(graph).to_numpy() for model in models]
            found.append(SCALE * normalize(_cleora(graph, path, seed)["embeddings"]))
            for row, embeddings in zip(rows.values(), found, strict=True):
                scores = Evaluation.of(graph, seed=seed).score(embeddings)
                row.append(f"{scores['classification_70']['micro_f1']:.1f}")
        peer = _cleora(large, path, seed)
        times = {"Cleora": (peer["fit"], peer["whole"])}
        for title, kind in FEATURES.items():
            job = "dataset=file", f"dataset.edges='{path}'", f"model.features={kind}", "eval=none"
            run = timed_command(out, *job, f"seed={seed}")
            times[title] = run.fit_seconds, run.seconds
    for title, (fit, whole) in times.items():
        rows[title] += [f"{fit:.1f}", f"{whole:.1f}", f"{peer['whole'] / whole:.1f}×"]
    size = f"fit of {large.num_nodes:,} nodes and {large.num_edges:,} edges, s"
    header = ["", *map(title_of, SETS), size, "file to results, s", "speed against Cleora"]
    return markdown(header, [[title, *row] for title, row in rows.items()])


def _cleora(graph: Graph, path: Path, seed: int) -> dict[str, Any]:
    """Write the graph's edges to ``path``, in the form that Cleora reads, and embed that file."""
    pd.DataFrame(np.column_stack(graph.edges())).to_csv(path, sep=" ", header=False, index=False)
    return run_peer("cleora", edge_file=str(path), num_nodes=graph.num_nodes, dim=64, seed=seed)
