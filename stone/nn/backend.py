"""Import DGL so that it works beside a current torch. Use ``from stone.nn.backend import dgl``."""

import importlib
import os
import sys
from importlib.metadata import version
from types import ModuleType

from packaging.version import Version

from stone.runtime.imports import postponed


def _import_dgl() -> ModuleType:
    os.environ.setdefault("DGLBACKEND", "pytorch")
    if "dgl" not in sys.modules and Version(version("dgl")) < Version("2.3"):
        # GraphBolt, which we never call, loads a library built for one old torch release.
        graphbolt = ModuleType("dgl.graphbolt")
        vars(graphbolt)["FusedCSCSamplingGraph"] = type("FusedCSCSamplingGraph", (), {})
        sys.modules["dgl.graphbolt"] = graphbolt
    # An earlier failed import leaves submodules loaded but detached from the package. They have
    # registered native types and cannot be loaded twice, so they are attached again.
    orphans = {name: module for name, module in sys.modules.items() if name.startswith("dgl.")}
    with postponed("requests"):  # for its downloads
        package = importlib.import_module("dgl")
    for name, module in orphans.items():
        parent, _, child = name.rpartition(".")
        if parent in sys.modules:
            vars(sys.modules[parent]).setdefault(child, module)
    return package


dgl = _import_dgl()
