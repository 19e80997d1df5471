"""Write columns that stand side by side as Parquet, or as CSV that is safe in a spreadsheet."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from stone.linalg.rows import blocks
from stone.runtime.parallel import map_ahead, thread_count
from stone.runtime.progress import tracked
from stone.runtime.spool import Spool

Part: TypeAlias = pd.DataFrame | pd.Series  # the parts of a table share their index, written first

_CELLS_AT_ONCE = 2**22
_TRANSPOSED_AT_ONCE = 256  # rows, which stay in the cache
# A spreadsheet runs a cell that starts like this, perhaps after spaces. A plain number is safe.
_FORMULA, _NUMBER = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])", r"^-\d+$"


def write_parquet(path: Path, *parts: Part) -> None:
    _write_parquet(path, slices(*parts, name=path.name))


def write_embeddings(path: Path, ids: pd.Index, embedded: np.ndarray | Spool) -> None:
    def table(rows: slice) -> pa.Table:
        values = embedded[rows]
        columns = np.empty(values.shape[::-1], np.float32)
        for few in blocks(len(values), _TRANSPOSED_AT_ONCE):
            columns[:, few] = values[few].T
        names = [str(ids.name), *(f"dim_{number}" for number in range(len(columns)))]
        return pa.table([pa.array(ids[rows]), *columns], names)

    parts = blocks(len(ids), _CELLS_AT_ONCE // embedded[0:1].size)
    _write_parquet(path, map_ahead(table, tracked(parts, path.name), min(2, thread_count())))


def _write_parquet(path: Path, tables: Iterator[pa.Table]) -> None:
    # Floats neither repeat nor compress, so trying would only cost time.
    options = {"use_dictionary": False, "compression": "none", "write_statistics": False}
    first = next(tables)
    with path.open("wb") as file, pq.ParquetWriter(file, first.schema, **options) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def write_csv(path: Path, *parts: Part) -> None:
    def text(table: pa.Table, header: bool = False) -> pa.Buffer:
        names = _inert(pa.array(table.column_names)).to_pylist()
        options, sink = pyarrow.csv.WriteOptions(include_header=header), pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table(list(map(_inert, table.columns)), names), sink, options)
        return sink.getvalue()

    with path.open("wb") as file:
        file.write("\ufeff".encode())  # without this mark, Excel garbles accents
        file.write(text(_table(parts, slice(0, 1)).slice(0, 0), header=True))
        file.writelines(map_ahead(text, slices(*parts, cells=_CELLS_AT_ONCE // 8, name=path.name)))


def slices(*parts: Part, cells: int = _CELLS_AT_ONCE, name: str = "writing") -> Iterator[pa.Table]:
    """The table a few rows at a time, so that it is never copied whole. NaN becomes null."""
    width = 1 + sum(part.shape[1] if part.ndim == 2 else 1 for part in parts)
    cuts = blocks(len(parts[0]), max(1, cells // width))
    return (_table(parts, rows) for rows in tracked(cuts, name))


def _table(parts: tuple[Part, ...], rows: slice) -> pa.Table:
    index = parts[0].index[rows]
    columns = [(name, index.get_level_values(name)) for name in index.names]
    for part in parts:
        columns += pd.DataFrame(part.iloc[rows]).items()
    arrays = [pa.array(values, from_pandas=True) for _, values in columns]
    return pa.table(arrays, [str(name) for name, _ in columns])


def _inert(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""
    if pa.types.is_primitive(cells.type) or pa.types.is_null(cells.type):
        return cells
    if isinstance(cells, pa.ChunkedArray):
        return pa.chunked_array(map(_inert, cells.chunks), pa.string())
    if pa.types.is_dictionary(cells.type) and len(cells.dictionary) < len(cells):
        return _inert(cells.dictionary).cast(pa.string()).take(cells.indices)
    cells = cells.cast(pa.string())
    runs = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
