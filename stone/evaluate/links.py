"""Score edges against as many random non-edges, by the inner product of embeddings."""

import numpy as np

from stone.errors import StoneError
from stone.evaluate.measures import auc
from stone.graph import Graph
from stone.linalg.rows import blocks

Pairs = tuple[np.ndarray, np.ndarray]
HELD_OUT_SHARE = 0.1
MOST_EDGES = 250_000  # a larger graph is scored on a sample


def hold_out_edges(graph: Graph, seed: int) -> tuple[Graph, Pairs]:
    """The graph without a random tenth of its edges, and those edges."""
    count = round(HELD_OUT_SHARE * graph.num_edges)
    if count == 0:
        raise StoneError(
            f"holding out links needs at least 6 edges, and the graph has {graph.num_edges}"
        )
    sources, targets = graph.edges()
    held = np.zeros(len(sources), bool)
    held[np.random.default_rng(seed).choice(len(held), count, replace=False)] = True
    pairs = sources[held], targets[held]
    if graph.directed:  # scores are symmetric, so an edge's reverse would give it away
        keys = np.minimum(sources, targets) * np.int64(graph.num_nodes) + np.maximum(
            sources, targets
        )
        held = np.isin(keys, keys[held])
    return graph.without_edges(held), pairs


def link_scores(
    embeddings: np.ndarray, graph: Graph, seed: int, edges: Pairs | None = None
) -> dict[str, float]:
    """Recall among the top half, and AUC, in percent. Empty if the graph has no non-edge."""
    rng = np.random.default_rng([seed, 1])
    sources, targets = edges or graph.edges()
    if len(sources) > MOST_EDGES:
        chosen = rng.choice(len(sources), MOST_EDGES, replace=False)
        sources, targets = sources[chosen], targets[chosen]
    if not len(sources) or (others := _non_edges(graph, len(sources), rng)) is None:
        return {}
    first, second = np.concatenate([sources, others[0]]), np.concatenate([targets, others[1]])
    parts = blocks(len(first), 8192)
    scores = np.concatenate(
        [np.einsum("ij,ij->i", embeddings[first[p]], embeddings[second[p]]) for p in parts]
    )
    is_edge = np.arange(len(scores)) < len(sources)
    top_half = np.lexsort((rng.random(len(scores)), -scores))[: len(sources)]  # ties at random
    return {
        "recall": 100 * float(is_edge[top_half].mean()),
        "auc": 100 * auc(is_edge, scores),
    }


def _non_edges(graph: Graph, count: int, rng: np.random.Generator) -> Pairs | None:
    """Uniform pairs of different nodes with no edge in either direction."""
    adjacency, found = graph.adjacency(), np.empty((2, 0), np.int64)
    for _ in range(20):
        first, second = pairs = rng.integers(graph.num_nodes, size=(2, max(count, 1000)))
        apart = (first != second) & (adjacency[first, second] == 0)
        if graph.directed:
            apart &= adjacency[second, first] == 0
        found = np.hstack([found, pairs[:, apart]])
        if found.shape[1] >= count:
            break
    # A nearly complete graph has few non-edges, so they repeat.
    return (np.resize(found[0], count), np.resize(found[1], count)) if found.size else None
