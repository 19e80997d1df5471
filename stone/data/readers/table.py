"""Parse a text table whose layout is known, block by block.

pyarrow parses the regular blocks. It cannot skip comments, forgive ragged ends or number lines, so
the csv module takes any block that needs those.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stone.data.readers.layout import Layout
from stone.data.readers.numbers import parse_numbers
from stone.data.readers.text import (
    MARKERS,
    WHITESPACE,
    Block,
    Row,
    contains,
    has_comment,
    read_blocks,
    split_rows,
)
from stone.errors import StoneError
from stone.graph.distinct import Distinct
from stone.runtime.limits import SMALLER_INPUT, require_memory
from stone.runtime.parallel import map_ahead

BLOCKS_PER_MEMORY_CHECK = 16
FOR_LISTS = "if a row lists all of a node's neighbours, set `format=adjacency`"


@dataclass(frozen=True)
class Table:
    """Columns of trimmed cells: integers where that loses nothing, and otherwise text."""

    path: Path
    encoding: str
    layout: Layout
    columns: dict[int, pa.ChunkedArray]
    rows_per_block: list[int]
    kept: np.ndarray | None = None  # each row's place in the file, if some were left out
    texts: pa.Array | None = None  # if there are any, the columns of ids hold positions in them

    def decoded(self, *ids: int) -> Table:
        """The table with the texts themselves in its columns of ids."""
        if self.texts is None:
            return self
        plain = {i: self.texts.take(self.columns[i]) for i in ids}
        return replace(self, columns=self.columns | plain, texts=None)

    def describe(self, row: int, column: int) -> str:
        """Say where a cell is and what it holds, to start an error's message."""
        row = row if self.kept is None else self.kept[row]
        ends = np.cumsum(self.rows_per_block)
        index = int(np.searchsorted(ends, row, side="right"))
        block = next(islice(_data_blocks(self.path, self.encoding, self.layout), index, None))
        line, cells = list(_checked_rows(block, self.layout))[row - ends[index]]
        name = self.layout.names[column] if self.layout.names else ""
        content = repr(cells[column][:60]) if cells[column] else "nothing"
        return f"line {line} has {content} in column {name or column + 1}"

    def numbers(self, column: int) -> np.ndarray:
        cells = self.columns[column]
        return parse_numbers(cells, self.layout.separator, lambda row: self.describe(row, column))

    def without_blanks(self, *columns: int) -> tuple[Table, int]:
        """Leave out the rows in which all these columns are empty, and count them."""
        if not all(_has_blank(self.columns[i]) for i in columns):
            return self, 0
        filled = np.any([pc.not_equal(self.columns[i], "") for i in columns], axis=0)
        kept = {i: cells.filter(pa.array(filled)) for i, cells in self.columns.items()}
        return replace(self, columns=kept, kept=np.flatnonzero(filled)), int((~filled).sum())

    def ids(self, column: int) -> pa.ChunkedArray:
        cells = self.columns[column]
        if _has_blank(cells):
            row = pc.index(cells, "").as_py()
            raise StoneError(f"{self.describe(row, column)}: fill in the id, or remove the row")
        return cells


def read_table(
    path: Path,
    encoding: str,
    layout: Layout,
    wanted: Sequence[int],
    numbers: Sequence[int] = (),
    ids: Sequence[int] = (),
) -> Table:
    """Read the wanted columns of every row. Those among ``numbers`` may come back as floats.

    Those among ``ids`` share one copy of each text, unless they hold only integers.
    """
    chunks: dict[int, list[Any]] = {column: [] for column in wanted}
    seen, rows, size = Distinct(pa.string()), [], 0
    parse = partial(_parse, layout=layout, types=_likely_types(layout, wanted, numbers))
    for block in map_ahead(parse, _data_blocks(path, encoding, layout)):
        rows.append(len(block[0]))
        for column, cells in zip(chunks, block, strict=True):
            cells = seen.add(cells) if column in ids and cells.type == pa.string() else cells
            chunks[column].append(cells)
            size += cells.nbytes  # a compressed file's size is known only as it is read
        if len(rows) % BLOCKS_PER_MEMORY_CHECK == 0:
            require_memory(size, "this table", SMALLER_INPUT)
    has_texts = any(isinstance(cells, np.ndarray) for i in ids for cells in chunks[i])
    for i in ids if has_texts else ():
        chunks[i] = [pa.array(seen.add(c) if isinstance(c, pa.Array) else c) for c in chunks[i]]
    joined = {column: _join(chunks.pop(column)) for column in list(chunks)}
    return Table(path, encoding, layout, joined, rows, texts=seen.values() if has_texts else None)


def _data_blocks(path: Path, encoding: str, layout: Layout) -> Iterator[Block]:
    scale = min(32, 1 + layout.width // 32)  # each column of each block costs a few calls
    return read_blocks(path, encoding, layout.rows[0].line, scale)


def _likely_types(
    layout: Layout, wanted: Sequence[int], numbers: Sequence[int]
) -> dict[int, pa.DataType]:
    def kind(cell: str, column: int) -> pa.DataType:
        if column in numbers:
            return pa.float64()
        return pa.string() if not cell.isdecimal() else pa.int32() if len(cell) < 9 else pa.int64()

    first = layout.rows[0].cells + [""] * layout.width
    return {column: kind(first[column], column) for column in wanted}


def _parse(block: Block, layout: Layout, types: dict[int, pa.DataType]) -> list[pa.Array]:
    wanted = list(types)
    if plain := _parse_plain(block.data, layout, types):
        return plain
    if regular := _parse_regular(block.data, layout):
        columns = [regular[i] for i in wanted]
    else:
        rows = list(_checked_rows(block, layout))
        columns = [pa.array([row.cells[i] for row in rows], pa.string()) for i in wanted]
    return [_compact(column) for column in columns]


def _checked_rows(block: Block, layout: Layout) -> Iterator[Row]:
    for row in split_rows(block.lines(), layout.separator):
        if row.fits(layout.width):
            if not _repeats_header(row, layout):
                yield row
        elif not row.cells[0].startswith(MARKERS):
            count = min(len(row.cells), max(row.filled_width, layout.width))
            fix = "complete" if count < layout.width else "quote any cell that holds the separator,"
            other = "give the header a name for each column" if layout.names else FOR_LISTS
            raise StoneError(
                f"line {row.line} has {count} column{'s' * (count != 1)}, expected {layout.width}: "
                f"{fix} or remove the row"
                + f"; or {other}"
                * (count > layout.width or not layout.names)
            )


def _repeats_header(row: Row, layout: Layout) -> bool:
    """Joined files repeat their header. Under pandas' 0,1 the same cells are an edge."""
    return row.cells[: layout.width] == layout.names and not row.cells[0].isdecimal()


def _parse_plain(
    data: bytes, layout: Layout, types: dict[int, pa.DataType]
) -> list[pa.Array] | None:
    """The fastest way, for a block of ASCII with no quote, comment, blank cell or padding."""
    separator, text = ord(layout.separator), np.frombuffer(data, np.uint8)
    others = (b' \t"' + b"{" * (layout.separator == WHITESPACE)).replace(bytes([separator]), b"")
    if not data.isascii() or any(byte in data for byte in others):
        return None
    has_integers = any(map(pa.types.is_integer, types.values()))
    if any(_has_odd_cell(part, separator, has_integers) for part in (text[:4096], text)):
        return None
    if data.count(separator, 0, data.find(b"\n")) + 1 != layout.width:
        return None
    columns = _split_at(data, layout.separator, types)
    if columns and layout.names and all(pa.types.is_string(kind) for kind in types.values()):
        return (
            None if pc.index(columns[0], layout.names[next(iter(types))]).as_py() >= 0 else columns
        )
    return columns


def _has_odd_cell(text: np.ndarray, separator: int, has_integers: bool) -> bool:
    is_end = (text == separator) | (text == ord("\n"))
    odd = is_end | (text < ord("0"))  # as the start of a cell: a sign, a comment's mark, or nothing
    if has_integers:  # pyarrow would read 007 and 0x7 as 7
        odd[:-1] |= (text[:-1] == ord("0")) & ~is_end[1:] & (text[1:] != ord("."))
    return bool(odd[0] or (odd[1:] & is_end[:-1]).any())


def _parse_regular(data: bytes, layout: Layout) -> list[pa.Array] | None:
    """The block's columns, or None if it holds anything that pyarrow might read differently."""
    separator = layout.separator
    if has_comment(data):
        return None
    cell = f'("[^"\n]*"|[^"\n{separator}]*)'
    if b'"' in data and not contains(data, f"^({cell}[\n{separator}])*$"):
        return None
    width = data.count(separator.encode(), 0, data.find(b"\n")) + 1  # at most
    columns = _split_at(data, separator, dict.fromkeys(range(width), pa.string()), every=True)
    if separator == WHITESPACE and (b"\t" in data or not _all_filled(columns)):
        columns = None if b'"' in data else _split_at_whitespace(data)
    if columns is None or len(columns) < layout.width:
        return None
    if not data.isascii() or any(s in data for s in (b" ", b"\t") if s != separator.encode()):
        columns = [pc.utf8_trim_whitespace(column) for column in columns]
    surplus = any(pc.max(pc.binary_length(cells)).as_py() for cells in columns[layout.width :])
    repeats_header = layout.names and pc.index(columns[0], layout.names[0]).as_py() >= 0
    return columns if _all_filled(columns[:1]) and not surplus and not repeats_header else None


def _all_filled(columns: list[pa.Array] | None) -> bool:
    return columns is not None and all(pc.min(pc.binary_length(c)).as_py() for c in columns)


def _has_blank(cells: pa.ChunkedArray) -> bool:
    chunks = cells.chunks if cells.type == pa.string() else []
    return any(pc.min(pc.binary_length(chunk)).as_py() == 0 for chunk in chunks)


def _split_at(
    data: bytes, separator: str, types: dict[int, pa.DataType], every: bool = False
) -> list[pa.Array] | None:
    """These columns, or ``every`` one, unless the rows are ragged or a cell is of another type."""
    named = {f"f{i}": kind for i, kind in types.items()}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, autogenerate_column_names=True
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=named,
                include_columns=[] if every else list(named),
                null_values=[],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_columns > len(types):  # the first line was blank
        return None
    return [column.chunk(0) for column in table.combine_chunks().columns]


def _split_at_whitespace(data: bytes) -> list[pa.Array] | None:
    lines = pc.split_pattern(pa.array([data[:-1]], pa.string()), "\n").values
    rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    shortest, longest = pc.min_max(pc.list_value_length(rows)).as_py().values()
    if shortest != longest or b"{" in data:
        return None
    return [pc.list_element(rows, i) for i in range(longest)]


def _compact(cells: pa.Array) -> pa.Array:
    """Turn a column into integers if writing them out again would give the same text."""
    if not all(pc.all(pc.ascii_is_decimal(c), min_count=0).as_py() for c in (cells[:9], cells)):
        return cells
    longest = pc.max(pc.binary_length(cells)).as_py() or 0
    if longest > 18 or pc.starts_with(cells, "0").true_count > pc.equal(cells, "0").true_count:
        return cells
    return cells.cast(pa.int32() if longest < 10 else pa.int64())


def _join(chunks: list[pa.Array]) -> pa.ChunkedArray:
    types = {chunk.type for chunk in chunks}
    widest = next(k for k in (pa.string(), pa.float64(), pa.int64(), pa.int32()) if k in types)
    return pa.chunked_array([chunk.cast(widest, safe=False) for chunk in chunks])
