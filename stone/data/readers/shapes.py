"""Notice when a text table is not a list of edges, or its first row is not an edge."""

from __future__ import annotations

import re
from itertools import dropwhile
from typing import Any

import numpy as np

from stone.data.readers.layout import MAX_TITLE_ROWS, SAMPLE_LINES, Layout, heads_numbers
from stone.data.readers.numbers import is_number, is_value
from stone.data.readers.text import Row
from stone.errors import StoneError
from stone.graph.columns import MADE_UP, counts_from_zero, named_ends, names_edge_columns, snake
from stone.graph.ids import Numbering
from stone.graph.matrices import has_empty_diagonal, mangled
from stone.graph.plausible import CHANCE

COUNTER = re.compile(r"[0-9]+|(?<=[ _a-z])[A-Z]$")
LOOKS = {
    "matrix": "a matrix",
    "adjacency": "an adjacency list, with each node's neighbours in its row",
    "edge_index": "an edge_index, with one row of sources and one of targets",
    "metis": "a METIS file",
    "sif": "a SIF file, with a relation after each source",
}


def is_labelled_matrix(rows: list[Row]) -> bool:
    """Whether the same labels run along the top and down the side, which leaves no doubt."""
    top, *body = [*dropwhile(lambda row: row.filled_width < 2, rows)] or rows
    side = [mangled(row.cells[0]) for row in body]
    is_short = body and len(top.cells) < len(body[0].cells)  # R leaves out the corner
    labels = [*map(mangled, top.cells[not is_short : top.filled_width])]
    whole = len(side) == len(labels) or len(rows) == SAMPLE_LINES
    has_corner = is_short or not is_number(top.cells[0])
    return bool(has_corner and whole and len(set(side)) > 1 and set(side) <= set(labels))


def refuse_other_formats(rows: list[Row]) -> None:
    """Raise, with the setting that reads them, if these first rows are not a list of edges."""
    if other := _other_format(rows):
        sides = len(rows), len(rows[-1].cells)
        oblong = abs(sides[0] - sides[1]) > 1 and min(sides) < SAMPLE_LINES
        two_kinds = other == "matrix" and oblong and all(map(is_value, rows[0].cells))
        raise StoneError(
            f"this looks like {LOOKS[other]}: set `format={other}`{' `bipartite=true`' * two_kinds}"
            " to read it so, or `format=edges` if each row is one edge"
        )


def _other_format(rows: list[Row]) -> str | None:
    body = [row.cells[: max(1, row.filled_width)] for row in rows[len(rows) // 4 :]]
    firsts, lengths = {row.cells[0] for row in rows}, set(map(len, body))
    keyed, width = len(firsts) >= len(rows) - 1 >= 4, len(rows[-1].cells)
    in_cell = [re.findall(r"[^\s,;|\[\]{}'\"]+", cells[1]) for cells in body if cells[1:]]
    lists = [items for items in in_cell if len(items) > 1 and firsts.intersection(items)]
    if keyed and max(lengths) == 2 and 4 * len(lists) >= len(body):
        return (
            None if any(cells[-1] in firsts for cells in body if " " in cells[-1]) else "adjacency"
        )
    # Names that run on to friend3 or user30 head lists or a matrix.
    headers = (row.cells for row in rows[:MAX_TITLE_ROWS] if names_edge_columns(row.cells))
    if any(named_ends(cells) or not re.search(r"([3-9]|\d\d)$", cells[-1]) for cells in headers):
        return None
    values = [cell for row in rows[1:] for cell in row.cells[1:]]
    even = len({len(row.cells) for row in rows[1:]}) == 1
    numbers = even and all(is_value(cell) for cell in values[:5000])
    if even and 2 <= len(rows) <= 4 and width > 3 * len(rows):
        return "edge_index"
    mostly_zero = 2 * sum(not cell.strip("0.e+") for cell in values) > len(values)
    binary = {*values, rows[-1].cells[0]} <= {"0", "1"} and len(rows) > 2
    if numbers and has_empty_diagonal([row.cells for row in rows]):
        return "matrix"
    if numbers and width > 2 and (binary or (width > 4 and mostly_zero and not _shares(body))):
        return "matrix"
    if len(lengths) > 2 and 2 <= len(rows[0].cells) <= 4 and _starts_with_sizes(rows):
        return "metis"
    if len(lengths) > 1 and max(lengths) > 3 and _has_relations(body, firsts):
        return "sif"
    ids = firsts.union(cells[1] for cells in body if cells[1:])
    later = [cell for cells in body for cell in cells[2:]]
    are_ids = sum(cell in ids for cell in later) >= 0.6 * len(later) and len(set(later)) > 3
    is_wide = width > (3 if numbers else 2) and all(len(set(c)) == len(c) for c in body)
    if keyed and (len(lengths) > 2 or (are_ids and (is_wide or len(lengths) > 1))):
        return "adjacency"
    if numbers and width > CHANCE and (keyed or abs(len(rows) - width) < 2 or width > len(rows)):
        return "adjacency" if is_wide and all(map(str.isdecimal, values)) else "matrix"
    return None


def is_header(row: Row, below: list[Row], usual: bool) -> bool | None:
    """Whether a first row holds names, given whether they are ``usual`` ones; None if unclear."""
    ends = row.cells[:2]
    below = [other for other in below if other.cells != row.cells]
    shapes = set(map(_shape, {cell for other in below for cell in other.cells[:2]}))
    like_ids = any(_shape(cell) in shapes for cell in ends)
    over_numbers = [heads_numbers(row, below, i) for i in range(len(row.cells))]
    if usual:
        certain = list(map(str.casefold, ends)) == ["source", "target"] or any(over_numbers)
        if like_ids and all(ends) and not certain:
            raise unclear_first_row(row)
        return True
    if not ends[0]:  # pandas leaves the column of its index unnamed
        names = row.cells[1:]
        return len(names) > 1 and (counts_from_zero(names) or not any(map(is_number, names)))
    if counts_from_zero(row.cells) and below:
        # The row is out of place above text, and its 2 above years or times.
        like_it = [r"\d+"] * 2 + [r"\d{1,3}"] * len(row.cells)
        columns = zip(like_it, *(other.cells for other in below), strict=False)
        return (
            any(not any(re.fullmatch(like, c) for c in cells) for like, *cells in columns) or None
        )
    if like_ids:
        return False
    paired = named_ends(row.cells, loosely=True) and len(ends[0]) > 1
    like_names = all(over_numbers[:2]) or (len(row.cells) > 2 and any(over_numbers)) or bool(paired)
    like_names |= all(MADE_UP.fullmatch(snake(cell)) and cell[0] > "9" for cell in row.cells)
    return None if like_names == any(map(is_number, row.cells)) else like_names


def check_first_row(layout: Layout, numbering: Numbering) -> dict[str, Any]:
    """Refuse a first row, read as an edge, that the other rows show may be something else."""
    row, *below = layout.rows
    ids, (source, target), *_ = numbering
    if all(map(str.isdecimal, row.cells)) and len(source) > 3:
        values = ids if ids.dtype.kind == "i" else range(len(ids))
        low, high = (int(values[f([f(source[1:]), f(target[1:])])]) for f in (np.min, np.max))
        if gives_sizes(row.cells, len(source) - 1, len(ids), high - (low > 0)):
            raise size_line(row)
    if is_header(row, below, usual=False) is not None:
        return {}
    again = [node in source[1:] or node in target[1:] for node in (source[0], target[0])]
    like_pandas = counts_from_zero(row.cells) and layout.separator != " " and len(source) > 10
    dense = like_pandas and 2 * len(source) > 3 * len(ids)  # so that a leaf would be unusual
    alone = not any(again) and (like_pandas or not counts_from_zero(row.cells))
    if alone or (dense and not again[0]) or (like_pandas and _is_out_of_place(numbering)):
        raise unclear_first_row(row)
    return {"first_row_read_as_edge": like_pandas and layout.separator.join(row.cells)}


def _is_out_of_place(numbering: Numbering) -> bool:
    """Whether the rows under 0,1 are in no order that would put that edge first."""
    ends = np.array([side[1:SAMPLE_LINES] for side in numbering.positions[:2]])
    in_order = (np.diff(ends) >= 0).all(axis=1).any()
    following = ends[:, :3]
    far = following.min() > 1 and following.max() > 2 * CHANCE
    return numbering.ids.dtype.kind == "i" and far and not in_order


def gives_sizes(cells: list[str], rows: int, nodes: int, largest: int) -> bool:
    """Whether a row's numbers are those of the edges below it and of their nodes."""
    numbers = [*map(int, cells[:3])]
    counts = (rows, rows / 2, rows * 2) if rows > 20 else (rows,)
    return (
        min(numbers[:2]) > 1
        and any(
            edges in counts
            and (nodes - 2 <= number <= nodes or number >= largest)
            and (rows > 2 * CHANCE or max(edges, number) > largest + 1)
            for i, number in enumerate(numbers[:2])  # a later cell is a weight or a time
            for edges in numbers[:i] + numbers[i + 1 :]
        )
    )


def size_line(row: Row) -> StoneError:
    return StoneError(
        f"line {row.line} ({' '.join(row.cells)}) looks like the numbers of nodes and edges: "
        "set `header=true` to skip it, or `header=false` if it is an edge"
    )


def unclear_first_row(row: Row) -> StoneError:
    return StoneError(
        f"line {row.line} ({', '.join(cell[:40] for cell in row.cells[:4])}) could be a header "
        "or an edge: set `header=true` or `header=false`"
    )


def _shares(body: list[list[str]]) -> bool:
    return len({cells[0] for cells in body} & {cells[1] for cells in body if cells[1:]}) > 3


def _starts_with_sizes(rows: list[Row]) -> bool:
    top = rows[0].cells
    if not all(cell.isdecimal() for row in rows for cell in row.cells) or int(top[1]) <= 1:
        return False
    return len(rows) == SAMPLE_LINES < int(top[0]) or 0 <= int(top[0]) - len(rows) + 1 < 3


def _has_relations(body: list[list[str]], firsts: set[str]) -> bool:
    relations = [cells[1] for cells in body if cells[1:]]
    few = 3 * len(set(relations)) <= len(relations)
    return few and not firsts.intersection(relations) and not is_number(relations[0])


def _shape(cell: str) -> str:
    return COUNTER.sub("0", cell)
