"""Build a graph from a DataFrame or an array, which may hold edges or an adjacency matrix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stone.errors import StoneError
from stone.graph.columns import NOT_A_NODE, named_ends, snake
from stone.graph.edge_table import Edges, from_table
from stone.graph.graph import Graph
from stone.graph.matrices import from_labelled_frame, from_matrix, has_empty_diagonal
from stone.graph.options import TABLE_OPTIONS, Options
from stone.graph.plausible import HEAD_ROWS, Columns, distinct_texts

WIDEST_EDGE = 5  # cells in a bare row: two ends, a weight, a time and a type


def from_frame(frame: pd.DataFrame, options: Options) -> Graph:
    """Read a table with one row per edge, whose index may hold endpoints, or a labelled matrix."""
    options.allow("a table that is not plain text", *TABLE_OPTIONS)
    if (options.source, options.target) == (None, None) and _is_matrix(frame):
        return from_labelled_frame(frame, options)
    levels, frame = frame.index.nlevels, _with_index_as_columns(frame)
    names = list(map(str, frame.columns))
    keys = [name for name in names[-levels:] if not NOT_A_NODE.fullmatch(snake(name))]
    if (
        len(keys) == 2
        and (options.source, options.target) == (None, None)
        and not named_ends(names)
    ):
        options = replace(options, source=keys[0], target=keys[1])  # a result of groupby or stack

    def read(source: int, target: int, weight: int | None) -> Edges:
        empty = frame.iloc[:, source].isna() & frame.iloc[:, target].isna()
        rows = frame[~empty.to_numpy()] if empty.any() else frame
        weights = None if weight is None else rows.iloc[:, weight]
        return Edges(rows.iloc[:, source], rows.iloc[:, target], weights, int(empty.sum()))

    def distinct(columns: Sequence[int]) -> list[pd.Index]:
        return [distinct_texts(frame.iloc[:, i].dropna()) for i in columns]

    head = [list(map(str, cells.dropna())) for _, cells in frame.head(HEAD_ROWS).items()]
    return from_table(Columns(names, head, distinct), read, options)


def from_array(array: np.ndarray, options: Options, columns_are_edges: bool = False) -> Graph:
    """Read rows of edges (m × 2 or more), an ``edge_index`` (2 × m), or a square matrix."""
    rows, width = array.shape if array.ndim == 2 else (0, 0)
    if rows == width > 2 and (width > WIDEST_EDGE or has_empty_diagonal(array)):
        return from_matrix(array, options)
    if rows == 2 and (width != 2 or columns_are_edges):
        return from_frame(pd.DataFrame(array.T, copy=False), options)
    if 2 <= width <= WIDEST_EDGE:
        return from_frame(pd.DataFrame(array, copy=False), options)
    if options.bipartite and width:
        return from_matrix(array, options)
    raise StoneError(
        f"an array of shape {array.shape} is not a graph: give one row for each edge, two rows "
        "(edge_index), or an adjacency matrix that is square or read with `bipartite=true`"
    )


def from_rows(rows: Sequence[Any], options: Options) -> Graph:
    """Read a list of pairs, of triples, of records, or a pair of lists of sources and targets."""
    if not rows:
        raise StoneError("this list is empty, so it is not a graph: give at least one edge")
    if all(isinstance(row, dict) for row in rows):
        frame = pd.DataFrame(list(rows))
        is_flat = all(dtype != np.object_ for dtype in frame.dtypes)  # spares a slow pass
        return from_frame(frame if is_flat else pd.json_normalize(list(rows)), options)
    if not all(hasattr(row, "__len__") and not isinstance(row, str) for row in rows):
        raise StoneError("this list is not a graph: each item must be an edge, such as (1, 2)")
    if len(rows) == 2 and _are_columns(rows):
        return from_frame(pd.DataFrame(dict(enumerate(map(pd.Series, rows)))), options)
    if len(lengths := set(map(len, rows))) > 1 or lengths < {0, 1}:
        raise StoneError("the edges in this list differ in length, or are not pairs: correct them")
    frame = pd.DataFrame(list(map(tuple, rows)))
    if isinstance(rows[0], tuple):  # tuples are no matrix, even if they happen to make a square
        frame.index += 1
    if frame.shape[1] == 3 and all(isinstance(data, dict) for data in frame[2]):
        data = pd.DataFrame(list(frame.pop(2))).fillna(1)  # NetworkX's edges(data=True)
        frame = pd.concat([frame.set_axis(["source", "target"], axis=1), data], axis=1)
    return from_frame(frame, options)


def _are_columns(pair: Sequence[Any]) -> bool:
    """Two short tuples are two edges. Two arrays, or two longer lists, are the two ends."""
    if len(pair[0]) != len(pair[1]):
        raise StoneError(f"there are {len(pair[0])} sources but {len(pair[1])} targets")
    if isinstance(pair[0], tuple):
        return len(pair[0]) > WIDEST_EDGE
    return not isinstance(pair[0], list) or len(pair[0]) > 2


def _is_matrix(frame: pd.DataFrame) -> bool:
    if frame.index.nlevels > 1 or frame.columns.nlevels > 1 or frame.empty:
        return False
    if not all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return False
    if frame.index.name is not None and frame.columns.name is not None:  # a crosstab or a pivot
        return True
    if len(frame) != frame.shape[1] or set(map(str, frame.index)) != set(map(str, frame.columns)):
        return False
    labelled = not isinstance(frame.index, pd.RangeIndex) and frame.index.dtype.kind != "i"
    return labelled or len(frame) > WIDEST_EDGE or has_empty_diagonal(frame.to_numpy())


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Put the index after the columns, which so keep their numbers, unless it only counts rows."""
    index = frame.index
    if index.nlevels == 1 and index.name is None:
        counts_rows = index.dtype.kind == "i" and frame.shape[1] > 1
        if counts_rows or isinstance(index, pd.RangeIndex) or named_ends([*map(str, frame)]):
            return frame
    names = [str(name or f"level {i}") for i, name in enumerate(index.names)]
    levels = pd.DataFrame({name: index.get_level_values(i) for i, name in enumerate(names)})
    levels = levels.loc[:, ~levels.columns.isin(frame.columns)]
    return pd.concat([frame.reset_index(drop=True), levels], axis=1)
