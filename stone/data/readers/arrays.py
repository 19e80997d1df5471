"""Read Parquet, Matrix Market and numpy files, checking the sizes that they claim first."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.data.readers.text import open_bytes
from stone.errors import StoneError
from stone.graph.columns import Column, weight_column
from stone.graph.convert import from_matrix
from stone.graph.graph import Graph, require_room
from stone.runtime.limits import SMALLER_INPUT, require_memory


def read_parquet(path: Path) -> tuple[pd.DataFrame, bool]:
    """Return the table, and whether pandas saved it with an index."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        rows, columns = file.metadata.num_rows, file.metadata.num_columns
        require_memory(16 * rows * columns, f"a table of {rows:,} rows", SMALLER_INPUT)
        table = file.read()
    return table.to_pandas(), bool((table.schema.pandas_metadata or {}).get("index_columns"))


def read_matrix_market(path: Path, directed: bool, weight: Column) -> Graph:
    """Node ids count from 1, as they do in the file."""
    import scipy.io

    # Given a stream, scipy seeks in it from a destructor, where any failure aborts the process.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "graph.mtx"
        with open_bytes(path) as file, plain.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        rows, columns, entries, *_ = scipy.io.mminfo(plain)
        require_room(max(rows, columns), entries)
        return from_matrix(scipy.io.mmread(plain), directed, weight, first_id=1)


def read_npz_graph(path: Path, directed: bool, weight: Column) -> Graph:
    """Read a matrix from ``scipy.sparse.save_npz``, or an array of edges."""
    if path.suffix.lower() == ".npy":
        raise StoneError("edges cannot come from a .npy file: use numpy.savez(path, edges=array)")
    with _open_npz(path) as arrays:
        if _holds_sparse_matrix(arrays):
            return from_matrix(_load_sparse(path), directed, weight)
        name = _choose_array(arrays.files, ("edges", "edge_index"))
        edges = arrays[name].T if name == "edge_index" else arrays[name]
        if edges.ndim != 2 or edges.shape[1] != 2:
            raise StoneError(
                f"the array {name} has shape {arrays[name].shape}: save an array called edges "
                "with two columns, one called edge_index with two rows, or a scipy sparse matrix"
            )
        others = [other for other in arrays.files if other != name]
        chosen = weight_column(others, weight)
        weights = None if chosen is None else arrays[others.pop(chosen)]
    graph = Graph.from_edges(edges[:, 0], edges[:, 1], weights, directed=directed)
    return graph.with_notes(unused_columns=others)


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
