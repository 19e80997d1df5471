"""Whether the roles are right: against known roles, beside the peers, and under small changes."""

import subprocess
import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any
from unittest import mock

import numpy as np
from joblib import Memory
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import scale

from bench import planted
from bench.peers import run_peer
from bench.rules import real_graphs
from bench.runs import CACHE, Runner
from bench.tables import Row, f1_column, markdown, score_table
from stone import Graph, StructuralTopics, load_dataset
from stone.roles.measure import CYCLE_LENGTHS, measure, without_directions

Finder = Callable[[Graph, int, int], np.ndarray | None]  # takes K and a seed
PEERS = ("RoleWalk", "GraphRole")  # they take minutes, so they get the first seed only
LABELLED = ("mushroom_body", "celegans", "europe", "usa", "brazil", "actor")


def known_roles(seeds: list[int], quick: bool) -> str:
    """Adjusted mutual information with the true roles, and the number that ``K=auto`` finds."""
    finders: dict[str, Finder] = {
        "**ours**": _ours,
        "`K=auto`": lambda graph, K, seed: _ours(graph, "auto", seed),
        "no walks": _without_walks,
        "`words=patterns`": partial(_ours, words="patterns"),
        "k-means": _k_means,
    }
    suites = {"held out": dict(list(planted.HELD_OUT.items())[:1])}
    if not quick:
        finders |= {title: partial(_peer, title.lower()) for title in PEERS}
        real = {name: lambda seed, name=name: load_dataset(name) for name in LABELLED}
        suites = {"reference": planted.reference_suite(), "further": planted.TUNING}
        suites |= {"held out": planted.HELD_OUT, "real": real}  # type: ignore[dict-item]
    rows = []
    for kind, suite in suites.items():
        means = []
        for name, make in suite.items():
            graphs = [make(seed) for seed in seeds]
            K = int(np.max(np.asarray(graphs[0].labels))) + 1
            found = {
                title: [
                    finder(graph, K, seed)
                    for graph, seed in zip(
                        graphs[: 1 if title in PEERS else None], seeds, strict=False
                    )
                ]
                for title, finder in finders.items()
            }
            means.append([np.mean(list(map(_score, graphs, roles))) for roles in found.values()])
            counts = [len(np.unique(np.asarray(role))) for role in found["`K=auto`"]]
            rows.append([name, f"{K} / {np.median(counts):.0f}", *map(_cell, means[-1])])
        if means:
            cells = (f"**{_cell(mean)}**" for mean in np.nanmean(means, axis=0))
            rows.append([f"**mean: {kind}**", "", *cells])
    return markdown(["graph", "roles: true / auto", *finders], rows)


def steadiness(seeds: list[int], quick: bool) -> str:
    """How the default's roles move with the seed and with isolated pairs, and where hubs land."""
    rows = []
    for name, graph in real_graphs(quick):
        fits = [StructuralTopics(seed=seed).fit_analyse(graph).roles for seed in [*seeds, 14]]
        roles = [fit.role.to_numpy() for fit in fits if fit]
        between = np.mean([adjusted_rand_score(*pair) for pair in combinations(roles, 2)])
        padded = _ours(_with_pairs(graph, 0.05), "auto", seeds[0])[: graph.num_nodes]
        degrees = without_directions(graph).degrees
        hub_roles = set(roles[0][np.argsort(-degrees, kind="stable")[:20]])
        lowest = min(np.median(degrees[roles[0] == role]) for role in hub_roles)
        cells = between, adjusted_rand_score(roles[0], padded)
        tail = (f"{value / np.median(degrees):.1f}×" for value in (degrees.max(), lowest))
        rows.append([f"`{name}`", *map(_cell, cells), *tail])
    titles = "between seeds", "with 5% isolated pairs", "largest degree", "hubs' roles"
    return markdown(["graph", *titles], rows)


def role_labels(runner: Runner) -> str:
    rows = [
        Row("**`roles`** (best of twelve methods)", "roles", published=(79.7, 58.5, 66.8, 48.0)),
        Row("default, without features", "graphstone", features=False),
        Row("log-degree alone", "log_degree"),
        Row("Struc2Vec, our reimplementation", "struc2vec", published=(76.6, 57.7, 59.9)),
        Row("GraLSP, our reimplementation", "gralsp", features=False, published=(51.0, 45.5, 53.5)),
        Row("the same, on degrees alone", "gralsp_degrees", features=False),
    ]
    sets = ["brazil", "europe", "usa", "actor", *["file"] * bool(runner.own_graph)]
    return score_table(runner, rows, [*map(f1_column, sets)])


def _ours(graph: Graph, K: int | str, seed: int, **settings: Any) -> np.ndarray:
    return StructuralTopics(K=K, seed=seed, **settings).fit_predict(graph).to_numpy()


def _without_walks(graph: Graph, K: int, seed: int) -> np.ndarray:
    no_cycles = list(np.zeros((len(CYCLE_LENGTHS), graph.num_nodes), np.float32))
    with mock.patch("stone.roles.measure._cycles", return_value=no_cycles):
        return _ours(graph, K, seed)


def _k_means(graph: Graph, K: int, seed: int) -> np.ndarray:
    """The simplest baseline: degree, neighbours' degree and clustering, standardised."""
    measured = measure(graph, threads=1, num_walks=2)
    degrees = (np.log1p(measured[name]) for name in ("degree", "neighbour_degree"))
    points = np.column_stack([*degrees, measured["clustering"]]).astype(np.float64).round(5)
    with warnings.catch_warnings(action="ignore"):  # some graphs have fewer than K distinct points
        return KMeans(K, n_init=10, random_state=seed).fit_predict(scale(points))


@Memory(CACHE, verbose=0).cache
def _peer_roles(name: str, **arguments: Any) -> np.ndarray | None:
    try:
        reply = run_peer(name, **arguments)
    except subprocess.CalledProcessError as error:
        if f"bench.peers.run_{name}" not in error.cmd:  # it could not be installed
            raise
        return None
    return reply["role"] if "role" in reply else reply["roles"].argmax(axis=1)


def _peer(name: str, graph: Graph, K: int, seed: int) -> np.ndarray | None:
    """None where the peer fails on the graph."""
    source, target = graph.edges()
    weights = {} if graph.weights is None else {"weights": graph.adjacency()[source, target]}
    shape = {"num_nodes": graph.num_nodes, "directed": graph.directed}
    edges = np.column_stack([source, target])
    return _peer_roles(name, edges=edges, **shape, **weights, K=K, seed=seed)


def _score(graph: Graph, role: np.ndarray | None) -> float:
    labels = np.asarray(graph.labels)
    known = labels >= 0
    return np.nan if role is None else adjusted_mutual_info_score(labels[known], role[known])


def _cell(value: float | np.floating) -> str:
    return "fails" if np.isnan(value) else f"{value:.2f}"


def _with_pairs(graph: Graph, share: float) -> Graph:
    source, target = graph.edges()
    new = graph.num_nodes + np.arange(2 * round(share * graph.num_nodes)).reshape(2, -1)
    weights = None
    if graph.weights is not None:
        weights = np.append(graph.adjacency()[source, target], np.ones(new.shape[1]))
    ends, ids = np.hstack([[source, target], new]), np.arange(new.max() + 1)
    return Graph.from_edges(ends[0], ends[1], weights, directed=graph.directed, ids=ids)
