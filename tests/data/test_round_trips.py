"""Every format, written by the library that owns it, reads back as the graph that was written."""

import json
import zipfile

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

from stone.data import read_graph
from stone.data.readers.formats import FORMATS


def frame(graph):
    return nx.to_pandas_edgelist(graph)


def as_igraph(graph):
    return igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")


def lines(path, *rows):
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")


def in_parts(graph, path, write):
    path.mkdir()
    (path / "_SUCCESS").touch()
    (path / ".part-0.crc").write_bytes(b"\xff\0")
    for part in range(2):
        write(frame(graph)[part::2], path / f"part-{part}{path.suffix}")


def zipped(graph, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("calls/edges.csv", frame(graph).to_csv(index=False))
        archive.writestr("calls/README.txt", "Calls in May")
        archive.writestr("__MACOSX/._edges.csv", "\0")


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


def gdf(graph, path):
    header = "edgedef>node1 VARCHAR,node2 VARCHAR,weight DOUBLE,directed BOOLEAN"
    edges = [[f"'{u}','{v}',{w},{graph.is_directed()}"] for u, v, w in graph.edges(data="weight")]
    lines(path, ["nodedef>name VARCHAR"], *([f"'{u}'"] for u in graph), [header], *edges)


def metis(graph, path):
    rows = ([x for v, data in graph[u].items() for x in (v, data["weight"])] for u in graph)
    lines(path, [len(graph), graph.number_of_edges(), "001"], *rows)


def dimacs(graph, path):
    kind = "a" if graph.is_directed() else "e"
    edges = ([kind, *edge] for edge in graph.edges(data="weight"))
    lines(path, ["p sp", len(graph), graph.number_of_edges()], *edges)


def ucinet(graph, path):
    lines(path, ["dl n =", len(graph), "format=edgelist1\ndata:"], *graph.edges(data="weight"))


# A file's name, its format, its writer, and what it lacks: names (its ids count "from 0" or
# "from 1"), "weights", "isolated" nodes, "directions", or a "sign" of its format.
WRITERS = {
    "pandas.csv": ("table", lambda g, p: frame(g).to_csv(p), "isolated"),
    "pandas.csv.xz": ("table", lambda g, p: frame(g).to_csv(p, index=False), "isolated"),
    "pandas.xlsx": ("table", lambda g, p: frame(g).to_excel(p), "isolated"),
    "grouped.xlsx": (
        "table",
        lambda g, p: frame(g).groupby(["source", "target"]).sum().to_excel(p),
        "isolated",
    ),
    "archive.zip": ("table", zipped, "isolated"),
    "parts.csv": ("table", lambda g, p: in_parts(g, p, pd.DataFrame.to_csv), "isolated"),
    "labelled.csv": ("table", lambda g, p: nx.to_pandas_adjacency(g).to_csv(p), ""),
    "labelled.xlsx": ("table", lambda g, p: nx.to_pandas_adjacency(g).to_excel(p), ""),
    "networkx.txt": ("edges", nx.write_edgelist, "isolated, from 0"),
    "numpy.txt": ("matrix", lambda g, p: np.savetxt(p, nx.to_numpy_array(g)), "from 0, sign"),
    "networkx.adjlist": ("adjacency", nx.write_adjlist, "weights, from 1"),
    "index.txt": (
        "edge_index",
        lambda g, p: np.savetxt(p, np.transpose(g.edges)),
        "weights, isolated, from 0, sign",
    ),
    "cytoscape.sif": (
        "sif",
        lambda g, p: lines(p, *(["\t".join([u, "pp", *g[u]] if g[u] else [u])] for u in g)),
        "weights",
    ),
    "graph.metis": ("metis", metis, "from 1, directions"),
    "roads.gr": ("dimacs", dimacs, "from 1"),
    "ucinet.dl": ("dl", ucinet, "from 1"),
    "pandas.parquet": ("parquet", lambda g, p: frame(g).to_parquet(p), "isolated"),
    "indexed.parquet": (
        "parquet",
        lambda g, p: frame(g).set_index("source").to_parquet(p),
        "isolated",
    ),
    "parts.parquet": ("parquet", lambda g, p: in_parts(g, p, pd.DataFrame.to_parquet), "isolated"),
    "pandas.feather": ("arrow", lambda g, p: frame(g).to_feather(p), "isolated"),
    "scipy.npz": ("numpy", lambda g, p: sp.save_npz(p, nx.to_scipy_sparse_array(g)), "from 0"),
    "dense.npy": ("numpy", lambda g, p: np.save(p, nx.to_numpy_array(g)), "from 0"),
    "scipy.mtx": ("mtx", lambda g, p: scipy.io.mmwrite(p, nx.to_scipy_sparse_array(g)), "from 1"),
    "dense.mtx": ("mtx", lambda g, p: scipy.io.mmwrite(p, nx.to_numpy_array(g)), "from 1"),
    "networkx.graphml": ("graphml", nx.write_graphml, ""),
    "igraph.graphml": ("graphml", lambda g, p: as_igraph(g).write_graphml(str(p)), ""),
    "networkx.gexf": ("gexf", nx.write_gexf, ""),
    "networkx.gml": ("gml", nx.write_gml, ""),
    "igraph.gml": ("gml", lambda g, p: as_igraph(g).write_gml(str(p)), "from 0"),
    "networkx.net": ("pajek", nx.write_pajek, ""),
    "igraph.net": ("pajek", lambda g, p: as_igraph(g).write_pajek(str(p)), "from 1"),
    "gephi.gdf": ("gdf", gdf, ""),
    "node_link.json": ("json", as_json(nx.node_link_data), ""),
    "adjacency.json": ("json", as_json(nx.adjacency_data), ""),
    "cytoscape.cyjs": ("json", as_json(nx.cytoscape_data), ""),
    "pandas.json": ("json", lambda g, p: frame(g).to_json(p), "isolated"),
    "pandas.jsonl": (
        "json",
        lambda g, p: frame(g).to_json(p, orient="records", lines=True),
        "isolated",
    ),
}


def random_graph(size, seed, lacks):
    rng = np.random.default_rng(seed)
    directed = bool(seed % 2) and "directions" not in lacks
    graph = nx.gnm_random_graph(size, size * 3 // 2, seed, directed)
    graph.add_node(size)
    for _, _, data in graph.edges(data=True):
        # Whole and fractional weights make NetworkX declare two keys in GraphML.
        data["weight"] = [2, 3, 0.5, 7.25][rng.integers(4)] if "weights" not in lacks else 1
    names = {u: f"{['Zoë', 'a & b', '00', 'NA ', 'x,y'][u % 5]}{u}" for u in graph}
    graph = nx.relabel_nodes(graph, names if "from" not in lacks else lambda u: u + ("1" in lacks))
    if "isolated" in lacks:
        graph.remove_nodes_from(list(nx.isolates(graph)))
    return graph


def test_every_format_has_a_writer():
    assert {kind for kind, _, _ in WRITERS.values()} == set(FORMATS)


@pytest.mark.parametrize(("size", "seed"), [(4, 0), (5, 1), (12, 2), (40, 3), (230, 4)])
@pytest.mark.parametrize("name", WRITERS)
def test_a_written_graph_reads_back(tmp_path, edges_of, name, size, seed):
    kind, write, lacks = WRITERS[name]
    graph = random_graph(size, seed, lacks)
    write(graph, tmp_path / name)
    chosen = kind if "sign" in lacks else None
    read = read_graph(tmp_path / name, directed=graph.is_directed(), format=chosen)
    assert set(read.ids) == set(graph)
    order = tuple if graph.is_directed() else sorted
    assert edges_of(read) == {tuple(order(e[:2])): e[2] for e in graph.edges(data="weight")}
