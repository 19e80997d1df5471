"""Build a graph from an adjacency matrix: sparse, dense, or with labelled rows and columns."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph.columns import MADE_UP, snake
from stone.graph.edge_table import two_kinds
from stone.graph.graph import Graph, check_listed_once, require_room
from stone.graph.ids import number_nodes
from stone.graph.options import Options

TOTALS = ("all", "total", "totals", "sum", "grand total")


def from_matrix(matrix: Any, options: Options, labels: Any = None, first_id: int = 0) -> Graph:
    """Read a matrix whose values are weights. One that holds only 0 and 1 is unweighted.

    ``labels`` holds the rows' ids and the columns'. Without it they count from ``first_id``.
    """
    options.allow("a matrix, whose values are its weights", "bipartite")
    if matrix.ndim != 2 or not (labels or options.bipartite or len(set(matrix.shape)) == 1):
        raise StoneError(
            f"an adjacency matrix must be square, but this one has shape {matrix.shape}: "
            "set `bipartite=true` if its rows and columns are two kinds of node"
        )
    require_room(
        max(matrix.shape), matrix.size if sp.issparse(matrix) else int(np.count_nonzero(matrix))
    )
    entries = sp.coo_array(matrix)
    totals = [str(side[-1]).casefold() in TOTALS for side in labels or ()]
    if any(totals):  # the margins of a crosstab or a pivot table
        height, width = np.subtract(matrix.shape, totals)
        inner = labels[0][:height], labels[1][:width]
        graph = from_matrix(entries.tocsr()[:height, :width], options, inner)
        return graph.with_notes(totals_skipped=True)
    rows, columns, values = entries.row, entries.col, entries.data
    if options.weight is False or ((values == 0) | (values == 1)).all():
        rows, columns, values = rows[values != 0], columns[values != 0], None

    numbering = number_nodes(*(labels or (np.arange(size) + first_id for size in matrix.shape)))
    lists = numbering.positions
    for listed in lists:
        check_listed_once(numbering.ids, listed, at_most=True)
    one_kind = len(lists[0]) == len(lists[1]) == len(numbering.ids)
    if options.bipartite is None and not one_kind and numbering.ids.dtype.kind == "i":
        _refuse_shared_numbers(*lists)
    numbering = numbering._replace(positions=[lists[0][rows], lists[1][columns], *lists])
    if options.bipartite:
        return Graph.from_numbering(two_kinds(numbering), values, options.directed)
    graph = Graph.from_numbering(numbering, values, options.directed)
    return graph.with_notes(directions_ignored=one_kind and graph.merged_one_way_edges())


def matched_labels(rows: list[str], columns: list[str]) -> tuple[list[str], list[str]]:
    """Undo what a writer did to a square matrix's labels on one side only.

    R calls the columns V1, V2 …, or writes "7 Up" as X7.Up. pandas numbers the rows.
    """

    if len(rows) == len(columns) and set(rows) != set(columns):
        if list(map(mangled, rows)) == list(map(mangled, columns)):
            return rows, rows
        for kept, other in ((rows, columns), (columns, rows)):
            counted = all(MADE_UP.fullmatch(snake(label)) for label in other) and _counts(other)
            if counted and not (kept[0].isdecimal() and other[0].isdecimal()):
                return kept, kept
    return rows, columns


def mangled(label: str) -> str:
    """What is left of a label however a writer has changed its case, accents or punctuation."""
    return re.sub(r"\W", ".", unicodedata.normalize("NFC", label).casefold()).removeprefix("x")


def has_empty_diagonal(rows: Any) -> bool:
    """Whether a table ends in a square of three or more rows that could be an adjacency matrix."""
    size = min(len(rows), len(rows[-1]))
    square = size > 2 and abs(len(rows) - len(rows[-1])) < 2
    cells = {str(rows[-k][-k]) for k in range(1, size)} if square else {"x"}
    return cells <= {"0", "0.0", "", "False", "nan", "NA"} or (size > 3 and cells <= {"1", "1.0"})


def from_labelled_frame(frame: pd.DataFrame, options: Options) -> Graph:
    """Read a DataFrame whose index and columns are nodes. An empty cell is no edge."""
    values = frame.to_numpy(np.float64, na_value=0)
    graph = from_matrix(values, options, (frame.index, frame.columns))
    own_order = set(frame.index) >= set(frame.columns) and len(frame) == graph.num_nodes
    return graph.in_order(frame.index) if own_order and not options.bipartite else graph


def _counts(labels: list[str]) -> bool:
    numbers = [int(re.sub(r"\D", "", label)) for label in labels]
    return numbers[0] < 2 and numbers == list(range(numbers[0], numbers[0] + len(labels)))


def _refuse_shared_numbers(rows: np.ndarray, columns: np.ndarray) -> None:
    if shared := len(np.intersect1d(rows, columns)):
        raise StoneError(
            f"the matrix's rows and columns are not the same nodes, but {shared:,} ids occur in "
            "both: set `bipartite=true` to keep them apart, or `bipartite=false` to join them"
        )
