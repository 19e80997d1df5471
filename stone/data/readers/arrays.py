"""Read Parquet, Arrow, Matrix Market and numpy files, checking the sizes that they claim first."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from stone.data.readers.sources import Source, parts_of
from stone.data.readers.text import COMPRESSIONS, suffix_of
from stone.errors import StoneError
from stone.graph.frames import from_array, from_frame
from stone.graph.graph import Graph, require_room
from stone.graph.matrices import from_matrix
from stone.graph.options import Options
from stone.graph.release import release_memory
from stone.runtime.limits import SMALLER_INPUT, require_memory

NOT_MATRIX_MARKET = "it has no banner, and no size line that fits: set `format=edges`"
# Network Repository leaves the banner out, or starts it with one %.
MATRIX_MARKET_TOP = re.compile(
    rb"(?:\s*%+MatrixMarket(.*)\n)?(?:\s*%.*\n)*\s*(.*)\n(?:\s*%.*\n)*(?=\s*(.*))", re.IGNORECASE
)


def read_parquet(path: Path) -> pa.Table:
    """Read a file, or a folder of parts, whose subfolders may be called column=value."""
    import pyarrow.dataset as ds

    _refuse_compressed(path)
    parts = parts_of(path) if path.is_dir() else [path]
    base = str(path) if path.is_dir() else None
    hive = ds.partitioning(flavor="hive") if base else None
    table = ds.dataset([*map(str, parts)], partitioning=hive, partition_base_dir=base)
    if len({frozenset(part.physical_schema.names) for part in table.get_fragments()}) > 1:
        raise StoneError("its files differ in their columns: give the one that holds the edges")
    rows = table.count_rows()
    require_memory(16 * rows * len(table.schema), f"a table of {rows:,} rows", SMALLER_INPUT)
    return table.to_table()


def read_arrow(path: Path) -> pa.Table:
    import pyarrow.feather

    require_memory(2 * path.stat().st_size, "this table", SMALLER_INPUT)
    return pyarrow.feather.read_table(path)


def read_parquet_edges(source: Source, options: Options) -> Graph:
    return _from_arrow(read_parquet(source.path), options)


def read_arrow_edges(source: Source, options: Options) -> Graph:
    return _from_arrow(read_arrow(source.path), options)


def read_matrix_market(source: Source, options: Options) -> Graph:
    """Node ids count from 1, as they do in the file."""
    import scipy.io

    texts = source.texts()
    top = MATRIX_MARKET_TOP.match(first := next(texts))
    if not top or not (top[1] or re.fullmatch(rb"\d+\s+\d+\s+\d+\s*", top[2])):
        raise StoneError(NOT_MATRIX_MARKET)
    field = b"pattern" if len(top[3].split()) < 3 else b"real"
    banner = top[1] or b" matrix coordinate %s general" % field
    head = b"%%%%MatrixMarket%s\n%s\n%s" % (banner, top[2], first[top.end() :])
    # Given a stream, scipy seeks in it from a destructor, where any failure aborts the process.
    plain = source.rewritten(chain([head], texts), "graph.mtx").path
    rows, columns, entries, *_ = scipy.io.mminfo(plain)
    if not top[1] and entries != plain.read_bytes().rstrip().count(b"\n") - 1:
        raise StoneError(NOT_MATRIX_MARKET)
    require_room(max(rows, columns), entries)
    graph = from_matrix(scipy.io.mmread(plain), options, first_id=1)
    if not top[1]:  # nothing says whether half of a symmetric matrix was left out
        graph.notes.pop("directions_ignored", None)
    return graph


def read_numpy_graph(source: Source, options: Options) -> Graph:
    """Read an array of edges or a matrix, which may be from ``scipy.sparse.save_npz``."""
    _refuse_compressed(source.path)
    if suffix_of(source.path) == ".npy":
        return from_array(np.asarray(read_array(source.path, "edges")), options)
    with _open_npz(source.path) as arrays:
        if _holds_sparse_matrix(arrays):
            return from_matrix(_load_sparse(source.path), options)
        name = _choose_array(arrays.files, ("edges", "edge_index"))
        edges, others = arrays[name], {key: arrays[key] for key in arrays.files if key != name}
    edges = edges.T if name == "edge_index" else edges
    if not others or edges.shape[1:] != (2,):
        return from_array(edges, options).with_notes(unused_columns=list(others))
    options.allow("an array of edges", "weight", "bipartite")
    columns = {key: array for key, array in others.items() if array.shape == edges.shape[:1]}
    frame = pd.DataFrame(columns | {"source": edges[:, 0], "target": edges[:, 1]})
    graph = from_frame(frame, replace(options, source="source", target="target"))
    unused = graph.notes.get("unused_columns", []) + [key for key in others if key not in columns]
    return graph.with_notes(unused_columns=unused)


def read_array(path: Path, what: str) -> Any:
    """Read the features or labels in a .npy or .npz file."""
    if path.suffix.lower() == ".npy":
        # Mapping checks the claimed shape against the file's size, and refuses pickled objects.
        array = np.lib.format.open_memmap(path, mode="r")
        require_memory(4 * array.size, f"an array of shape {array.shape}", SMALLER_INPUT)
        return array
    with _open_npz(path) as arrays:
        if _holds_sparse_matrix(arrays):
            return _load_sparse(path)
        return arrays[_choose_array(arrays.files, (what, f"node_{what}"))]


def _from_arrow(table: pa.Table, options: Options) -> Graph:
    frame = table.to_pandas(split_blocks=True, self_destruct=True)
    release_memory()
    return replace(from_frame(frame, options), order=None)


def _refuse_compressed(path: Path) -> None:
    if path.suffix.lower() in COMPRESSIONS:
        raise StoneError(f"{suffix_of(path)}{path.suffix} files are not supported: unpack it")


def _open_npz(path: Path) -> np.lib.npyio.NpzFile:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require_memory(2 * size, "unpacking this archive", SMALLER_INPUT)
    return np.load(path, allow_pickle=False)


def _holds_sparse_matrix(arrays: np.lib.npyio.NpzFile) -> bool:
    return {"format", "shape", "data"} <= set(arrays.files)


def _load_sparse(path: Path) -> Any:
    matrix = sp.load_npz(path)
    if hasattr(matrix, "check_format"):  # scipy's compiled code trusts the indices
        matrix.check_format(full_check=True)
    return matrix


def _choose_array(names: list[str], usual: Sequence[str]) -> str:
    found = [name for name in usual if name in names] or names
    if len(found) != 1:
        raise StoneError(
            f"it is unclear which array ({', '.join(names)}) to read: call it {usual[0]}"
        )
    return found[0]
