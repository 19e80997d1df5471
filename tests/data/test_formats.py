import gzip
import io
import os
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from stone.data import read_graph

EDGES = {("007", "Zoë"): 2.5, ("007", "a & b"): 1.0}
MATRIX = sp.coo_array(([2.5, 2.5, 1, 1], ([0, 1, 1, 2], [1, 0, 2, 1])), shape=(4, 4))
MTX_BANNER = "%%MatrixMarket matrix coordinate pattern general\n"
WRITERS = {"graphml": nx.write_graphml, "gml": nx.write_gml, "net": nx.write_pajek}


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("wiki-Vote.txt", 7115, 100_762),
        ("foodweb-baydry.konect", 128, 2106),
        ("ca-GrQc.mtx", 5242, 14_484),
        ("luxembourg.mtx", 114_599, 119_666),
        ("football.gml", 115, 613),
        ("polblogs.gml", 1490, 16_715),
        ("git_edges.csv", 37_700, 289_003),
        ("basophil_4193.graphml", 602, 3854),
    ],
)
def test_published_files_read_as_they_are(public_data, name, nodes, edges):
    graph = read_graph(public_data("formats") / name)
    assert (graph.num_nodes, graph.num_edges) == (nodes, edges)
    assert (graph.weights is not None) == name.endswith("konect")


@pytest.mark.parametrize("compressed", ["", ".gz"])
@pytest.mark.parametrize("suffix", WRITERS)
def test_graph_files_keep_names_weights_and_isolated_nodes(tmp_path, edges_of, suffix, compressed):
    graph = nx.Graph([(*ends, {"weight": weight}) for ends, weight in EDGES.items()])
    graph.add_node("alone")
    path = tmp_path / f"g.{suffix}{compressed}"
    WRITERS[suffix](graph, path)
    read = read_graph(path)
    assert edges_of(read) == EDGES
    assert list(read.ids) == ["007", "Zoë", "a & b", "alone"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_direction_is_kept_on_request_and_never_invented(tmp_path, edges_of, refusal, suffix):
    path = tmp_path / f"g.{suffix}"
    WRITERS[suffix](nx.DiGraph([("b", "a")]), path)
    assert edges_of(read_graph(path, directed=True)) == {("b", "a"): 1}
    assert read_graph(path).notes["directions_ignored"]
    WRITERS[suffix](nx.Graph([("b", "a")]), path)
    assert "`directed` does not apply" in refusal(read_graph, path, directed=True)


def test_an_edge_attribute_is_a_weight_only_when_chosen(write, edges_of):
    path = write(
        "graph [ node [ id 5 ] node [ id 9 ] edge [ source 5 target 9 value 3 ] ]", "g.gml"
    )
    assert read_graph(path).notes == {"unused_columns": ["value"]}
    assert edges_of(read_graph(path, weight="value")) == {(5, 9): 3}


def test_pajek_survives_blank_lines_and_empty_sections(write, edges_of):
    path = write("*Vertices 3\r\n\r\n*Arcs\r\n2 1 4\r\n\r\n2 3\r\n*Edges\r\n", "g.net")
    assert edges_of(read_graph(path, directed=True)) == {(2, 1): 4, (2, 3): 1}


@pytest.mark.parametrize("name", ["g.mtx", "g.txt", "g.mtx.gz"])
def test_matrix_market_ids_count_from_one(write, edges_of, name):
    scipy.io.mmwrite(buffer := io.BytesIO(), MATRIX)
    path = write(gzip.compress(buffer.getvalue()) if "gz" in name else buffer.getvalue(), name)
    assert edges_of(read_graph(path)) == {(1, 2): 2.5, (2, 3): 1}
    assert read_graph(path).num_nodes == 4
    assert read_graph(path, weight=False).weights is None


def test_npz_holds_a_matrix_or_an_array_of_edges(tmp_path, edges_of):
    sp.save_npz(tmp_path / "a.npz", MATRIX.tocsr())
    np.savez(tmp_path / "b.npz", edges=[[0, 1], [1, 2]], weights=[2.5, 1])
    np.savez(tmp_path / "c.npz", edge_index=[[1, 2], [0, 1]], edge_weight=[2.5, 1])
    for name in "abc":
        assert edges_of(read_graph(tmp_path / f"{name}.npz")) == {(0, 1): 2.5, (1, 2): 1}


def test_parquet_edges_keep_their_ids(tmp_path, edges_of):
    rows = [("May", *ends, weight) for ends, weight in EDGES.items()]
    pd.DataFrame(rows, columns=["month", "Src", "Dst", "weight"]).to_parquet(tmp_path / "g.parquet")
    graph = read_graph(tmp_path / "g.parquet")
    assert (edges_of(graph), graph.notes) == (EDGES, {"unused_columns": ["month"]})


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("g.mtx", {"source": "a"}),
        ("g.mtx", {"weight": "w"}),
        ("g.mtx", {"encoding": "cp1252"}),
        ("g.gml", {"header": False}),
        ("g.parquet", {"header": True}),
        ("g.graphml", {"separator": ","}),
        ("g.csv", {"sheet": "May"}),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(write, refusal, name, settings):
    path = write(MTX_BANNER + "2 2 1\n1 2\n", name)
    assert f"`{next(iter(settings))}` does not apply" in refusal(read_graph, path, **settings)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"directed": "yes"}, "`directed` must be true or false"),
        ({"header": 0}, "`header` must be true or false"),
        ({"encoding": "rot13"}, "`encoding=rot13`"),
        ({"weight": "minutes"}, "`weight=minutes` matches none of the columns"),
        ({"source": 1, "target": 1}, "must be different columns"),
        ({"features": np.eye(2)}, "`features` must be a path"),
        ({"labels": "absent.csv"}, "absent.csv: there is no such file: check `labels`"),
    ],
)
def test_a_bad_setting_is_named(write, refusal, settings, expected):
    assert expected in refusal(read_graph, write("source,target\n1,2\n"), **settings)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("g.mtx", MTX_BANNER + "1000000000 1000000000 1\n1 2\n", "1,000,000,000"),
        ("g.mtx", MTX_BANNER + "3 3 900000000000\n1 2\n", "900,000,000,000 edges needs about"),
        ("g.net", "*Vertices 1000000000\n*Edges\n1 2\n", "1,000,000,000"),
        ("g.mtx", MTX_BANNER + "2 3 1\n1 2\n", "must be square"),
        ("g.mtx", MTX_BANNER + "3 3 2\n1 2\n", "cannot be read"),
        ("g.net", "*Vertices 2\n*Edges\n1 2\n*Vertices 2\n*Edges\n2 1\n", "several networks"),
        ("g.gml", "graph [ node [ id 1 ]", "not valid GML"),
        ("g.graphml", "<graphml><graph>", "not valid GraphML"),
        ("g.parquet", "source,target\n", "cannot be read"),
        ("g.npz", "source,target\n", "cannot be read"),
        ("g.xlsx", "PK", "cannot be read"),
        ("g.dot", "graph { a -- b }", "gv2gml"),
    ],
)
def test_damaged_or_oversized_files_are_refused(write, refusal, name, content, expected):
    assert expected in refusal(read_graph, write(content, name))


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"format": "csr", "shape": [2, 2], "indptr": [0, 1, 1], "indices": [9]}, "cannot be read"),
        ({"format": "coo", "shape": [10**9] * 2, "row": [0], "col": [1]}, "1,000,000,000"),
    ],
)
def test_a_sparse_matrix_is_checked_before_use(tmp_path, refusal, arrays, expected):
    np.savez(tmp_path / "g.npz", data=[1.0], **arrays)
    assert expected in refusal(read_graph, tmp_path / "g.npz")


def test_pickled_objects_in_arrays_are_never_loaded(write, tmp_path, refusal):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    objects = np.array([MakesFolder()] * 2)
    np.save(tmp_path / "x.npy", objects)
    np.savez(tmp_path / "x.npz", objects)
    for path in (tmp_path / "x.npy", tmp_path / "x.npz", write(pickle.dumps(objects), "p.npy")):
        refusal(read_graph, write("0 1\n"), features=path)
        refusal(read_graph, path)
    assert not (tmp_path / "ran").exists()


def test_graphml_cannot_pull_in_another_file(write, refusal):
    other = write("7", "other.txt")
    content = f"""<?xml version="1.0"?><!DOCTYPE graphml [<!ENTITY x SYSTEM "{other.as_uri()}">]>
    <graphml xmlns="http://graphml.graphdrawing.org/xmlns">
    <key id="w" for="edge" attr.name="weight" attr.type="double"/><graph edgedefault="undirected">
    <node id="a"/><node id="b"/><edge source="a" target="b"><data key="w">&x;</data></edge>
    </graph></graphml>"""
    assert read_graph(write(content.replace("&x;", "7"), "plain.graphml")).weights[0] == 7
    refusal(read_graph, write(content, "g.graphml"))


@pytest.mark.parametrize("size", [3, 30, 300, 3000])
def test_matrix_market_reads_as_scipy_writes_it(tmp_path, size):
    scipy.io.mmwrite(tmp_path / "g.mtx", nx.to_scipy_sparse_array(nx.cycle_graph(size)))
    assert read_graph(tmp_path / "g.mtx").num_edges == size
