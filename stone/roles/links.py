"""How the roles fit together: the edges between them."""

import numpy as np
import pandas as pd

from stone.graph import Graph
from stone.linalg.rows import blocks_by_entries
from stone.runtime.parallel import SPAN, map_ahead


def role_links(graph: Graph, role: np.ndarray, count: int) -> pd.DataFrame:
    """A row for each ordered pair of roles: ``edges``, ``ratio`` to chance, and ``weight``.

    Chance keeps each role's number of edge ends, and joins them at random.
    """
    narrow = role.astype(np.min_scalar_type(-count))  # more of it stays in the cache

    def tally(rows: slice) -> tuple[np.ndarray, np.ndarray | int]:
        entries = slice(graph.indptr[rows.start], graph.indptr[rows.stop])
        degrees = np.diff(graph.indptr[rows.start : rows.stop + 1])
        pairs = np.repeat(role[rows].astype(np.intp) * count, degrees)
        pairs += narrow.take(graph.indices[entries])
        sums = 0 if graph.weights is None else np.bincount(pairs, graph.weights[entries], count**2)
        return np.bincount(pairs, minlength=count**2), sums

    ends, weights = np.zeros(count**2, np.int64), np.zeros(count**2)
    parts = blocks_by_entries(graph.indptr, slice(0, graph.num_nodes), max(2 * SPAN, count**2))
    for found, sums in map_ahead(tally, parts):
        ends += found
        weights += sums
    square = ends.reshape(count, count)
    chance = np.outer(square.sum(axis=1), square.sum(axis=0) / max(ends.sum(), 1)).ravel()
    # An undirected edge within a role was met from both of its ends.
    repeats = 1 if graph.directed else 1 + np.eye(count, dtype=np.int64).ravel()
    links = {"edges": ends // repeats, "ratio": ends / np.where(chance > 0, chance, np.nan)}
    if graph.weights is not None:
        links["weight"] = weights / repeats
    names = ["source_role", "target_role"]
    return pd.DataFrame(links, pd.MultiIndex.from_product([range(count)] * 2, names=names))
