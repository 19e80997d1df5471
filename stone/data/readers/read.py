"""Read a user's own graph, with features and labels, from files in any supported format."""

from __future__ import annotations

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from stone.data.readers.arrays import read_array, read_matrix_market, read_npz_graph, read_parquet
from stone.data.readers.edge_list import read_edge_list
from stone.data.readers.graph_files import read_graph_file
from stone.data.readers.node_table import feature_column, index_by_id, label_column, read_node_table
from stone.data.readers.text import COMPRESSIONS, DEFAULT_ENCODING, ENCODING_ADVICE, open_bytes
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.columns import Column
from stone.graph.convert import from_frame, refuse_settings
from stone.graph.labels import label_source, with_labels
from stone.graph.node_data import with_features

FilePath = str | os.PathLike[str]

FORMATS = {
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".mtx": "Matrix Market",
    ".graphml": "GraphML",
    ".gml": "GML",
    ".net": "Pajek",
    ".paj": "Pajek",
    ".pajek": "Pajek",
    ".npz": "numpy",
    ".npy": "numpy",
}
# Read as text tables, these would give nonsense or a misleading message.
UNSUPPORTED = ".xlsx .xls .ods .json .jsonl .gexf .xml .dot .gv .pkl .pickle .pt .mat .zip .tar .xz"
FORMATS_WITH_ENCODING = ("text", "GML", "Pajek")
# What the libraries raise for a truncated or malformed file.
DAMAGE = (
    *(OSError, ValueError, EOFError, KeyError, TypeError, OverflowError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, pa.ArrowException),
)


def read_graph(
    edges: FilePath | None,
    *,
    features: FilePath | None = None,
    labels: FilePath | None = None,
    label: Column = None,
    directed: bool = False,
    weight: Column = None,
    source: Column = None,
    target: Column = None,
    header: bool | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Graph:
    """Read a graph from files. What was dropped, merged or ignored is in its ``notes``.

    Parameters
    ----------
    edges : path
        An edge list, or a Parquet, Matrix Market, GraphML, GML, Pajek or .npz file.
    features, labels : path
        A text or Parquet table with a column of node ids, or a .npy or .npz array for ids 0 … n−1.
    label : str or int
        The column of classes, by name or by number from 1. Without ``labels`` it is taken out of
        the features. By default it is the one called label or class.
    directed : bool
        Keep the direction of the edges.
    weight : str, int or False
        The column that holds weights. By default it is one called weight, or the format's own;
        ``False`` ignores them.
    source, target : str or int
        The endpoint columns, by name or by number from 1.
    header : bool
        Whether the edge list starts with column names. By default this is worked out.
    encoding : str
        The encoding of every text file.
    """
    if edges is None:
        raise StoneError("dataset=file needs a file of edges: add dataset.edges=PATH")
    labels = label_source(features, labels, label)
    given = {"edges": edges, "features": features, "labels": labels}
    paths = {key: _existing_file(key, path) for key, path in given.items() if path is not None}
    _check_types(directed, header, weight, source, target)
    _check_encoding(encoding, list(paths.values()))

    with _reading(paths["edges"]):
        graph = _read_edges(paths["edges"], directed, weight, source, target, header, encoding)
        if graph.num_nodes == 0:
            raise StoneError("the graph has no nodes: check the export that wrote it")
    for what, attach in (
        ("features", with_features),
        ("labels", partial(with_labels, label=label)),
    ):
        if what in paths:
            with _reading(paths[what]):
                graph = attach(graph, _read_node_data(paths[what], what, graph, encoding))
    return graph


def _read_edges(
    path: Path,
    directed: bool,
    weight: Column,
    source: Column,
    target: Column,
    header: bool | None,
    encoding: str,
) -> Graph:
    kind = _format_of(path)
    if kind == "text":
        return read_edge_list(path, directed, weight, source, target, header, encoding)
    refuse_settings(f"a {kind} file", header=header)
    if kind == "Parquet":
        return from_frame(read_parquet(path)[0], directed, weight, source, target)
    refuse_settings(f"a {kind} file", source=source, target=target)
    if kind == "Matrix Market":
        return read_matrix_market(path, directed, weight)
    if kind == "numpy":
        return read_npz_graph(path, directed, weight)
    return read_graph_file(path, kind, directed, weight, encoding)


def _read_node_data(path: Path, what: str, graph: Graph, encoding: str) -> Any:
    kind = _format_of(path)
    if kind == "text":
        convert = feature_column if what == "features" else label_column
        return read_node_table(path, encoding, graph.ids, convert)
    if kind == "Parquet":
        return index_by_id(*read_parquet(path), graph.ids)
    if kind == "numpy":
        return read_array(path, what)
    raise StoneError(f"{what} cannot come from a {kind} file: use a table, or a .npy or .npz array")


def _format_of(path: Path) -> str:
    compressed = path.suffix.lower() in COMPRESSIONS
    suffix = (path.with_suffix("") if compressed else path).suffix.lower()
    if suffix in UNSUPPORTED.split() or (
        compressed and FORMATS.get(suffix) in ("Parquet", "numpy")
    ):
        raise StoneError(
            f"{suffix}{path.suffix * compressed} files are not supported: "
            "unpack it, or save it as CSV, Parquet or GraphML"
        )
    if suffix in FORMATS:
        return FORMATS[suffix]
    with open_bytes(path) as file:  # its size line would pass for an edge
        return "Matrix Market" if file.read(14) == b"%%MatrixMarket" else "text"


def _existing_file(setting: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise StoneError(
            f"dataset.{setting} must be a path, but its type is {type(value).__name__}: "
            "quote it on the command line, or pass data in memory to stone.as_graph"
        )
    path = Path(value).expanduser()
    with _reading(path):
        if not path.is_file():
            problem = "this is not a regular file" if path.exists() else "there is no such file"
            raise StoneError(f"{problem}: check dataset.{setting}")
        if path.stat().st_size == 0:
            raise StoneError("the file is empty: check the export that wrote it")
    return path


def _check_types(directed: Any, header: Any, weight: Any, source: Any, target: Any) -> None:
    for name, value in (("directed", directed), ("header", False if header is None else header)):
        if not isinstance(value, bool):
            raise StoneError(f"dataset.{name} must be true or false, not {value!r}")
    for name, value in (("weight", weight), ("source", source), ("target", target)):
        if not isinstance(value, str | int | None):
            raise StoneError(f"dataset.{name} must be a column's name or number, not {value!r}")


def _check_encoding(encoding: Any, paths: list[Path]) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "")
    except (LookupError, TypeError):
        raise StoneError(
            f"dataset.encoding={encoding} is not a known text encoding: try utf-8 or cp1252"
        ) from None
    for path in paths:
        with _reading(path):
            if _format_of(path) in FORMATS_WITH_ENCODING or encoding == DEFAULT_ENCODING:
                return
    refuse_settings("these files, none of which is plain text", encoding=encoding)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Make any failure to read a file one line that starts with its name."""
    try:
        yield
    except StoneError as error:
        problem = str(error)
    except UnicodeError as error:
        problem = f"the text cannot be decoded ({error}): {ENCODING_ADVICE}"
    except MemoryError:
        problem = "the file does not fit in memory, or misstates its size: use a part of it"
    except DAMAGE as error:
        problem = (
            f"the file cannot be read ({str(error)[:200]}): "
            "check that it is complete, readable and of the format that its name says"
        )
    else:
        return
    joint = " " if problem.startswith("line ") else ": "
    raise StoneError(" ".join(f"{path}{joint}{problem}".splitlines()))
