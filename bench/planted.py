"""Graphs whose roles are known by construction. Each function takes a seed and gives a ``Graph``.

The role model's settings were chosen with ``TUNING`` in view, and without ``HELD_OUT``.
"""

import importlib.util
from collections.abc import Callable, Hashable
from functools import partial
from itertools import combinations
from types import ModuleType

import networkx as nx
import numpy as np
import pandas as pd

from bench.runs import ROOT
from stone import Graph, as_graph

Suite = dict[str, Callable[[int], Graph]]


def reference_module() -> ModuleType | None:
    """``shared/planted.py``, if that folder lies beside the checkout."""
    path = ROOT.parent / "shared" / "planted.py"
    spec = importlib.util.spec_from_file_location("planted", path)
    if not (path.is_file() and spec and spec.loader):
        return None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def reference_suite() -> Suite:
    """The graphs of ``reference_module``."""
    if not (module := reference_module()):
        return {}

    def build(make: Callable, seed: int) -> Graph:
        edges, labels, directed = make(seed=seed)
        return as_graph(edges, directed=directed, labels=labels)

    return {name: partial(build, make) for name, make in module.SUITE.items()}


def core_and_periphery(seed: int) -> Graph:
    rng, sizes = np.random.default_rng(seed), {"core": 150, "periphery": 1350}
    chances = [[0.15, 0.02], [0.02, 0.001]]
    return _finish(_blocks(sizes, chances, rng))


def hierarchy(seed: int) -> Graph:
    """Directors, managers and staff, whose teams partly know each other."""
    rng, graph = np.random.default_rng(seed), nx.Graph()
    directors = _add(graph, "director", 30)
    graph.add_edges_from(pair for pair in combinations(directors, 2) if rng.random() < 0.3)
    for director in directors:
        for manager in _add(graph, "manager", rng.integers(4, 8)):
            team = _add(graph, "staff", rng.integers(5, 12))
            graph.add_edges_from((manager, other) for other in [director, *team])
            graph.add_edges_from(pair for pair in combinations(team, 2) if rng.random() < 0.15)
    return _finish(graph)


def motifs_on_a_scale_free_graph(seed: int) -> Graph:
    """Cliques and squares, each tied by one edge to a graph with a heavy tail."""
    rng, graph = np.random.default_rng(seed), nx.barabasi_albert_graph(1500, 3, seed)
    nx.set_node_attributes(graph, "base", "role")
    for _ in range(80):
        clique, square = _add(graph, "clique", 6), _add(graph, "square", 4)
        graph.add_edges_from(combinations(clique, 2))
        nx.add_cycle(graph, square)
        graph.add_edges_from((shape[0], int(rng.integers(1500))) for shape in (clique, square))
    return _finish(graph)


def bow_tie(seed: int) -> Graph:
    rng, sizes = np.random.default_rng(seed), {"in": 700, "core": 500, "out": 700}
    chances = [[0, 0.008, 0], [0, 0.01, 0.006], [0, 0, 0]]
    return _finish(_blocks(sizes, chances, rng, directed=True))


def strong_and_weak_ties(seed: int) -> Graph:
    """One random graph, in which a third of the nodes have only light edges."""
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(1200, 6000, seed)
    nx.set_node_attributes(graph, {n: "strong" if n % 3 else "weak" for n in graph}, "role")
    for u, v in graph.edges:
        graph.edges[u, v]["weight"] = (20 if u % 3 and v % 3 else 1) * rng.lognormal(0, 0.5)
    return _finish(graph)


def shops_and_customers(seed: int) -> Graph:
    rng = np.random.default_rng(seed)
    sizes = {"chain": 20, "shop": 300, "customer": 2000}
    return _finish(_blocks(sizes, [[0, 0, 0.1], [0, 0, 0.008], [0.1, 0.008, 0]], rng))


def barbells(seed: int) -> Graph:
    """Pairs of cliques joined by a path, with a few random edges."""
    rng, graph = np.random.default_rng(seed), nx.Graph()
    for _ in range(60):
        gates = _add(graph, "gate", 2)
        for gate in gates:
            graph.add_edges_from(combinations([gate, *_add(graph, "clique", 6)], 2))
        nx.add_path(graph, [gates[0], *_add(graph, "path", 5), gates[1]])
    graph.add_edges_from(rng.integers(len(graph), size=(40, 2)).tolist())
    return _finish(graph)


def lattices(seed: int) -> Graph:
    parts = {
        "squares": nx.grid_2d_graph(22, 22, periodic=True),
        "triangles": nx.triangular_lattice_graph(22, 44, periodic=True),
        "hexagons": nx.hexagonal_lattice_graph(16, 16, periodic=True),
        "random": nx.random_regular_graph(3, 500, seed),
    }
    for role, part in parts.items():
        nx.set_node_attributes(part, role, "role")
    graph = nx.disjoint_union_all(parts.values())
    graph.add_edges_from(np.random.default_rng(seed).integers(len(graph), size=(60, 2)).tolist())
    return _finish(graph)


def food_chain(seed: int) -> Graph:
    rng = np.random.default_rng(seed)
    sizes = {"plant": 600, "grazer": 400, "hunter": 200, "top": 60}
    chances = [[0, 0.012, 0, 0], [0, 0, 0.025, 0.004], [0, 0, 0, 0.06], [0, 0, 0, 0]]
    return _finish(_blocks(sizes, chances, rng, directed=True))


def followers(seed: int) -> Graph:
    """Stars who are followed, bots who only follow, and users who also follow each other back."""
    rng, sizes = np.random.default_rng(seed), {"star": 40, "bot": 200, "user": 1500}
    graph = _blocks(sizes, [[0.05, 0, 0], [0.1, 0, 0.015], [0.06, 0, 0.002]], rng, directed=True)
    graph.add_edges_from([(v, u) for u, v in graph.edges if min(u, v) >= 240])
    return _finish(graph)


def wholesale_and_retail(seed: int) -> Graph:
    """Two markets of one shape, whose amounts differ fiftyfold."""
    rng = np.random.default_rng(seed)
    sizes = {"big buyer": 400, "big seller": 300, "buyer": 400, "seller": 300}
    graph = _blocks(sizes, np.kron(np.eye(2), [[0, 0.02], [0, 0]]).tolist(), rng, directed=True)
    for u, v in graph.edges:
        graph.edges[u, v]["weight"] = (50 if u < 400 else 1) * rng.lognormal(0, 0.7)
    return _finish(graph)


def wheels_on_a_random_graph(seed: int) -> Graph:
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(1500, 3750, seed)
    nx.set_node_attributes(graph, "base", "role")
    for _ in range(60):
        [axle], rim = _add(graph, "axle", 1), _add(graph, "rim", rng.integers(7, 12))
        nx.add_cycle(graph, rim)
        graph.add_edges_from((axle, node) for node in [*rim, int(rng.integers(1500))])
    return _finish(graph)


TUNING: Suite = {
    "core and periphery": core_and_periphery,
    "hierarchy": hierarchy,
    "motifs on a scale-free graph": motifs_on_a_scale_free_graph,
    "bow tie": bow_tie,
    "strong and weak ties": strong_and_weak_ties,
    "shops and customers": shops_and_customers,
}
HELD_OUT: Suite = {
    "barbells": barbells,
    "lattices": lattices,
    "food chain": food_chain,
    "followers": followers,
    "wholesale and retail": wholesale_and_retail,
    "wheels on a random graph": wheels_on_a_random_graph,
}


def _add(graph: nx.Graph, role: str, count: int | np.integer) -> list[Hashable]:
    nodes: list[Hashable] = list(range(len(graph), len(graph) + count))
    graph.add_nodes_from(nodes, role=role)
    return nodes


def _blocks(
    sizes: dict[str, int], chances: list, rng: np.random.Generator, directed: bool = False
) -> nx.Graph:
    graph = nx.DiGraph() if directed else nx.Graph()
    for role, size in sizes.items():
        _add(graph, role, size)
    block = np.repeat(np.arange(len(sizes)), list(sizes.values()))
    linked = rng.random((len(block),) * 2) < np.array(chances)[np.ix_(block, block)]
    graph.add_edges_from(np.argwhere(linked if directed else np.triu(linked)).tolist())
    return graph


def _finish(graph: nx.Graph) -> Graph:
    labels = pd.Series(dict(graph.nodes(data="role")))
    return as_graph(nx.to_pandas_edgelist(graph), directed=graph.is_directed(), labels=labels)
