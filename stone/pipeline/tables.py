"""Write columns that stand side by side as Parquet, or as CSV that is safe in a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from stone.linalg.rows import blocks
from stone.runtime.parallel import map_ahead

Part: TypeAlias = pd.DataFrame | pd.Series  # the parts of a table share their index, written first

_CELLS_AT_ONCE = 2**22
# A spreadsheet runs a cell that starts like this, perhaps after spaces. A plain number is safe.
_FORMULA, _NUMBER = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])", r"^-\d+$"


def write_parquet(path: Path, *parts: Part) -> None:
    # Floats neither repeat nor compress, so trying would only cost time.
    options = {"use_dictionary": False, "compression": "none", "write_statistics": False}
    schema = _table(parts, slice(0, 1)).schema
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema, **options) as writer:
        for table in slices(*parts):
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
        file.writelines(map_ahead(text, slices(*parts, cells=_CELLS_AT_ONCE // 8)))


def slices(*parts: Part, cells: int = _CELLS_AT_ONCE) -> Iterator[pa.Table]:
    """The table a few rows at a time, so that it is never copied whole. NaN becomes null."""
    width = 1 + sum(part.shape[1] if part.ndim == 2 else 1 for part in parts)
    return (_table(parts, rows) for rows in blocks(len(parts[0]), max(1, cells // width)))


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
    cells = cells.cast(pa.string())
    runs = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER)
    )
    return pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
