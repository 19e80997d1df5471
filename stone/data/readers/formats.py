"""The table of formats: how each is recognised, which settings it takes, and what reads it."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from stone.data.readers import adjacency, arrays, graph_files, matrix, node_link, xml_graphs
from stone.data.readers.edge_list import read_edge_list, read_text_table
from stone.data.readers.sources import PARQUET, Source
from stone.data.readers.text import open_bytes, suffix_of
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.options import TABLE_OPTIONS, Options

TEXT_TABLE = (*TABLE_OPTIONS, "header", "separator", "encoding")
LINES = ("header", "separator", "encoding")
WEIGHTED_TEXT = ("weight", "encoding")


class Format(NamedTuple):
    read: Callable[[Source, Options], Graph]
    settings: tuple[str, ...]  # besides directed
    suffixes: str = ""
    opening: bytes = b""  # a pattern for the start of a file that has another suffix


FORMATS = {
    "table": Format(read_text_table, TEXT_TABLE),
    "edges": Format(read_edge_list, TEXT_TABLE),
    "matrix": Format(matrix.read_matrix, (*LINES, "bipartite")),
    "adjacency": Format(adjacency.read_lists, (*LINES, "bipartite"), ".adjlist .adj"),
    "edge_index": Format(adjacency.read_edge_index, (*TABLE_OPTIONS, *LINES)),
    "sif": Format(adjacency.read_sif, ("separator", "encoding"), ".sif"),
    "metis": Format(adjacency.read_metis, ("encoding",), ".metis"),
    "dimacs": Format(
        adjacency.read_dimacs, WEIGHTED_TEXT, "", rb"(c\b.*\n|\r?\n)*p +[a-z]+ +\d+ +\d+\s"
    ),
    "dl": Format(adjacency.read_ucinet, WEIGHTED_TEXT, ".dl", rb"(?i)dl[\s,]+n[rc]?\s*[= ]\s*\d"),
    "parquet": Format(arrays.read_parquet_edges, TABLE_OPTIONS, " ".join(PARQUET), rb"PAR1\x15"),
    "arrow": Format(arrays.read_arrow_edges, TABLE_OPTIONS, ".feather .arrow", rb"ARROW1\0"),
    "numpy": Format(arrays.read_numpy_graph, TABLE_OPTIONS, ".npz .npy"),
    "mtx": Format(arrays.read_matrix_market, ("bipartite",), ".mtx", rb"%+MatrixMarket"),
    "graphml": Format(
        xml_graphs.read_xml, ("weight",), ".graphml .xml .xgmml", rb"<(\?xml|graphml)\b"
    ),
    "gexf": Format(xml_graphs.read_xml, ("weight",), ".gexf", rb"<gexf\b"),
    "gml": Format(graph_files.read_gml, WEIGHTED_TEXT, ".gml", rb"(Creator .*\s+)?graph\s*\["),
    "pajek": Format(
        graph_files.read_pajek,
        WEIGHTED_TEXT,
        ".net .paj .pajek",
        rb"(?i)(%.*\s+)*\*(vertices|network)\s",
    ),
    "gdf": Format(graph_files.read_gdf, WEIGHTED_TEXT, ".gdf", rb"nodedef>"),
    "json": Format(
        node_link.read_json,
        (*TABLE_OPTIONS, "encoding"),
        ".json .jsonl .ndjson .cyjs",
        rb'\{\s*"[^"]*"\s*:|\[\s*[\[{]',
    ),
}
# Read as text tables, these would give another graph or a misleading message.
UNSUPPORTED = {
    ".dot .gv": "convert it with Graphviz's gv2gml",
    ".graphmlz": "rename it to .graphml.gz",
    ".tar .tgz .7z .rar": "unpack it",
    ".pkl .pickle .gpickle .pt .pth .bin": "load it yourself and pass it to stone.as_graph",
    ".mat .rds .rda .rdata .h5 .hdf5 .db .sqlite .orc .avro .cys .gephi .cx .cx2 .tgf .tlp .vna "
    ".lgl .leda .gw .g6 .s6 .ttl .owl .rdf .cypher": "export the edges as CSV, Parquet or GraphML",
}
DISGUISED = {
    ".dot": rb"(/[*/].*\s+)*(strict )?(di)?graph\b[^\n\[]*\{",
    ".tgf": rb"(\d+( +[^\d\s].*|\r)?\n)+#\s*\n",
}


def format_of(source: Source, chosen: str | None = None) -> str:
    """The name of a file's format: the chosen one, or else what its suffix or its start says."""
    if chosen is not None:
        name = str(chosen).lower().lstrip(".")
        name = "edges" if name in ("csv", "tsv", "edgelist") else _by_suffix(f".{name}") or name
        if name not in FORMATS:
            raise StoneError(f"`format={chosen}` is unknown: choose from {', '.join(FORMATS)}")
        return name
    if source.path.is_dir():
        return "parquet"
    suffix = suffix_of(source.path)
    with open_bytes(source.path) as file:
        start = file.read(2**16).removeprefix(b"\xef\xbb\xbf").lstrip()
    suffix = next((name for name, top in DISGUISED.items() if re.match(top, start)), suffix)
    for suffixes, fix in UNSUPPORTED.items():
        if suffix in suffixes.split():
            raise StoneError(f"{suffix} files are not supported: {fix}")
    opens = (name for name, kind in FORMATS.items() if re.match(kind.opening or b"$^x", start))
    return _by_suffix(suffix) or next(opens, "table")


def _by_suffix(suffix: str) -> str | None:
    return next((name for name, kind in FORMATS.items() if suffix in kind.suffixes.split()), None)
