"""Read an adjacency matrix that is written out as text."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from stone.data.readers.cells import Cells, read_cells
from stone.data.readers.layout import sample_of
from stone.data.readers.numbers import MISSING, TRUTH, is_value, parse_numbers
from stone.data.readers.sources import Source
from stone.data.readers.text import Row, split_rows
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.matrices import from_matrix, matched_labels
from stone.graph.options import Options


def read_matrix(source: Source, options: Options) -> Graph:
    sample = sample_of(source.path, source.encoding, options.separator)
    lines = chain.from_iterable(block.lines() for block in source.blocks(sample.rows[0].line))
    wide = (row for row in split_rows(lines, sample.separator) if row.filled_width > 1)
    first_row = next(wide, Row(1, []))  # those above it are titles
    blocks = source.blocks(first_row.line) if first_row.cells else []
    return matrix_graph(first_row, read_cells(blocks, sample.separator, without_zeros), options)


def without_zeros(cells: Cells) -> Cells:
    """Each row's first cell stays, since it may be a label."""
    cells = cells.where(np.asarray(pc.not_equal(cells.texts, "0")) | (cells.places == 0))
    is_zero = np.array(pc.starts_with(cells.texts, "0"))
    is_zero[is_zero] = pc.equal(pc.ascii_trim(cells.texts.filter(is_zero), "0.e+"), "")
    return cells.where(~is_zero | (cells.places == 0))


def matrix_graph(
    first_row: Row, cells: Cells, options: Options, names: Any = None, first: int = 0
) -> Graph:
    """Read a matrix, with or without labels on its rows and columns. An empty cell is no edge.

    ``cells`` holds every row without its zeros, and ``first_row`` the first one with them.
    """
    height, lengths, header = len(cells.lines) - 1, cells.lengths, first_row.cells
    if height < 1:
        raise StoneError("a matrix needs at least two rows: check `format`")
    spare = len(header) - max(first_row.filled_width, height + 1)  # separators that end each line
    if spare > 0 and (np.maximum(cells.widths, 1) <= lengths - spare)[1:].all():
        lengths, header = lengths - spare, header[:-spare]
    width = int(lengths[1])
    for row in 1 + np.flatnonzero(lengths[1:] != width):
        raise StoneError(
            f"line {cells.lines[row]} has {lengths[row]} cells, expected {width}: "
            "complete the matrix"
        )
    side = cells.column(0).fill_null("").to_pylist()[1:]
    has_corner = not header[0] and len(set(header)) == width
    has_side = has_corner or len(header) == width - 1 or not all(map(is_value, side))
    has_header = options.header
    if has_header is None:
        counts = height == width and header == [str(i) for i in range(width)]
        is_short = len(header) < width
        has_header = counts or has_corner or is_short or not all(map(is_value, header[1:]))
    has_side = has_side or (has_header and set(side) == set(header[1:]) and height == width - 1)
    side = side if has_header else [header[0], *side]

    cells = cells.where((cells.rows >= has_header) & (cells.places >= has_side))
    places = cells.rows - has_header, cells.places - has_side
    matrix = sp.coo_array((_values(cells), places), (len(side), width - has_side))
    matrix.eliminate_zeros()
    if has_header or has_side:
        names = header[-matrix.shape[1] :] if has_header else side
        names = matched_labels(side, names) if has_side else (names, names)
    if names and tuple(map(len, names)) != matrix.shape:
        names = None  # labels on one side of a matrix that is not square
    return from_matrix(matrix, replace(options, header=None, separator=None), names, first)


def _values(cells: Cells) -> np.ndarray:
    texts, meanings = cells.texts, dict.fromkeys(MISSING, "0") | TRUTH
    word = pc.index_in(pc.ascii_lower(texts), pa.array(meanings))
    if word.null_count < len(word):
        texts = pc.coalesce(pa.array(meanings.values()).take(word), texts)

    def describe(k: int) -> str:
        line, column = cells.lines[cells.rows[k]], cells.places[k] + 1
        return f"line {line} has {texts[k].as_py()!r} in column {column}"

    return parse_numbers(texts, ";", describe)
