"""GraphSTONE: structural roles and node embeddings from anonymous walks."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from stone.runtime.address_space import reserve_none_if_capped

if TYPE_CHECKING:
    from stone.data import load_dataset, read_graph
    from stone.errors import StoneError
    from stone.graph import Graph
    from stone.graph.convert import as_graph
    from stone.roles import StructuralTopics
    from stone.settings import preset
    from stone.train import GraphSTONE

# By default idle OpenMP threads spin for so long that training is many times slower on a busy
# machine. This must be set before torch is loaded.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
reserve_none_if_capped()

__all__ = [
    "Graph",
    "GraphSTONE",
    "StoneError",
    "StructuralTopics",
    "as_graph",
    "load_dataset",
    "preset",
    "read_graph",
]

# Each name loads on first use, so that only GraphSTONE pays for torch and DGL.
_HOMES = {
    "Graph": "graph",
    "GraphSTONE": "train",
    "StoneError": "errors",
    "StructuralTopics": "roles",
    "as_graph": "graph.convert",
    "load_dataset": "data",
    "preset": "settings",
    "read_graph": "data",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"stone.{_HOMES[name]}"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("graphstone")
    if name in ("walk", "report"):
        return import_module(f"stone.{name}")
    raise AttributeError(f"module 'stone' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
