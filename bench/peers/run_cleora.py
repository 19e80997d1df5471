"""Embeds a graph with Cleora's defaults: 40 rounds of averaging and whitening."""

import time
from typing import Any

import numpy as np
import pycleora

from bench.peers import exchange


def embed(edges: np.ndarray, num_nodes: int, dim: int, seed: int) -> dict[str, Any]:
    """The time leaves out building Cleora's graph, as ours leaves out reading."""
    lines = (f"{source} {target}" for source, target in edges)
    graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    start = time.perf_counter()
    values = pycleora.embed(graph, dim, seed=seed)
    seconds = time.perf_counter() - start
    embeddings = np.zeros((num_nodes, dim), np.float32)
    embeddings[np.array(graph.entity_ids, np.int64)] = values
    return {"seconds": seconds, "embeddings": embeddings}


if __name__ == "__main__":
    exchange.serve(embed)
