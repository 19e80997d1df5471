"""Cora, Citeseer and Pubmed, as packaged by Yang, Cohen and Salakhutdinov (2016)."""

from __future__ import annotations

import pickle
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from stone.data.datasets.download import fetch
from stone.errors import StoneError
from stone.graph import Graph

VALIDATION_NODES = 500
ALLOWED_CLASSES = {
    ("numpy.core.multiarray", "_reconstruct"): np.empty(0).__reduce__()[0],
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): np.dtype,
    ("scipy.sparse.csr", "csr_matrix"): sp.csr_matrix,
    ("collections", "defaultdict"): defaultdict,
    ("__builtin__", "list"): list,
}


class _RestrictedUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in ALLOWED_CLASSES:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return ALLOWED_CLASSES[module, name]


def unpickle(path: Path) -> Any:
    """Load a Python 2 pickle that holds nothing but arrays, CSR matrices and lists."""
    with path.open("rb") as file:
        try:
            return _RestrictedUnpickler(file, encoding="latin1").load()
        except pickle.UnpicklingError as error:
            raise StoneError(f"{path} is not a Planetoid file ({error}): delete it") from error


def load_planetoid(name: str) -> Graph:
    """Load one citation graph, with sparse features and the public split."""
    neighbours, allx, ally, tx, ty, y = (
        unpickle(fetch(f"{name}/ind.{name}.{part}"))
        for part in ("graph", "allx", "ally", "tx", "ty", "y")
    )
    test_nodes = np.loadtxt(fetch(f"{name}/ind.{name}.test.index"), dtype=np.int64)
    num_nodes = len(neighbours)
    source = np.repeat(list(neighbours), [len(targets) for targets in neighbours.values()])
    target = np.fromiter(chain.from_iterable(neighbours.values()), np.int64)

    # Some Citeseer nodes are in neither part, and get empty features and no label.
    owners = np.concatenate([np.arange(len(ally)), test_nodes]).astype(np.int32)
    stacked = sp.vstack([allx, tx], format="coo", dtype=np.float32)
    features = sp.csr_array(
        (stacked.data, (owners[stacked.row], stacked.col)), shape=(num_nodes, stacked.shape[1])
    )
    labels = np.full(num_nodes, -1)
    labels[owners] = np.vstack([ally, ty]).argmax(axis=1)

    split = np.full(num_nodes, -1, np.int8)
    split[: len(y)] = 0
    split[len(y) : len(y) + VALIDATION_NODES] = 1
    split[test_nodes] = 2
    graph = Graph.from_edges(source, target, ids=np.arange(num_nodes))
    return replace(graph, features=features, labels=labels, split=split)
