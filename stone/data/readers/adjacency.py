"""Read text that does not have one row per edge: matrices, and lists of each node's neighbours."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, dropwhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from stone.data.readers.layout import sample_of
from stone.data.readers.numbers import is_missing, is_number, parse_numbers
from stone.data.readers.shapes import unclear_first_row
from stone.data.readers.sources import Source
from stone.data.readers.text import WHITESPACE, Row, read_blocks, split_rows, whole_text
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.columns import named_ends, names_edge_columns
from stone.graph.edge_table import two_kinds
from stone.graph.frames import from_frame
from stone.graph.graph import require_room
from stone.graph.ids import number_nodes
from stone.graph.matrices import from_matrix, matched_labels
from stone.graph.options import Options

TRUTH = {"true": "1", "false": "0"}
KEYED_LINE = re.compile(r"""\s*["']?(.*?)["']?\s*(?::(?:\s|$)|->|=>)(.*)""", re.DOTALL)
ATTRIBUTES = re.compile(r"\{(.*:.*)?\}")
IN_A_LIST = re.compile(r"""'[^']*'|"[^"]*"|[^\s,;|\[\]{}()][^,;|\[\]{}()]*""")


def read_matrix(source: Source, options: Options) -> Graph:
    rows = dropwhile(lambda row: row.filled_width < 2, _rows(source, options))  # titles
    return matrix_graph(rows, options)


def matrix_graph(rows: Iterable[Row], options: Options, names: Any = None, first: int = 0) -> Graph:
    """Read a matrix, with or without labels on its rows and columns. An empty cell is no edge."""
    rows = iter(rows)
    first_row, body = next(rows, Row(1, [])), list(map(_sparse, rows))
    if not body:
        raise StoneError("a matrix needs at least two rows: check `format`")
    top, header = _sparse(first_row), first_row.cells
    spare = top[1] - max(first_row.filled_width, len(body) + 1)  # separators that end each line
    if spare > 0 and not any(max(cells, default=0) >= length - spare for _, length, cells in body):
        top, *body = ((line, length - spare, cells) for line, length, cells in (top, *body))
        header = header[: top[1]]
    width = body[0][1]
    for line, length, _ in (row for row in body if row[1] != width):
        raise StoneError(f"line {line} has {length} cells, expected {width}: complete the matrix")
    side = [cells.get(0, "") for _, _, cells in body]
    has_corner = not header[0] and len(set(header)) == width
    has_side = has_corner or top[1] == width - 1 or not all(map(_is_value, side))
    has_header = options.header
    if has_header is None:
        counts = len(body) == width and header == [str(i) for i in range(width)]
        has_header = counts or has_corner or top[1] < width or not all(map(_is_value, header[1:]))
    has_side = has_side or (has_header and set(side) == set(header[1:]) and len(body) == width - 1)
    if not has_header:
        body, side = [top, *body], [header[0], *side]

    at = [(i, j) for i, row in enumerate(body) for j in row[2] if j >= has_side]
    at = [(i, j) for i, j in at if not is_missing(body[i][2][j])]
    cells = [TRUTH.get(cell.lower(), cell) for cell in (body[i][2][j] for i, j in at)]
    values = parse_numbers(
        pa.chunked_array([cells], pa.string()),
        ";",
        lambda k: f"line {body[at[k][0]][0]} has {cells[k]!r} in column {at[k][1] + 1}",
    )
    places = np.array(at, int).reshape(-1, 2).T - [[0], [has_side]]
    matrix = sp.coo_array((values, tuple(places)), (len(body), width - has_side))
    matrix.eliminate_zeros()
    if has_header or has_side:
        names = header[-matrix.shape[1] :] if has_header else side
        names = matched_labels(side, names) if has_side else (names, names)
    if names and tuple(map(len, names)) != matrix.shape:
        names = None  # labels on one side of a matrix that is not square
    return from_matrix(matrix, replace(options, header=None, separator=None), names, first)


def read_lists(source: Source, options: Options) -> Graph:
    """Each row is a node and then its neighbours, which may all be in one cell."""
    sample = sample_of(source.path, source.encoding, options.separator)
    if all(KEYED_LINE.match(text) for _, text in sample.body):  # "ann: bob, cy"
        keyed = (KEYED_LINE.match(text) for _, text in _lines(source, sample.body[0][0]))
        rows = [[found[1], found[2].strip()] for found in keyed if found]
    else:
        rows = [row.cells[: row.filled_width] for row in _rows(source, options)]
        rows = _with_keys_split(rows)
    if any(ATTRIBUTES.fullmatch(cell) for row in rows[:9] for cell in row[1:]):
        raise StoneError("these lists hold attributes: save the graph with nx.write_edgelist")
    if all(len(row) < 3 for row in rows):
        rows = _with_lists_split(rows)
    if options.header or (options.header is None and _is_header(rows)):
        rows = rows[1:]
    return _from_lists(rows, options)


def read_sif(source: Source, options: Options) -> Graph:
    """Cytoscape's rows of a node, a relation and any number of nodes. Tabs win over spaces."""
    text = whole_text(source.path, source.encoding)
    separator = options.separator or ("\t" if "\t" in text else WHITESPACE)
    rows = list(_rows(source, replace(options, separator=separator)))
    for row in (row for row in rows if row.filled_width == 2):
        raise StoneError(f"line {row.line} has a relation but no target: set `format=edges`")
    graph = _from_lists([[row.cells[0], *row.cells[2:]] for row in rows], options)
    return graph.with_notes(unused_columns=["relation"])


def read_edge_index(source: Source, options: Options) -> Graph:
    """One row of sources and one of targets, as PyG keeps them, and perhaps one of weights."""
    rows = [row.cells for row in _rows(source, options)]
    counted = [str(i) for i in range(len(rows[0]))]
    if options.header or (len(rows) > 2 and rows[0] in (counted, ["", *counted[:-1]])):
        rows = [row[not rows[0][0] :] for row in rows[1:]]  # pandas' column and row numbers
    if named_ends([row[0] for row in rows]) and len(rows[0][0]) > 2:
        rows = [row[1:] for row in rows]
    if len(rows) not in (2, 3) or len(set(map(len, rows))) > 1:
        raise StoneError("an edge_index needs two or three rows of the same length: check `format`")
    frame = pd.DataFrame(dict(zip(("source", "target", "column 3"), rows, strict=False)))
    return from_frame(frame, replace(options, header=None, separator=None))


def read_metis(source: Source, options: Options) -> Graph:
    """A line of sizes, then line i lists the neighbours of node i, perhaps with weights."""
    lines = re.sub(r"(?m)^%.*\n", "", whole_text(source.path, source.encoding)).lstrip().split("\n")
    nodes, edges, code, constraints = [*map(int, lines[0].split()), 0, 0][:4]
    require_room(nodes, edges)
    skipped, step = code // 100 + (code // 10 % 10) * max(1, constraints), 1 + code % 10
    lists = [line.split()[skipped:] for line in lines[1:]]
    cells = np.array(list(chain.from_iterable(lists)), float)
    if len(cells) != 2 * edges * step or any(lists[nodes:]):
        raise StoneError(
            f"the first line promises {nodes:,} nodes and {edges:,} edges, listed twice as in "
            "a METIS file, but the rest differs: check that it is complete, and check `format`"
        )
    options.check_direction(False)
    sources = np.repeat(np.arange(len(lists)) + 1, [len(row) // step for row in lists])
    weights = cells[1::2] if step == 2 and options.weight is not False else None
    return Graph.from_edges(sources, cells[::step], weights, ids=np.arange(nodes) + 1)


def read_dimacs(source: Source, options: Options) -> Graph:
    """A line "p kind nodes edges", then "e u v" for each edge or "a u v weight" for each arc."""
    text = whole_text(source.path, source.encoding)
    if not (sizes := re.search(r"(?m)^p +[a-z]+ +(\d+) +(\d+)", text)):
        raise StoneError("a DIMACS file needs a line such as 'p edge 30 56': check `format`")
    require_room(int(sizes[1]), int(sizes[2]))
    one_way = "\na " in text
    options.check_direction(one_way)
    rows = io.StringIO(re.sub(r"(?m)^[ae] |^[a-z].*\n", "", text))
    frame = pd.read_csv(rows, sep=r"\s+", header=None)
    if int(sizes[2]) not in (len(frame), 2 * len(frame), len(frame) / 2):
        raise StoneError(f"it promises {sizes[2]} edges but has {len(frame)}: export it again")
    weights = frame[2] if frame.shape[1] == 3 and options.weight is not False else None
    ids = np.arange(int(sizes[1])) + (frame[[0, 1]].to_numpy().min() > 0)
    graph = Graph.from_edges(frame[0], frame[1], weights, directed=options.directed, ids=ids)
    return graph.with_notes(
        directions_ignored=one_way and not options.directed,
        unused_columns=[f"column {i + 2}" for i in range(2, frame.shape[1]) if weights is None],
    )


def read_ucinet(source: Source, options: Options) -> Graph:
    """UCINET's DL: a few keywords, perhaps labels, and then a matrix, edges or lists."""
    head, *data = re.split(
        r"(?im)^\s*data\s*:", whole_text(source.path, source.encoding), maxsplit=1
    )
    said = dict(re.findall(r"\b(n|nr|nc|nm|format)\s*[= ]\s*(\w+)", head.lower()))
    layout = said.get("format", "fullmatrix")
    known = layout in ("fullmatrix", "fm", "edgelist1", "el1", "nodelist1", "nl1")
    if not data or not known or said.get("nm", "1") != "1" or "absent" in head.lower():
        raise StoneError(
            "a DL file must hold one full matrix, edgelist1 or nodelist1 after 'data:': "
            "export one relation in one of those forms"
        )
    embedded = bool(re.search(r"(?i)labels\s+embedded", head))
    lists = re.findall(r"(?is)(?<!level )labels\s*:(.*?)(?=(?:\w+ )?labels\s*[:e]|$)", head)
    labels = [[c for row in _dl_rows(text, 1) for c in row.cells] for text in lists]
    rows = _dl_rows(data[0], head.count("\n") + 1)
    shape = [int(said.get(key) or said["n"]) for key in ("nr", "nc")]
    require_room(max(shape), 0)
    if layout[0] == "f":
        cells = [cell for row in rows for cell in row.cells]
        if not embedded:  # a long row may be wrapped
            if len(cells) != shape[0] * shape[1]:
                raise StoneError(f"the matrix has {len(cells):,} cells, not {shape}: complete it")
            rows = [Row(rows[0].line, list(row)) for row in np.reshape(cells, shape)]
        options = replace(options, header=embedded, bipartite=("nr" in said and not labels) or None)
        return matrix_graph(rows, options, (labels[0], labels[-1]) if labels else None, first=1)

    names = labels[0] if labels else [] if embedded else list(map(str, range(1, shape[0] + 1)))
    name_of = {} if embedded else {str(i): name for i, name in enumerate(names, 1)}
    width = 2 if layout[0] == "e" else None
    lists = [[name_of.get(cell, cell) for cell in row.cells[:width]] for row in rows]
    weights = None
    if width and options.weight is not False:
        weights = [[*row.cells, "1"][2] for row in rows if len(row.cells) > 1]
    graph = _from_lists([*lists, *([name] for name in names)], options, weights)
    return graph.with_notes(directions_ignored=graph.merged_one_way_edges())


def _dl_rows(text: str, first_line: int) -> list[Row]:
    return list(split_rows(enumerate(text.replace(",", " ").split("\n"), first_line), WHITESPACE))


def _from_lists(rows: list[list[str]], options: Options, weights: Any = None) -> Graph:
    nodes = [row[0] or None for row in rows]
    lists = [[cell for cell in row[1:] if cell and cell != "NA"] for row in rows]
    numbering = number_nodes(nodes, list(chain.from_iterable(lists)))
    listed, targets = numbering.positions
    sources = np.repeat(listed, list(map(len, lists)))
    numbering = numbering._replace(positions=[sources, targets, listed])
    numbering = two_kinds(numbering) if options.bipartite else numbering
    return Graph.from_numbering(numbering, weights, options.directed)


def _with_keys_split(rows: list[list[str]]) -> list[list[str]]:
    """In "ann bob,cy" another mark follows the node than stands between its neighbours."""
    neighbours = {cell for row in rows for cell in row[1:]}
    split = [re.split(r"[\s,;]+", row[0], maxsplit=1) for row in rows]
    both = [(row[0], cells[0]) for row, cells in zip(rows, split, strict=True) if cells[1:]]
    wholes, starts = zip(*both, strict=True) if both else ((), ())
    if neighbours.isdisjoint(wholes) and not neighbours.isdisjoint(starts):
        return [cells + row[1:] for cells, row in zip(split, rows, strict=True)]
    return rows


def _with_lists_split(rows: list[list[str]]) -> list[list[str]]:
    marked = any(re.search("[,;|]", cell) for row in rows for cell in row[1:])
    spaced_names = any(" " in row[0] for row in rows)

    def split(cell: str) -> list[str]:
        items = IN_A_LIST.findall(cell) if marked or spaced_names else cell.strip("[]").split()
        return [item.strip().strip("'\"") for item in items]

    return [[row[0], *split("".join(row[1:]))] for row in rows]


def _is_header(rows: list[list[str]]) -> bool:
    """Whether the first row has familiar names, or words above numbers, that are no nodes."""
    below = {cell for row in rows[1:] for cell in row}
    words_above_numbers = not any(map(is_number, rows[0])) and is_number(rows[-1][0])
    named = names_edge_columns(rows[0]) or rows[0][0].lower() in ("node", "id", "name", "source")
    is_new = below.isdisjoint(rows[0])
    like_names = len(rows[0]) == 2 < len(rows) and not any(map(is_number, rows[0]))
    if is_new and like_names and not (named or words_above_numbers):
        raise unclear_first_row(Row(1, rows[0]))
    return is_new and (named or words_above_numbers)


def _sparse(row: Row) -> tuple[int, int, dict[int, str]]:
    """A row's line, its length, and its first cell with any others that are not zero."""
    cells = {
        i: c for i, c in enumerate(row.cells) if c and (c[0] != "0" or c.strip("0.e+") or not i)
    }
    return row.line, len(row.cells), cells


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell) or cell.lower() in TRUTH


def _lines(source: Source, first: int) -> Iterator[tuple[int, str]]:
    return chain.from_iterable(b.lines() for b in read_blocks(source.path, source.encoding, first))


def _rows(source: Source, options: Options) -> Iterator[Row]:
    sample = sample_of(source.path, source.encoding, options.separator)
    return split_rows(_lines(source, sample.rows[0].line), sample.separator)
