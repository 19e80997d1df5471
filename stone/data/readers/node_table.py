"""Read a table with one row per node, of features or of labels, into a DataFrame indexed by id."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.data.readers.layout import detect_layout, heads_numbers, sample_of
from stone.data.readers.numbers import (
    MISSING,
    is_number,
    parse_numbers,
    share_of_numbers,
    without_missing,
)
from stone.data.readers.table import Table, read_table
from stone.data.readers.text import Row
from stone.errors import StoneError
from stone.graph.columns import (
    ID_NAME,
    LABEL_NAME,
    UNNAMED,
    counts_from_zero,
    display_names,
    matching,
)
from stone.graph.ids import locate
from stone.graph.node_data import PLACES, without_columns
from stone.graph.spelling import compose_accents

MOST_BLOCKS = 100  # past so many columns, pandas is slow unless it copies them into one array
TRUTH_VALUES = {"true": 1.0, "false": 0.0}
UNIT = r"^([-+−]?)[$€£¥₹][\s\pZ]*|[\s\pZ]*[$€£¥₹%]$"
WHOLE_NUMBER = (
    r"^-?([0-9]{1,15}([.,]0+)?|[0-9](\.[0-9]+)?[eE]\+[0-9]+)$"  # as savetxt writes it too
)
# Among text labels these may be classes: North America, or no symptoms.
MISSING_TEXT = tuple(word for word in MISSING if word not in ("na", "none", "-"))


def read_node_table(
    path: Path, encoding: str, ids: pd.Index, convert: Callable[[Table, int], Any]
) -> pd.DataFrame:
    """Read a text table, passing each column besides the id through ``convert``."""
    layout = detect_layout(
        sample_of(path, encoding), _has_usual_names, lambda row, below: _is_header(row, below, ids)
    )
    table = read_table(path, encoding, layout, range(layout.width))
    names = layout.names or [""] * layout.width
    id_at = _id_column(names, table.columns.__getitem__, ids) if layout.names else 0
    kept = [i for i in range(layout.width) if i != id_at and not _is_saved_index(names, i)]
    columns = {}
    for position, i in enumerate(kept):
        columns[position] = convert(table, i)
        del table.columns[i]  # its text is larger than its numbers
    is_wide = len(kept) > MOST_BLOCKS
    frame = pd.DataFrame(columns, copy=is_wide)
    shown = display_names(names)
    has_names = layout.names and not counts_from_zero([names[i] for i in kept])
    frame.columns = pd.Index([shown[i] for i in kept]) if has_names else pd.RangeIndex(len(kept))
    frame.attrs = {PLACES: tuple(kept)}
    return frame.set_axis(pd.Index(table.ids(id_at).to_pandas(), name="node"))


def index_by_id(frame: pd.DataFrame, has_index: bool, ids: pd.Index) -> pd.DataFrame:
    """Index a Parquet table by its id column, which may be the index that pandas saved."""
    if has_index:
        frame = frame.reset_index(names=frame.index.name or "", allow_duplicates=True)
    names = list(map(str, frame.columns))
    id_at = _id_column(names, lambda i: frame.iloc[:, i], ids)
    rest = without_columns(frame, [id_at, 0] if _is_saved_index(names, 0) else [id_at])
    return rest.set_axis(pd.Index(frame.iloc[:, id_at], name="node"))


def feature_column(table: Table, column: int) -> Any:
    """Numbers, unless the column is plainly text. A word among numbers is an error."""
    cells = table.columns[column]
    if not pa.types.is_string(cells.type):
        return table.numbers(column)
    examples = without_missing(cells.slice(0, 200)).drop_null()
    if len(examples) < 100:
        examples = without_missing(cells).drop_null()[:1000]
    if share_of_numbers(examples) >= 0.5 or not len(examples):
        return table.numbers(column)
    if pc.all(pc.match_substring_regex(examples, UNIT)).as_py():
        bare = pc.replace_substring_regex(cells, UNIT, r"\1")
        if share_of_numbers(bare) == 1:
            return parse_numbers(
                bare, table.layout.separator, partial(table.describe, column=column)
            )
    truths = _truth_values(cells)
    return without_missing(cells, MISSING_TEXT).to_pandas() if truths is None else truths


def label_column(table: Table, column: int) -> Any:
    """Whole numbers if they all are, so that 1 and 1.0 are one class, and otherwise text."""
    cells = table.columns[column]
    if not pa.types.is_string(cells.type):
        return cells.to_numpy()
    if table.layout.width > 2 and (truths := _truth_values(cells)) is not None:
        return truths
    if pc.all(pc.match_substring_regex(without_missing(cells), WHOLE_NUMBER)).as_py():
        return table.numbers(column)
    return compose_accents(without_missing(cells, MISSING_TEXT)).to_pandas()


def _truth_values(cells: pa.ChunkedArray) -> np.ndarray | None:
    if not pa.types.is_string(cells.type) or len(cells[:1000].unique()) > 20:
        return None
    words = pc.utf8_lower(without_missing(cells.unique())).unique().drop_null()[:3].to_pylist()
    if not words or not TRUTH_VALUES.keys() >= set(words):
        return None
    return pc.utf8_lower(cells).to_pandas().map(TRUTH_VALUES).to_numpy(float)


def _has_usual_names(cells: list[str]) -> bool:
    return bool(matching(ID_NAME, cells[:1]) or matching(LABEL_NAME, cells[1:]))


def _is_header(row: Row, below: list[Row], ids: pd.Index) -> bool:
    """A first row is data if it starts with a node's id, or looks like the rows below."""
    first, *rest = row.cells[: row.filled_width]
    if not first:
        return True
    if is_number(first) or locate([first], ids)[0] >= 0:
        return False
    if _has_usual_names(row.cells) or heads_numbers(row, below, 0) or counts_from_zero(rest):
        return True
    seen_below = {cell for other in below for cell in other.cells[1:]}
    return not any(is_number(cell) or cell in seen_below for cell in rest)


def _is_saved_index(names: list[str], column: int) -> bool:
    return column == 0 and any(names) and bool(matching(UNNAMED, names[:1]))


def _id_column(names: list[str], cells: Callable[[int], Any], ids: pd.Index) -> int:
    """The column called node or id, or else the first, unless the values say otherwise."""

    def nodes_in(column: int) -> np.ndarray:
        try:
            return locate(cells(column), ids)
        except StoneError:  # fractions or gaps, so not ids
            return np.array([-1])

    def distinct_nodes(column: int) -> int:
        nodes = nodes_in(column)
        found = nodes[nodes >= 0]
        return len(found) if len(np.unique(found)) == len(found) else 0

    if called_id := matching(ID_NAME, names):
        return max(called_id, key=distinct_nodes)
    if _is_saved_index(names, 0) and len(names) > 2:
        in_index, in_next = distinct_nodes(0), distinct_nodes(1)
        if in_index == in_next > 0 and not np.array_equal(nodes_in(0), nodes_in(1)):
            raise StoneError(
                f"the node ids could be in the unnamed first column or in {names[1]}: "
                "call the right one node"
            )
        return int(in_next >= in_index and in_next > 0)
    if nodes_in(0).max(initial=-1) < 0:
        texts = (i for i in range(len(names)) if 2 * distinct_nodes(i) > len(cells(i)))
        return next(texts, 0)
    return 0
