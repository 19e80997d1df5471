import numpy as np
import pandas as pd
import pytest

import stone
from stone.roles.analysis import Analysis, node_frame
from stone.roles.describe import Descriptions
from stone.roles.measure import Measurements


@pytest.fixture(scope="session")
def ring():
    graph = stone.load_dataset("ring")
    return graph, stone.StructuralTopics(K=4).fit_analyse(graph)


@pytest.fixture(scope="session")
def invent_analysis():
    """Return a function that deals a graph's nodes into K roles, without fitting anything."""

    def invent(graph, K, patterns=lambda role: ["0-1-0"]):
        n, ids, random = graph.num_nodes, graph.ids, np.random.default_rng(0)
        role = np.arange(n) % K
        words = pd.DataFrame({"patterns": [patterns(number) for number in range(K)]})
        words.insert(0, "anchor", words["patterns"].str[0])
        even = np.broadcast_to(np.float32(1 / K), (n, K))
        measured = Measurements(graph, threads=1, num_walks=1).table()
        roles = Descriptions.fit(measured, role, K).apply(graph, measured, role, even, even, words)
        return Analysis(node_frame(random.random((n, 3), np.float32), ids, "dim"), roles)

    return invent
