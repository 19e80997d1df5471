"""Read a user's own graph, with features and labels, from files in any supported format."""

from __future__ import annotations

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from stone.data.readers.arrays import read_array, read_arrow, read_parquet
from stone.data.readers.formats import FORMATS, format_of
from stone.data.readers.node_table import feature_column, index_by_id, label_column, read_node_table
from stone.data.readers.sources import opened, with_simple_separator
from stone.data.readers.text import COMPRESSIONS, DEFAULT_ENCODING, ENCODING_ADVICE
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.labels import label_source, with_labels
from stone.graph.node_data import with_features
from stone.graph.options import Column, Options
from stone.graph.release import release_memory
from stone.graph.union import side_by_side

FilePath = str | os.PathLike[str]

# What the libraries raise for a truncated or malformed file.
DAMAGE = (
    *(OSError, ValueError, EOFError, LookupError, TypeError, OverflowError, RuntimeError),
    *(SyntaxError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, pa.ArrowException),
)


def read_graph(
    edges: FilePath | Sequence[FilePath] | Mapping[str, FilePath] | None,
    *,
    features: FilePath | None = None,
    labels: FilePath | None = None,
    label: Column = None,
    directed: bool = False,
    weight: Column = None,
    source: Column = None,
    target: Column = None,
    bipartite: bool | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Graph:
    """Read a graph from files. What was dropped, merged or ignored is in its ``notes``.

    Parameters
    ----------
    edges : path, or a list or dict of paths
        A file in any supported format, or a folder of the parts of one table. Several files are
        separate graphs, put side by side: node ann of may.csv becomes ``may:ann``.
    features, labels : path
        A table with a column of node ids, or a .npy or .npz array for ids 0 … n−1.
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
    bipartite : bool
        Whether sources and targets are two kinds of node, so that user 1 is not item 1.
    format : str
        What the file is, such as "edges", "matrix" or "adjacency", where it does not show that.
    separator : str
        What separates the cells: the text itself, or "comma", "semicolon", "tab" or "space".
    header : bool
        Whether the first row is something other than data. By default this is worked out.
    sheet : str
        The sheet of a workbook that holds the edges.
    encoding : str
        The encoding of every text file.
    """
    if edges is None or (isinstance(edges, list | tuple | Mapping) and not edges):
        raise StoneError("there is no file of edges: set `edges=PATH`")
    given = {"features": features, "labels": label_source(features, labels, label)}
    node_files = {what: _existing(what, path) for what, path in given.items() if path is not None}
    options = Options(
        directed=directed,
        weight=weight,
        source=source,
        target=target,
        bipartite=bipartite,
        header=header,
        separator=separator,
    )
    _check_encoding(encoding)

    def read(path: Path) -> Graph:
        with _reading(path), opened(path, encoding, "edges", sheet) as file:
            name = format_of(file, format)
            options.allow(f"a file of format {name}", *FORMATS[name].settings)
            is_text = "encoding" in FORMATS[name].settings
            if encoding != DEFAULT_ENCODING and not is_text and not node_files:
                raise StoneError(f"`encoding` does not apply to a {name} file: leave it unset")
            file, mark = with_simple_separator(file, separator)
            graph = FORMATS[name].read(file, replace(options, separator=mark))
            graph = graph.with_notes(
                files_joined=len(file.parts), unused_sheets=[*file.other_sheets]
            )
            if graph.num_nodes == 0:
                raise StoneError("the graph has no nodes: check the export that wrote it")
        for what, node_file in node_files.items():
            with _reading(node_file):
                data = _read_node_data(node_file, what, graph, encoding)
                release_memory()
                is_labels = what == "labels"
                graph = with_labels(graph, data, label) if is_labels else with_features(graph, data)
        return graph

    if isinstance(edges, list | tuple | Mapping):
        whole = side_by_side({name: read(path) for name, path in _named(edges).items()}, False)
    else:
        whole = read(_existing("edges", edges))
    release_memory()
    return whole


def _read_node_data(path: Path, what: str, graph: Graph, encoding: str) -> Any:
    with opened(path, encoding, what) as file:
        kind = format_of(file)
        if kind == "table":
            convert = feature_column if what == "features" else label_column
            return read_node_table(file.path, file.encoding, graph.ids, convert)
        if kind in ("parquet", "arrow"):
            table = (read_parquet if kind == "parquet" else read_arrow)(file.path)
            has_index = bool((table.schema.pandas_metadata or {}).get("index_columns"))
            return index_by_id(table.to_pandas(), has_index, graph.ids)
        if kind == "numpy":
            return read_array(file.path, what)
    raise StoneError(f"{what} cannot come from a {kind} file: use a table, or a .npy or .npz array")


def _named(files: Any) -> dict[str, Path]:
    """Call each graph by its file's stem, or by as much of its path as tells it from the others."""
    if isinstance(files, Mapping):
        return {str(name): _existing("edges", path) for name, path in files.items()}
    paths = [_existing("edges", path) for path in files]
    plain = [p.with_suffix("") if p.suffix.lower() in COMPRESSIONS else p for p in paths]
    whole = [path.absolute() for path in paths]
    for names in (
        [path.stem for path in plain],
        [path.parent.name for path in whole],
        [os.path.relpath(path, os.path.commonpath(whole)) for path in whole],
    ):
        if len(set(names)) == len(paths):
            return dict(zip(names, paths, strict=True))
    raise StoneError("`edges` lists a file twice: give each graph once")


def _existing(setting: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise StoneError(
            f"`{setting}` must be a path, but its type is {type(value).__name__}: "
            "quote it on the command line, or pass data in memory to stone.as_graph"
        )
    path = Path(value).expanduser()
    with _reading(path):
        if not path.is_file() and not path.is_dir():
            problem = "this is not a regular file" if path.exists() else "there is no such file"
            raise StoneError(f"{problem}: check `{setting}`")
        if path.is_file() and path.stat().st_size == 0:
            raise StoneError("the file is empty: check the export that wrote it")
    return path


def _check_encoding(encoding: Any) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding or "")
    except (LookupError, TypeError):
        raise StoneError(
            f"`encoding={encoding}` is not a known text encoding: try utf-8 or cp1252"
        ) from None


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
            f"the file cannot be read ({str(error)[:200]}): check that it is complete and "
            "readable, and set `format` if its name misleads"
        )
    else:
        return
    joint = " " if problem.startswith("line ") else ": "
    raise StoneError(" ".join(f"{path}{joint}{problem}".splitlines()))
