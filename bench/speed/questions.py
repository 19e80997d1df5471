"""Time what can be asked of a finished analysis, in Python and through the command."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from bench.graphs import power_law
from bench.speed.command import edge_file, timed_command
from bench.speed.formats import Case, Work, compared
from stone import Graph, StructuralTopics
from stone.pipeline.export import write_graph
from stone.report import render_report
from stone.roles.analysis import Analysis, roles_of

NODES = (5_000, 50_000)


def table(quick: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        sizes = {
            f"{n:,} nodes": cases(Path(folder), n, quick) for n in ((300,) if quick else NODES)
        }
        return compared("question", sizes)


def cases(folder: Path, nodes: int, quick: bool) -> Iterator[Case]:
    edges = power_law(nodes, 5 * nodes, seed=1)
    earlier = edges[np.random.default_rng(0).random(len(edges)) < 0.95]
    graph, model = Graph.from_edges(*edges.T), StructuralTopics()
    before = model.fit_analyse(Graph.from_edges(*earlier.T))
    analysis = model.analyse(graph)
    roles, metrics = roles_of(analysis), {"graph": graph.summary()}
    node = roles.misfit.idxmax()  # the one with most to explain

    def neighbours() -> object:
        points = scale(roles.measurements.to_numpy())
        index = NearestNeighbors(n_neighbors=11, algorithm="brute").fit(points)
        return index.kneighbors(points[:1])

    asked: dict[str, tuple[Work, dict[str, Work]]] = {
        "`explain`": (partial(analysis.explain, node), {}),
        "`similar`": (partial(analysis.similar, node), {"scikit-learn": neighbours}),
        "`unusual`": (lambda: roles.unusual, {}),
        "`changes`": (partial(analysis.changes, before), {}),
        "the report": (partial(render_report, graph, analysis, metrics), {}),
    }
    for title, (ask, peers) in asked.items():
        yield Case(title, partial(_afresh, analysis, ask), peers)
    yield from _exports(folder, graph, analysis)
    if not quick:
        yield from _commands(folder, edges)


def _afresh(analysis: Analysis, ask: Work) -> object:
    """Ask as if for the first time."""
    questions = roles_of(analysis)._questions
    for name, member in vars(type(questions)).items():
        if isinstance(member, cached_property):
            vars(questions).pop(name, None)
    return ask()


def _exports(folder: Path, graph: Graph, analysis: Analysis) -> Iterator[Case]:
    """The peers' graphs are built beforehand, with the same values at each node."""
    roles = roles_of(analysis)
    values = roles.measurements.assign(role=roles.role, misfit=roles.misfit)
    named = values.assign(name=graph.ids.astype(str), label=graph.ids.astype(str))
    ig = igraph.Graph(np.column_stack(graph.edges()), vertex_attrs=named.to_dict("list"))
    network = nx.Graph(ig.get_edgelist())
    nx.set_node_attributes(network, values.reset_index(drop=True).to_dict("index"))
    graphml, gexf = folder / "graph.graphml", folder / "graph.gexf"
    for title, path, peer, write in (
        ("GraphML export", graphml, "igraph", partial(ig.write_graphml, str(graphml))),
        ("GEXF export", gexf, "NetworkX", partial(nx.write_gexf, network, gexf, prettyprint=False)),
    ):
        yield Case(title, partial(write_graph, path, graph, values), {peer: write})


def _commands(folder: Path, edges: np.ndarray) -> Iterator[Case]:
    read, first = edge_file(folder / "edges.csv", edges), folder / "first"
    run = partial(timed_command, folder / "second", *read)
    yield Case("the `roles` command", partial(timed_command, first, *read, "model=roles"), {})
    yield Case("with `since`", partial(run, f"since='{first}'"), {})
    yield Case("with `nodes`", partial(run, "model=roles", "nodes=[0,1,2]"), {})
    yield Case("with `export=graphml`", partial(run, "model=roles", "export=graphml"), {})
