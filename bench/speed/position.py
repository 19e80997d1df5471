"""``features=position`` against Cleora, which also places the nodes of one graph."""

import time

import numpy as np
from sklearn.preprocessing import normalize

from bench.baselines.simple import SCALE
from bench.graphs import power_law
from bench.peers import run_peer
from bench.tables import markdown, title_of
from stone import Graph, GraphSTONE, load_dataset
from stone.evaluate.protocols import Evaluation

SETS = ("cora", "citeseer", "pubmed")


def table(seed: int) -> str:
    large = Graph.from_edges(*power_law(10**6, 10**7).T)
    rows = []
    for title, embed in {"`features=position`": _ours, "Cleora": _cleora}.items():
        scores = []
        for graph in map(load_dataset, SETS):
            found = Evaluation.of(graph, seed=seed).score(embed(graph, seed)[0])
            scores.append(f"{found['classification_70']['micro_f1']:.1f}")
        rows.append([title, *scores, f"{embed(large, seed)[1]:.1f}"])
    size = f"seconds, {large.num_nodes:,} nodes and {large.num_edges:,} edges"
    return markdown(["", *map(title_of, SETS), size], rows)


def _ours(graph: Graph, seed: int) -> tuple[np.ndarray, float]:
    model, start = GraphSTONE(features="position", seed=seed), time.perf_counter()
    return model.fit_transform(graph).to_numpy(), time.perf_counter() - start


def _cleora(graph: Graph, seed: int) -> tuple[np.ndarray, float]:
    edges = np.column_stack(graph.edges())
    peer = run_peer("cleora", edges=edges, num_nodes=graph.num_nodes, dim=64, seed=seed)
    return SCALE * normalize(peer["embeddings"]), peer["seconds"]
