"""Time every reader, and every conversion from memory, beside the obvious way without graphstone.

A peer builds its own library's graph, or only parses the table where it is pandas.
"""

from __future__ import annotations

import json
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

from bench.graphs import power_law
from bench.tables import markdown
from stone import Graph, as_graph, read_graph
from stone.pipeline.export import write_graph

Work = Callable[[], object]

EDGES = (20_000, 200_000)
LONG_ENOUGH = 0.3  # seconds of repeats, of which the fastest counts
FEATURES = 50


class Case(NamedTuple):
    title: str
    ours: Work
    peers: dict[str, Work]


def fastest(work: Work) -> float:
    times: list[float] = []
    while sum(times) < LONG_ENOUGH and len(times) < 5:
        times.append(timeit.timeit(work, number=1))  # with no garbage collection, which is erratic
    return min(times)


def compared(heading: str, sizes: dict[str, Iterator[Case]]) -> str:
    """A row a case: at each size our seconds, and how many times as long the best peer takes.

    The best peer is chosen at the first size.
    """
    rows: dict[str, list[str]] = {}
    for cases in sizes.values():
        for title, ours, peers in cases:
            chosen = rows[title][1:2] if title in rows else peers
            times = {name: fastest(peers[name]) for name in chosen if name}
            best, own = min(times, key=times.__getitem__, default=""), fastest(ours)
            ratio = f"{times[best] / own:.1f}×" if best else ""
            rows.setdefault(title, [title, best]).extend([f"{own:.3f}", ratio])
    columns = [title for size in sizes for title in (f"{size}, s", "speed against the peer")]
    return markdown([heading, "fastest peer", *columns], rows.values())


def table(quick: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        sizes = {f"{m:,} edges": cases(Path(folder), m) for m in ((600,) if quick else EDGES)}
        return compared("input", sizes)


def cases(folder: Path, count: int) -> Iterator[Case]:
    graph = Graph.from_edges(*power_law(count // 5, count, seed=0).T)
    edges = np.random.default_rng(0).permutation(np.column_stack(graph.edges()))
    frame = pd.DataFrame(edges, columns=["source", "target"])
    graph, ig = Graph.from_edges(*edges.T), igraph.Graph(edges=edges)
    yield from _tables(folder, frame)
    yield from _matrices(folder, graph.adjacency())
    yield from _lists(folder, graph)
    yield from _graph_files(folder, graph, ig, frame)
    yield from _node_tables(folder, graph.num_nodes)

    network, matrix = nx.from_pandas_edgelist(frame), graph.adjacency()
    in_memory: dict[str, tuple[Any, Work]] = {
        "pandas": (frame, partial(igraph.Graph.DataFrame, frame, directed=False)),
        "scipy": (matrix, lambda: igraph.Graph(np.column_stack(sp.triu(matrix).coords))),
        "igraph": (ig, ig.get_adjacency_sparse),
        "NetworkX": (network, partial(igraph.Graph.from_networkx, network)),
    }
    for title, (given, peer) in in_memory.items():
        yield Case(f"{title}, in memory", partial(as_graph, given), {"igraph": peer})


def _file(title: str, path: Path, **peers: Callable[[str], Any]) -> Case:
    reads: dict[str, Work] = {name: partial(read, str(path)) for name, read in peers.items()}
    return Case(title, partial(read_graph, path), reads)


def _tables(folder: Path, frame: pd.DataFrame) -> Iterator[Case]:
    def then_igraph(read: Callable[[str], pd.DataFrame]) -> Callable[[str], Any]:
        return lambda path: igraph.Graph(edges=read(path).to_numpy())

    frame.to_csv(path := folder / "edges.txt", sep=" ", index=False, header=False)
    yield _file("edge list", path, igraph=igraph.Graph.Read_Edgelist, NetworkX=nx.read_edgelist)
    ("user" + frame.astype(str)).to_csv(path, sep=" ", index=False, header=False)
    yield _file("edge list, text ids", path, igraph=igraph.Graph.Read_Ncol)
    for title, suffix, write, read in (
        ("CSV", "csv", partial(frame.to_csv, index=False), pd.read_csv),
        ("Parquet", "parquet", frame.to_parquet, pd.read_parquet),
        ("Arrow", "arrow", frame.to_feather, pd.read_feather),
        ("JSON Lines", "jsonl", partial(frame.to_json, orient="records", lines=True), _json_lines),
    ):
        write(path := folder / f"edges.{suffix}")
        yield _file(title, path, **{"pandas and igraph": then_igraph(read)})
    frame.head(len(frame) // 10).to_excel(path := folder / "edges.xlsx", index=False)
    read_excel = then_igraph(partial(pd.read_excel, engine="calamine"))
    yield _file("Excel, a tenth of the edges", path, **{"pandas and igraph": read_excel})
    np.save(path := folder / "edges.npy", frame.to_numpy())
    yield _file("numpy", path, **{"numpy and igraph": lambda p: igraph.Graph(edges=np.load(p))})
    np.savetxt(path := folder / "edge_index.txt", frame.to_numpy().T, "%d")
    load = {"numpy and igraph": lambda: igraph.Graph(edges=np.loadtxt(path, int).T)}
    yield Case("edge_index", partial(read_graph, path, format="edge_index"), dict(load))


def _json_lines(path: str) -> pd.DataFrame:
    return pd.read_json(path, lines=True)


def _matrices(folder: Path, matrix: sp.csr_array) -> Iterator[Case]:
    scipy.io.mmwrite(path := folder / "graph.mtx", matrix, field="pattern", symmetry="symmetric")
    yield _file("Matrix Market", path, scipy=lambda p: scipy.io.mmread(p).tocsr())
    side = round((5 * matrix.nnz) ** 0.5)
    names = [f"n{i}" for i in range(side)]
    cells = np.triu(np.random.default_rng(0).random((side, side)) < 0.2, 1).astype(int)
    pd.DataFrame(cells + cells.T, names, names).to_csv(path := folder / "matrix.csv")
    yield _file("labelled matrix", path, pandas=lambda p: sp.csr_array(pd.read_csv(p, index_col=0)))


def _lists(folder: Path, graph: Graph) -> Iterator[Case]:
    lists = [" ".join(map(str, row)) for row in np.split(graph.indices + 1, graph.indptr[1:-1])]
    sizes, (sources, targets) = f"{graph.num_nodes} {graph.num_edges}", graph.edges()
    pairs = [f"{a + 1} {b + 1}" for a, b in zip(sources.tolist(), targets.tolist(), strict=True)]
    texts = {
        "graph.adjlist": [f"{i} {row}" for i, row in enumerate(lists, 1)],
        "graph.metis": [sizes, *lists],
        "graph.sif": [pair.replace(" ", " pp ") for pair in pairs],
        "graph.col": [f"p edge {sizes}", *(f"e {pair}" for pair in pairs)],
        "graph.dl": [f"DL n={graph.num_nodes}", "format=edgelist1", "data:", *pairs],
        "graph.gdf": [
            "nodedef>name VARCHAR",
            *map(str, range(1, graph.num_nodes + 1)),
            "edgedef>node1 VARCHAR,node2 VARCHAR",
            *(pair.replace(" ", ",") for pair in pairs),
        ],
    }
    for name, lines in texts.items():
        (folder / name).write_text("\n".join([*lines, ""]))
    yield _file("adjacency lists", folder / "graph.adjlist", NetworkX=nx.read_adjlist)
    yield _file("UCINET DL", folder / "graph.dl", igraph=igraph.Graph.Read_DL)
    for title, suffix in ("METIS", "metis"), ("SIF", "sif"), ("DIMACS", "col"), ("GDF", "gdf"):
        yield _file(title, folder / f"graph.{suffix}")


def _graph_files(folder: Path, graph: Graph, ig: Any, frame: pd.DataFrame) -> Iterator[Case]:
    ig.write_graphml(str(path := folder / "graph.graphml"))
    yield _file("GraphML", path, igraph=igraph.Graph.Read_GraphML, NetworkX=nx.read_graphml)
    write_graph(path := folder / "graph.gexf", graph, pd.Series(graph.degrees, graph.ids, name="d"))
    yield _file("GEXF", path, NetworkX=nx.read_gexf)
    ig.write_gml(str(path := folder / "graph.gml"))
    yield _file("GML", path, igraph=igraph.Graph.Read_GML)
    ig.write_pajek(str(path := folder / "graph.net"))
    yield _file("Pajek", path, igraph=igraph.Graph.Read_Pajek)
    data = {"nodes": [{"id": i} for i in range(graph.num_nodes)], "edges": frame.to_dict("records")}
    (path := folder / "graph.json").write_text(json.dumps(data))

    def node_link(name: str) -> Any:
        return nx.node_link_graph(json.loads(Path(name).read_text()), multigraph=False)

    yield _file("node-link JSON", path, NetworkX=node_link)


def _node_tables(folder: Path, nodes: int) -> Iterator[Case]:
    """Each is read with the CSV file of edges, and put in the order of the nodes."""
    rng, edges = np.random.default_rng(0), folder / "edges.csv"
    ids = pd.Index(rng.permutation(nodes), name="node")
    features = pd.DataFrame(rng.normal(size=(nodes, FEATURES)).round(4), ids).add_prefix("x")
    labels = pd.DataFrame({"label": rng.choice(["red", "green", "blue"], nodes)}, ids)

    def with_pandas(path: Path) -> Any:
        graph = igraph.Graph(edges=pd.read_csv(edges).to_numpy())
        return graph, pd.read_csv(path, index_col=0).sort_index()

    for what, frame in ("features", features), ("labels", labels):
        frame.to_csv(path := folder / f"{what}.csv")
        settings: dict[str, Any] = {what: path}
        ours = partial(read_graph, edges, **settings)
        yield Case(f"CSV with {what}", ours, {"pandas and igraph": partial(with_pandas, path)})
