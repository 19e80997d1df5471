import inspect
import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from omegaconf import OmegaConf

from stone.data import load_dataset
from stone.data.datasets import ppi
from stone.data.datasets.named import LOADERS
from stone.data.datasets.planetoid import unpickle

CONFIGS = Path(__file__).parents[2] / "conf" / "dataset"


@pytest.mark.parametrize(
    ("name", "folder", "expected"),
    [
        ("cora", "cora", (2708, 5278, 1433, 2708)),
        ("citeseer", "citeseer", (3327, 4552, 3703, 3312)),
        ("pubmed", "pubmed", (19_717, 44_324, 500, 19_717)),
        ("ppi", "ppi", (14_755, 228_431 - 6322, 50, 14_755)),
        ("brazil", "airports", (131, 1003, 0, 131)),
        ("europe", "airports", (399, 5993, 0, 399)),
        ("usa", "airports", (1190, 13_599, 0, 1190)),
        ("actor", "actor", (7758, 26_646, 0, 7164)),
        ("chameleon", "chameleon", (890, 8854, 2325, 890)),
        ("texas", "texas", (183, 279, 1703, 183)),
        ("wisconsin", "wisconsin", (251, 450, 1703, 251)),
        ("minesweeper", "minesweeper", (10_000, 39_402, 7, 10_000)),
        ("mushroom_body", "mushroom_body", (213, 7536, 0, 213)),
        ("celegans", "celegans", (419, 4647, 0, 267)),
    ],
)
def test_named_sets_have_their_published_sizes(public_data, name, folder, expected):
    public_data(folder)
    summary = load_dataset(name).summary()
    assert tuple(map(summary.get, ("nodes", "edges", "features", "labelled_nodes"))) == expected


@pytest.mark.parametrize(("name", "sink"), [("celegans", "muscle"), ("mushroom_body", "output")])
def test_synapses_run_towards_the_cells_that_listen(public_data, name, sink):
    public_data(name)
    graph = load_dataset(name)
    listens = graph.labels == graph.label_names.index(sink)
    assert graph.directed and graph.weights.max() > 1
    assert graph.adjacency()[:, listens].sum() > 5 * graph.adjacency()[listens].sum()


def test_planetoid_test_rows_land_on_their_nodes(public_data):
    folder = public_data("citeseer")
    graph = load_dataset("citeseer")
    nodes = np.loadtxt(folder / "ind.citeseer.test.index", dtype=int)
    assert sp.issparse(graph.features)
    assert (graph.features[nodes] != unpickle(folder / "ind.citeseer.tx")).nnz == 0
    assert (graph.labels[nodes] == unpickle(folder / "ind.citeseer.ty").argmax(axis=1)).all()
    assert np.bincount(graph.split + 1)[1:].tolist() == [120, 500, 1000]
    assert (graph.split[nodes] == 2).all()


@pytest.mark.parametrize("name", ["ppi", "ppi24"])
def test_no_edge_crosses_the_ppi_split(public_data, name):
    public_data(name)
    graph = load_dataset(name)
    source, target = graph.edges()
    assert set(graph.split) == {0, 1, 2}
    assert (graph.split[source] == graph.split[target]).all()


def test_ppi24_says_when_its_labels_are_partial(public_data):
    if not (public_data("ppi24") / "ppi24_partial_labels.npz").exists():
        pytest.skip("needs ppi24_partial_labels.npz")
    summary = load_dataset("ppi24").summary()
    assert summary["variant"] == "24-graph PPI, 98.7% of labels"
    assert summary["nodes"] - summary["labelled_nodes"] == 714


def test_ppi24_joins_the_parts_of_the_official_archive(tmp_path, monkeypatch, edges_of):
    with zipfile.ZipFile(tmp_path / "ppi.zip", "w") as archive:
        for code, part in enumerate(("train", "valid", "test")):
            links = [{"source": a, "target": b} for a, b in [(0, 2), (2, 0), (1, 1)]]
            nodes = [{"id": i} for i in range(3)]
            archive.writestr(f"{part}_graph.json", json.dumps({"nodes": nodes, "links": links}))
            arrays = {"feats": np.full((3, 2), code), "labels": np.eye(3), "graph_id": np.ones(3)}
            for name, array in arrays.items():
                np.save(buffer := io.BytesIO(), array)
                archive.writestr(f"{part}_{name}.npy", buffer.getvalue())
    monkeypatch.setenv("STONE_DATA", str(tmp_path))
    monkeypatch.setattr(ppi, "fetch", {"ppi24/ppi.zip": tmp_path / "ppi.zip"}.get)
    graph = load_dataset("ppi24")
    assert edges_of(graph) == {(0, 2): 1, (3, 5): 1, (6, 8): 1}
    assert graph.split.tolist() == graph.features[:, 0].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert graph.labels.argmax(axis=1).tolist() == [0, 1, 2] * 3
    assert "variant" not in graph.notes


def test_the_unpickler_refuses_other_classes(write, tmp_path, refusal):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    assert "mkdir" in refusal(unpickle, write(pickle.dumps(MakesFolder(), 2), "ind.cora.y"))
    assert not (tmp_path / "ran").exists()


def test_the_ring_carries_its_three_shapes_in_turn():
    graph = load_dataset("ring", n=2)
    ring = nx.from_scipy_sparse_array(graph.adjacency())
    cycle = np.flatnonzero(graph.labels < 0)
    assert nx.is_isomorphic(ring.subgraph(cycle), nx.cycle_graph(6))
    tee = nx.path_graph(5)
    nx.add_path(tee, [2, 5, 6])
    shapes = {"clique": (nx.complete_graph(6), 5), "T": (tee, 1), "star": (nx.star_graph(6), 6)}
    outer = ring.subgraph(set(ring) - set(cycle))
    for node, (name, (shape, joint_degree)) in zip(cycle, [*shapes.items()] * 2, strict=True):
        (joint,) = set(ring[node]) - set(cycle)
        members = nx.node_connected_component(outer, joint)
        assert nx.is_isomorphic(outer.subgraph(members), shape)
        assert outer.degree[joint] == joint_degree
        assert {graph.label_names[graph.labels[member]] for member in members} == {name}


@pytest.mark.parametrize("name", LOADERS)
def test_each_config_holds_its_loaders_defaults(name):
    parameters = inspect.signature(LOADERS[name]).parameters.values()
    defaults = {p.name: None if p.default is p.empty else p.default for p in parameters}
    assert OmegaConf.load(CONFIGS / f"{name}.yaml") == {"name": name, **defaults}


def test_the_file_config_goes_to_read_graph(write):
    config = OmegaConf.load(CONFIGS / "file.yaml")
    config.edges = str(write("1,2\n2,3\n"))
    assert load_dataset(**config).num_edges == 2


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"name": "corra"}, "choose from ring, cora"),
        ({"name": "cora", "n": 3}, "has no setting n"),
        ({"name": "ring", "n": 0}, "`n` must be"),
        ({"name": "ring", "n": 10**12}, "needs about"),
        ({"name": "file", "edges": None}, "set `edges=PATH`"),
        ({"name": "file"}, "set `edges=PATH`"),
    ],
)
def test_bad_settings_are_named(refusal, settings, expected):
    assert expected in refusal(load_dataset, **settings)


def test_reading_an_edge_list_imports_no_heavy_library(write):
    code = "import sys, stone.data; stone.data.read_graph(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, write("1,2\n")]
    loaded = subprocess.check_output(command, text=True, cwd=CONFIGS.parents[1]).split()
    assert not {"torch", "dgl", "networkx", "hydra", "igraph", "pooch"} & set(loaded)
