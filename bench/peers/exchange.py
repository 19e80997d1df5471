"""Passes arrays and numbers between environments, in a format that every numpy version reads."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def save(path: Path, values: dict[str, Any]) -> None:
    np.savez(path, **values)


def load(path: Path) -> dict[str, Any]:
    with np.load(path) as saved:
        return {name: array if array.ndim else array.item() for name, array in saved.items()}


def to_networkx(
    edges: np.ndarray, num_nodes: int, directed: bool = False, weights: np.ndarray | None = None
) -> Any:
    import networkx as nx  # not every peer has it

    graph = nx.empty_graph(num_nodes, nx.DiGraph if directed else nx.Graph)
    if weights is None:
        graph.add_edges_from(edges.tolist())
    else:
        graph.add_weighted_edges_from(zip(*edges.T.tolist(), weights.tolist(), strict=True))
    return graph


def serve(function: Callable[..., dict[str, Any]]) -> None:
    """Answer one ``run_peer`` call, whose request and reply files are on the command line."""
    request, reply = map(Path, sys.argv[1:])
    save(reply, function(**load(request)))
