"""Read a text table with one row per edge: CSV and its kin, SNAP's and KONECT's among them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.data.readers import shapes
from stone.data.readers.layout import KONECT_LINE, Layout, Sample, detect_layout, sample_of
from stone.data.readers.matrix import read_matrix
from stone.data.readers.sources import Source
from stone.data.readers.table import Table, read_table
from stone.data.readers.text import MARKERS, Row
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.columns import counts_from_zero, named_ends, names_edge_columns
from stone.graph.csr import WEIGHT_RULE, first_invalid_weight
from stone.graph.edge_table import Edges, from_table
from stone.graph.frames import from_frame
from stone.graph.options import Options
from stone.graph.plausible import Columns, distinct_texts
from stone.graph.spelling import all_match

KONECT_COLUMNS = ("source", "target", "weight", "timestamp")
SAYS_DIRECTED = re.compile(r"(?<!not )(?<!non-)\bdirected\b(?!\W*(false|no|0))", re.IGNORECASE)
CYTOSCAPE_COLUMNS = {"shared name", "shared interaction"}
NEO4J_END = re.compile(r".*:(?:START|END)_ID(?:\((.*)\))?")
NETWORKX_WEIGHT = r"^\{.*'weight': (?:np\.\w+\()?(?P<weight>[^,})]+)"


def read_text_table(source: Source, options: Options) -> Graph:
    """Read a list of edges or a labelled matrix, and refuse what looks like any other table."""
    sample = sample_of(source.path, source.encoding, options.separator)
    if (options.source, options.target) == (None, None) and not _konect_kind(sample.comments):
        if options.header is not False and shapes.is_labelled_matrix(sample.rows):
            return read_matrix(source, options)
        if set(top := sample.rows[0].cells) >= CYTOSCAPE_COLUMNS and not named_ends(top):
            return _read_cytoscape(source, options)
        shapes.refuse_other_formats(sample.rows)
    return read_edge_list(source, options, sample)


def read_edge_list(source: Source, options: Options, sample: Sample | None = None) -> Graph:
    sample = sample or sample_of(source.path, source.encoding, options.separator)
    comments = sample.comments
    konect = _konect_kind(comments)
    layout = _layout(options, sample)
    names = _column_names(layout, konect)
    spaces = [found[1] for found in map(NEO4J_END.fullmatch, names) if found]
    options.check_direction(konect != "sym")
    if options.bipartite is None and (konect == "bip" or len(set(spaces)) == 2):
        options = replace(options, bipartite=True)  # each side numbers its own nodes

    def distinct(columns: Sequence[int]) -> list[pd.Index]:
        table = read_table(source.path, source.encoding, layout, columns)
        return [distinct_texts(table.columns[i].to_pandas()) for i in columns]

    rows = [row.cells for row in layout.rows if row.fits(layout.width)]
    head = [[cells[i] for cells in rows if cells[i]] for i in range(layout.width)]
    is_unsure = layout.names is None and options.header is None and not konect
    graph = from_table(
        Columns(names, head, distinct),
        partial(_read_edges, source, layout),
        options,
        partial(shapes.check_first_row, layout) if is_unsure else lambda numbering: {},
    )
    says_directed = konect == "asym" or spaces or any(SAYS_DIRECTED.search(c) for _, c in comments)
    return graph.with_notes(
        title_rows_skipped=layout.titles,
        directions_ignored=bool(says_directed) and not options.directed,
    )


def _layout(options: Options, sample: Sample) -> Layout:
    uses = Counter(cell for cells in {tuple(row.cells) for row in sample.rows} for cell in {*cells})

    def usual(cells: list[str]) -> bool:
        chosen = options.source, options.target, options.weight
        rare = [cell if uses[cell] < 3 else "" for cell in cells]  # not types such as user or gene
        return names_edge_columns(cells, *chosen) and bool(
            names_edge_columns(rare, *chosen) or named_ends(cells)
        )

    def is_header(row: Row, below: list[Row]) -> bool:
        return bool(shapes.is_header(row, below, usual(row.cells)))

    layout = detect_layout(sample, usual, is_header, options.header)
    first, *below = layout.rows
    stands_out = all(map(str.isdecimal, first.cells)) and not first.fits(layout.width)
    regular = len(below) > 2 and all(row.fits(layout.width) for row in below[1:])
    if stands_out and regular and not layout.names and options.header is None:
        raise shapes.size_line(first)
    if (
        layout.names
        and all(map(str.isdecimal, layout.names))
        and not counts_from_zero(layout.names)
    ):
        return layout._replace(names=None, titles=layout.titles + 1)
    return layout


def _read_cytoscape(source: Source, options: Options) -> Graph:
    """Cytoscape's edge table gives the ends only inside each edge's name: "ann (calls) bob"."""
    frame = pd.read_csv(source.path, dtype={"shared name": str}, encoding=source.encoding)
    ends = frame.pop("shared name").str.extract(r"(?P<source>.+?) \(.*\) (?P<target>.+)")
    return from_frame(ends.join(frame), options)


def _konect_kind(comments: list[tuple[int, str]]) -> str | None:
    found = KONECT_LINE.match(comments[0][1]) if comments else None
    return found[1] if found else None


def _column_names(layout: Layout, konect: str | None) -> list[str]:
    if layout.names:
        return layout.names
    known = KONECT_COLUMNS if konect or _has_networkx_weights(layout) else ()
    return [*known, *[""] * layout.width][: layout.width]


def _has_networkx_weights(layout: Layout) -> bool:
    return layout.width == 3 and any(re.match(NETWORKX_WEIGHT, r.cells[-1]) for r in layout.rows)


def _read_edges(
    file: Source, layout: Layout, source: int, target: int, weight: int | None
) -> Edges:
    numbers, ends = [] if weight is None else [weight], [source, target]
    table = read_table(file.path, file.encoding, layout, [*ends, *numbers], numbers, ends)
    if _needs_its_cells(table):
        table = table.decoded(*ends)
    table, skipped = table.without_blanks(*ends)
    _refuse_commented_out_edge(table)
    weights = None if weight is None else _read_weights(table, weight)
    return Edges(table.ids(source), table.ids(target), weights, skipped, table.texts)


def _needs_its_cells(table: Table) -> bool:
    """Whether an id is blank or may be a comment, so that its row must be found."""
    if table.texts is None:
        return False
    marks = MARKERS if table.layout.rows[0].cells[0].isdecimal() else ()
    found = [pc.equal(table.texts, ""), *(pc.starts_with(table.texts, mark) for mark in marks)]
    return any(mask.true_count for mask in found)


def _read_weights(table: Table, column: int) -> np.ndarray:
    if _has_networkx_weights(table.layout):
        found = pc.extract_regex(table.columns[column].cast(pa.string()), NETWORKX_WEIGHT)
        table.columns[column] = pc.struct_field(found, "weight").fill_null("1")
    if (cells := table.columns[column]).type == pa.float64():  # spares a second copy as float64
        parts = [chunk.to_numpy() for chunk in cells.chunks]
        if all(first_invalid_weight(part) is None for part in parts):
            return np.concatenate(parts, dtype=np.float32)
    try:
        weights = table.numbers(column)
    except StoneError as error:
        raise StoneError(f"{error}, or set `weight=false`") from None
    if (row := first_invalid_weight(weights)) is not None:
        raise StoneError(f"{table.describe(row, column)}: {WEIGHT_RULE}")
    return weights.astype(np.float32)


def _refuse_commented_out_edge(table: Table) -> None:
    """Among integer ids, "#12" is more likely a row switched off than a node."""
    cells = table.columns.get(0)
    if (
        cells is not None
        and cells.type == pa.string()
        and table.layout.rows[0].cells[0].isdecimal()
    ):
        others = pc.invert(pc.ascii_is_decimal(cells))
        if pc.any(others).as_py() and all_match(cells.filter(others), "^[#%][0-9]+$"):
            raise StoneError(
                f"{table.describe(pc.index(others, True).as_py(), 0)}, which could be an id or a "
                "comment: put a space after the mark to make it a comment, or rename the node"
            )
