"""Embeds a graph with Cleora's defaults: 40 rounds of averaging and whitening."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pycleora

from bench.peers import exchange


def embed(edge_file: str, num_nodes: int, dim: int, seed: int) -> dict[str, Any]:
    """Cleora reads with its own loader, and writes plain arrays, which is the quickest form."""
    start = time.perf_counter()
    graph = pycleora.SparseMatrix.from_files([edge_file], "complex::reflexive::node")
    read = time.perf_counter()
    values = pycleora.embed(graph, dim, seed=seed)
    fitted = time.perf_counter()
    ids = np.array(graph.entity_ids, np.int64)
    np.savez(Path(edge_file).with_suffix(".npz"), ids=ids, embeddings=values)
    seconds = {"fit": fitted - read, "whole": time.perf_counter() - start}
    embeddings = np.zeros((num_nodes, dim), np.float32)
    embeddings[ids] = values
    return seconds | {"embeddings": embeddings}


if __name__ == "__main__":
    exchange.serve(embed)
