"""Read a text table with one row per edge: CSV and its kin, SNAP's and KONECT's among them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.data.readers.layout import Layout, counts_from_zero, detect_layout, heads_numbers
from stone.data.readers.numbers import is_number
from stone.data.readers.table import Table, read_table
from stone.data.readers.text import Row
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.columns import Column, EdgeColumns, edge_columns, names_edge_columns
from stone.graph.convert import check_direction
from stone.graph.csr import WEIGHT_RULE, first_invalid_weight

KONECT_COLUMNS = ("source", "target", "weight", "timestamp")
NETWORKX_WEIGHT = r"^\{.*'weight': (?:np\.\w+\()?(?P<weight>[^,})]+)"


@dataclass
class _HeaderJudge:
    """Tells a header from an edge. It reads an unclear row as an edge, to be confirmed later."""

    chosen: tuple[Column, ...]
    doubtful: Row | None = None

    def has_usual_names(self, cells: list[str]) -> bool:
        return names_edge_columns(cells, *self.chosen)

    def is_header(self, row: Row, below: list[Row]) -> bool:
        ends = row.cells[:2]
        below = [other for other in below if other.cells != row.cells]
        shapes = {_shape(cell) for other in below for cell in other.cells[:2]}
        resembles_ids = any(_shape(cell) in shapes for cell in ends)
        if self.has_usual_names(row.cells):
            if resembles_ids and all(ends) and not _is_beyond_doubt(row, below):
                raise _unclear_first_row(row)
            return True
        if not ends[0]:  # pandas leaves the column of its index unnamed
            names = row.cells[1:]
            return len(names) > 1 and (counts_from_zero(names) or not any(map(is_number, names)))
        over_numbers = [heads_numbers(row, below, i) for i in range(len(row.cells))]
        like_header = all(over_numbers[:2]) or any(over_numbers[2:])
        like_edge = any(map(is_number, row.cells))
        if not resembles_ids and like_header == like_edge:
            self.doubtful = row
        return like_header and not like_edge and not resembles_ids

    def confirm(self, ends: list[pa.ChunkedArray]) -> None:
        """A doubtful first row is an edge if one of its ids occurs again."""
        if self.doubtful:
            ids = pa.array([str(column[0]) for column in ends])
            rest = (column.slice(1).cast(pa.string()) for column in ends)
            if not any(pc.any(pc.is_in(column, ids)).as_py() for column in rest):
                raise _unclear_first_row(self.doubtful)


def read_edge_list(
    path: Path,
    directed: bool,
    weight: Column,
    source: Column,
    target: Column,
    header: bool | None,
    encoding: str,
) -> Graph:
    judge = _HeaderJudge((source, target, weight))
    layout = detect_layout(path, encoding, judge.has_usual_names, judge.is_header, header)
    check_direction(layout.konect != "sym", directed)
    columns = edge_columns(_column_names(layout), source, target, weight)
    ends, weights = _read_columns(path, encoding, layout, columns, judge)
    pa.default_memory_pool().release_unused()
    if layout.konect == "bip":  # each side numbers its nodes from 1
        ends = [
            pc.binary_join_element_wise(side, column.cast(pa.string()), ":")
            for side, column in zip(("left", "right"), ends, strict=True)
        ]
    graph = Graph.from_edges(ends[0], ends[1], weights, directed=directed)
    return graph.with_notes(
        text_ids_among_integers=_stray_text_ids(graph.ids),
        unused_columns=columns.unused,
        title_rows_skipped=layout.titles,
        directions_ignored=layout.konect == "asym" and not directed,
    )


def _column_names(layout: Layout) -> list[str]:
    if layout.names:
        return layout.names
    known = KONECT_COLUMNS if layout.konect or _has_networkx_weights(layout) else ()
    return [*known, *[""] * layout.width][: layout.width]


def _has_networkx_weights(layout: Layout) -> bool:
    return layout.width == 3 and any(re.match(NETWORKX_WEIGHT, r.cells[-1]) for r in layout.rows)


def _read_columns(
    path: Path, encoding: str, layout: Layout, columns: EdgeColumns, judge: _HeaderJudge
) -> tuple[list[pa.ChunkedArray], np.ndarray | None]:
    table = read_table(path, encoding, layout, [i for i in columns[:3] if isinstance(i, int)])
    ends = [table.ids(columns.source), table.ids(columns.target)]
    judge.confirm(ends)
    _refuse_commented_out_edge(table)
    _refuse_integers_as_floats(table, columns.source, columns.target)
    return ends, None if columns.weight is None else _read_weights(table, columns.weight)


def _read_weights(table: Table, column: int) -> np.ndarray:
    if _has_networkx_weights(table.layout):
        found = pc.extract_regex(table.columns[column].cast(pa.string()), NETWORKX_WEIGHT)
        table.columns[column] = pc.struct_field(found, "weight").fill_null("1")
    weights = table.numbers(column)
    if (row := first_invalid_weight(weights)) is not None:
        raise StoneError(f"{table.describe(row, column)}: {WEIGHT_RULE}")
    return weights.astype(np.float32)


def _refuse_commented_out_edge(table: Table) -> None:
    """Among integer ids, "#12" is more likely a row switched off than a node."""
    cells = table.columns.get(0)
    if cells is None or not pa.types.is_string(cells.type):
        return
    if table.layout.rows[0].cells[0].isdecimal():
        others = pc.invert(pc.ascii_is_decimal(cells))
        if _all_match(cells.filter(others), "^[#%][0-9]+$"):
            raise StoneError(
                f"{table.describe(pc.index(others, True).as_py(), 0)}, which could be an id or a "
                "comment: put a space after the mark to make it a comment, or rename the node"
            )


def _refuse_integers_as_floats(table: Table, *ends: int) -> None:
    """pandas writes 7.0 for 7 in a column that once had a gap, which would split every node."""
    texts = [column for column in ends if pa.types.is_string(table.columns[column].type)]
    if len(texts) == 1 and _all_match(table.columns[texts[0]], r"^[0-9]+\.0+$"):
        raise StoneError(
            f"{table.describe(0, texts[0])}, but the other endpoint has no decimal point, so the "
            "same node would get two ids: save both columns as integers"
        )


def _all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _stray_text_ids(ids: pd.Index) -> list[str]:
    """The few ids that are text among integers. They often come from a totals row or a gap."""
    if ids.dtype.kind == "i":
        return []
    stray = ids[~np.asarray(ids.str.isdecimal())]
    return list(stray) if len(stray) <= min(5, len(ids) // 4) else []


def _shape(cell: str) -> str:
    return re.sub("[0-9]+", "0", cell)


def _is_beyond_doubt(row: Row, below: list[Row]) -> bool:
    """Familiar names can be ids too ("node1,node2"), but not with these further signs."""
    return [cell.casefold() for cell in row.cells[:2]] == ["source", "target"] or any(
        heads_numbers(row, below, i) for i in range(len(row.cells))
    )


def _unclear_first_row(row: Row) -> StoneError:
    return StoneError(
        f"line {row.line} ({', '.join(cell[:40] for cell in row.cells[:4])}) could be a header "
        "or an edge: set dataset.header=true or dataset.header=false"
    )
