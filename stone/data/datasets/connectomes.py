"""Two nervous systems: directed graphs, weighted by synapses, whose labels are cell types."""

from __future__ import annotations

import json

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.data.datasets.download import fetch
from stone.graph import Graph
from stone.graph.labels import with_labels

LARVAL_CELL_TYPES = {"K": "Kenyon cell", "I": "input", "O": "output", "P": "projection"}
WORM_NEURON_TYPES = ("sensory", "interneuron", "motor")


def load_mushroom_body() -> Graph:
    """The right mushroom body of a fruit-fly larva (Eichler et al. 2017)."""
    synapses = sp.coo_array(np.loadtxt(fetch("mushroom_body/right_adjacency.csv")))
    letters = fetch("mushroom_body/right_cell_labels.csv").read_text("ascii").split()
    ids = np.arange(len(letters))
    graph = Graph.from_edges(synapses.row, synapses.col, synapses.data, directed=True, ids=ids)
    return with_labels(graph, [LARVAL_CELL_TYPES[letter] for letter in letters])


def load_celegans() -> Graph:
    """The worm's chemical synapses (Cook et al. 2019). A cell of several types has no label."""
    rows = pd.read_csv(fetch("celegans/herm_full_edgelist.csv"))
    rows = rows[rows["Type"] == "chemical"]
    ends = rows["Source"].str.strip(), rows["Target"].str.strip()
    graph = Graph.from_edges(*ends, rows["Weight"], directed=True)
    neurons = json.loads(fetch("celegans/owmeta_cache.json").read_bytes())["neuron_info"]
    types = {name: "muscle" for name in graph.ids if "BWM" in name}
    for name, (_, kinds, *_) in neurons.items():
        if name in graph.ids and len(kinds) == 1 and kinds[0] in WORM_NEURON_TYPES:
            types[name] = kinds[0]
    return with_labels(graph, pd.Series(types))
