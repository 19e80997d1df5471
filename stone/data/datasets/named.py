"""The named data sets."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from stone.data.datasets.connectomes import load_celegans, load_mushroom_body
from stone.data.datasets.download import fetch
from stone.data.datasets.planetoid import load_planetoid
from stone.data.datasets.ppi import load_ppi, load_ppi24
from stone.data.datasets.ring import ring
from stone.data.readers.read import read_graph
from stone.errors import StoneError
from stone.graph import Graph


def load_dataset(name: str, **settings: Any) -> Graph:
    """Load a named data set, downloading it into ``STONE_DATA`` the first time.

    ``ring`` takes ``n``, and ``file`` takes the arguments of ``read_graph``.

    >>> load_dataset("ring", n=2)
    Graph(46 nodes, 66 edges, 40 labelled nodes)
    """
    if name not in LOADERS:
        raise StoneError(f"there is no data set called {name!r}: choose from {', '.join(LOADERS)}")
    accepted = inspect.signature(LOADERS[name]).parameters
    if unknown := [key for key in settings if key not in accepted]:
        takes = ", ".join(accepted) or "none"
        raise StoneError(f"the data set {name} has no setting {unknown[0]}: it takes {takes}")
    required = {key: None for key, setting in accepted.items() if setting.default is setting.empty}
    return LOADERS[name](**required | settings)  # a loader says best what it lacks


def _load_role_graph(edge_file: str, label_file: str, header_rows: int) -> Graph:
    edges = np.loadtxt(fetch(edge_file), dtype=np.int64)
    nodes, classes = np.loadtxt(fetch(label_file), dtype=np.int64, skiprows=header_rows).T
    graph = Graph.from_edges(*edges.T, ids=np.union1d(edges, nodes))
    labels = np.full(graph.num_nodes, -1)
    labels[graph.ids.get_indexer(nodes)] = classes
    return replace(graph, labels=labels)


def _load_airports(region: str) -> Graph:
    files = f"airports/{region}-airports.edgelist", f"airports/labels-{region}-airports.txt"
    return _load_role_graph(*files, header_rows=1)


def _load_actor() -> Graph:
    return _load_role_graph("actor/actor.edge", "actor/actor.lbl", header_rows=0)


def _load_heterophilous(file: str) -> Graph:
    with np.load(fetch(file)) as arrays:
        labels = arrays["node_labels"]
        graph = Graph.from_edges(*arrays["edges"].T, ids=np.arange(len(labels)))
        return replace(graph, features=sp.csr_array(arrays["node_features"]), labels=labels)


LOADERS: dict[str, Callable[..., Graph]] = {
    "ring": ring,
    **{name: partial(load_planetoid, name) for name in ("cora", "citeseer", "pubmed")},
    "ppi": load_ppi,
    "ppi24": load_ppi24,
    **{name: partial(_load_airports, name) for name in ("brazil", "europe", "usa")},
    "actor": _load_actor,
    "chameleon": partial(_load_heterophilous, "chameleon/chameleon_filtered.npz"),
    **{
        name: partial(_load_heterophilous, f"{name}/{name}.npz")
        for name in ("texas", "wisconsin", "minesweeper")
    },
    "mushroom_body": load_mushroom_body,
    "celegans": load_celegans,
    "file": read_graph,
}
