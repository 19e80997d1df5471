"""Match an analysis's rows with a graph's nodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stone.errors import StoneError
from stone.graph import Graph
from stone.roles.analysis import Analysis


def in_order_of(graph: Graph, analysis: Analysis) -> Analysis:
    """The analysis with its rows as in ``graph.ids``. A graph in memory may have its own order."""
    ids = analysis.embeddings.index
    if ids.equals(graph.ids):
        return analysis
    rows = ids.get_indexer(graph.ids)
    if len(ids) != len(rows) or (rows < 0).any():
        raise StoneError(
            "the analysis is of other nodes than this graph's, so the two cannot be drawn "
            "together: pass the graph that was analysed"
        )
    return analysis.take(rows)


def positions_of(graph: Graph, ids: Sequence[Any]) -> dict[Any, int]:
    """Find a few ids by one scan, since a look-up would first hash every id of the graph."""
    found = np.flatnonzero(graph.ids.isin(ids))
    return dict(zip(graph.ids[found].tolist(), found.tolist(), strict=True))
