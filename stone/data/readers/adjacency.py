"""Read lists of each node's neighbours, and the other texts that are no plain table of edges."""

from __future__ import annotations

import io
import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.data.readers.cells import Cells, read_cells
from stone.data.readers.layout import sample_of
from stone.data.readers.matrix import matrix_graph, without_zeros
from stone.data.readers.numbers import is_number
from stone.data.readers.shapes import unclear_first_row
from stone.data.readers.sources import Source
from stone.data.readers.text import WHITESPACE, Block, Row, whole_text
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.columns import named_ends, names_edge_columns
from stone.graph.edge_table import two_kinds
from stone.graph.frames import from_frame
from stone.graph.graph import require_room
from stone.graph.ids import number_nodes
from stone.graph.options import Options
from stone.graph.spelling import refuse_rounded

KEYED_LINE = re.compile(r"""\s*["']?(.*?)["']?\s*(?::(?:\s|$)|->|=>)(.*)""", re.DOTALL)
ATTRIBUTES = re.compile(r"\{(.*:.*)?\}")
IN_A_LIST = re.compile(r"""'[^']*'|"[^"]*"|[^\s,;|\[\]{}()][^,;|\[\]{}()]*""")


def read_lists(source: Source, options: Options) -> Graph:
    """Each row is a node and then its neighbours, which may all be in one cell."""
    sample = sample_of(source.path, source.encoding, options.separator)
    if all(KEYED_LINE.match(text) for _, text in sample.body):  # "ann: bob, cy"
        lines = chain.from_iterable(block.lines() for block in source.blocks(sample.body[0][0]))
        keyed = (KEYED_LINE.match(text) for _, text in lines)
        cells = Cells.of_lists([found[1], found[2].strip()] for found in keyed if found)
    else:
        cells = _cells(source, options)
        if pc.any(pc.match_substring_regex(cells.column(0), r"[\s\pZ,;]")).as_py():
            cells = Cells.of_lists(_with_keys_split(cells.lists()))
    if any(ATTRIBUTES.fullmatch(cell) for row in cells.lists(0, 9) for cell in row[1:]):
        raise StoneError("these lists hold attributes: save the graph with nx.write_edgelist")
    if cells.places.max(initial=0) < 2:
        cells = Cells.of_lists(_with_lists_split([row or [""] for row in cells.lists()]))
    if options.header or (options.header is None and _is_header(cells)):
        cells = cells.without_first_row()
    return _from_lists(cells, options)


def read_sif(source: Source, options: Options) -> Graph:
    """Cytoscape's rows of a node, a relation and any number of nodes. Tabs win over spaces."""
    has_tabs = any(b"\t" in text for text in source.texts())
    separator = options.separator or ("\t" if has_tabs else WHITESPACE)
    cells = _cells(source, replace(options, separator=separator))
    for line in cells.lines[cells.widths == 2]:
        raise StoneError(f"line {line} has a relation but no target: set `format=edges`")
    graph = _from_lists(cells.where(cells.places != 1), options)
    return graph.with_notes(unused_columns=["relation"])


def read_edge_index(source: Source, options: Options) -> Graph:
    """One row of sources and one of targets, as PyG keeps them, and perhaps one of weights."""
    cells, skipped = _cells(source, options), 0
    top = cells.where(cells.rows == 0)
    counted = len(cells.lines) > 2 and len(top.places) == cells.lengths[0] - top.places[0]
    numbers = pa.array(np.arange(len(top.places) * counted)).cast(pa.string())
    if options.header or (top.places[0] < 2 and top.texts.equals(pa.chunked_array([numbers]))):
        cells, skipped = cells.without_first_row(), int(top.places[0] > 0)  # pandas' numbers
    firsts = cells.column(skipped).fill_null("").to_pylist()
    skipped += bool(named_ends(firsts) and len(firsts[0]) > 2)
    if len(cells.lines) not in (2, 3) or np.ptp(cells.lengths):
        raise StoneError("an edge_index needs two or three rows of the same length: check `format`")
    # Turned on its side, each row is a column.
    edges = np.arange(cells.lengths[0])
    turned = Cells(edges, edges, cells.places, cells.rows, cells.texts)
    names = ("source", "target", "column 3")[: len(cells.lines)]
    table = pa.table([turned.column(i)[skipped:].fill_null("") for i in range(len(names))], names)
    return from_frame(table.to_pandas(), replace(options, header=None, separator=None))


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
    labels = [_dl_cells(text, 1).texts.to_pylist() for text in lists]
    shape = [int(said.get(key) or said["n"]) for key in ("nr", "nc")]
    require_room(max(shape), 0)
    cells = _dl_cells(data[0], head.count("\n") + 1)
    if layout[0] == "f":
        if not embedded:  # a long row may be wrapped
            cells = _rewrapped(cells, shape)
        options = replace(options, header=embedded, bipartite=("nr" in said and not labels) or None)
        first_row = Row(1, next(iter(cells.lists(0, 1)), []))
        names = (labels[0], labels[-1]) if labels else None
        return matrix_graph(first_row, without_zeros(cells), options, names, first=1)

    weights = None
    if layout[0] == "e":
        if options.weight is not False and (cells.places == 2).any():
            weights = cells.column(2).fill_null("1").filter(cells.lengths > 1).to_pylist()
        cells = cells.where(cells.places < 2)
    listed = labels[0] if labels else [] if embedded else list(map(str, range(1, shape[0] + 1)))
    if labels and not embedded:
        number = pc.index_in(
            cells.texts, pa.array(map(str, range(1, len(listed) + 1)), pa.string())
        )
        named = pa.array(listed, pa.string()).take(number)
        cells = cells._replace(texts=pc.coalesce(named, cells.texts))
    cells = Cells.joined([cells, Cells.of_lists([name] for name in listed)])
    graph = _from_lists(cells, options, weights)
    return graph.with_notes(directions_ignored=graph.merged_one_way_edges())


def _dl_cells(text: str, first_line: int) -> Cells:
    return read_cells([Block(first_line, text.replace(",", " ").encode())], WHITESPACE)


def _rewrapped(cells: Cells, shape: list[int]) -> Cells:
    if len(cells.rows) != shape[0] * shape[1]:
        raise StoneError(f"the matrix has {len(cells.rows):,} cells, not {shape}: complete it")
    rows, places = np.divmod(np.arange(len(cells.rows)), shape[1])
    lines = cells.lines[cells.rows[places == 0]]
    return Cells(lines, np.full(shape[0], shape[1]), rows, places, cells.texts)


def _from_lists(cells: Cells, options: Options, weights: Any = None) -> Graph:
    others = cells.where((cells.places > 0) & np.asarray(pc.not_equal(cells.texts, "NA")))
    numbering = number_nodes(cells.column(0), others.texts)
    refuse_rounded(numbering.ids)
    listed, targets = numbering.positions
    numbering = numbering._replace(positions=[listed[others.rows], targets, listed])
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


def _is_header(cells: Cells) -> bool:
    """Whether the first row has familiar names, or words above numbers, that are no nodes."""
    (top,), (last,) = cells.lists(0, 1), cells.lists(-1)
    has_words = not any(map(is_number, top))
    words_above_numbers = has_words and any(map(is_number, last[:1]))
    named = names_edge_columns(top) or top[0].lower() in ("node", "id", "name", "source")
    like_names = len(top) == 2 < len(cells.lines) and has_words
    below = cells.texts[int(cells.rows.searchsorted(1)) :]
    if not (named or words_above_numbers or like_names):
        return False
    is_new = not pc.any(pc.is_in(below, pa.array(top))).as_py()
    if is_new and not (named or words_above_numbers):
        raise unclear_first_row(Row(1, top))
    return is_new


def _cells(source: Source, options: Options) -> Cells:
    sample = sample_of(source.path, source.encoding, options.separator)
    return read_cells(source.blocks(sample.rows[0].line), sample.separator)
