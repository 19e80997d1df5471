"""Build a graph from a table with one row per edge, whether it is in a file or in memory."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.errors import StoneError
from stone.graph.columns import display_names, find_column, kind_of, weight_column
from stone.graph.graph import Graph
from stone.graph.ids import Numbering, index_nodes, number_edges
from stone.graph.options import Options
from stone.graph.plausible import Columns, check_plausible, choose_ends
from stone.graph.release import release_memory
from stone.graph.spelling import refuse_rounded

MOST_SUSPECTS = 200
GAPS = ("NA", "NaN", "nan", "NULL", "null", "None", "#N/A", "\\N", "-")


@dataclass(frozen=True)
class Edges:
    source: Any
    target: Any
    weights: Any = None
    rows_skipped: int = 0
    texts: pa.Array | None = None  # the ids, if the two ends are given as positions in these


def from_table(
    table: Columns,
    read: Callable[[int, int, int | None], Edges],
    options: Options,
    check_rows: Callable[[Numbering], dict[str, Any]] = lambda numbering: {},
) -> Graph:
    """Choose the columns, ``read(source, target, weight)`` them, check them and build the graph.

    ``check_rows`` may refuse the numbered rows, or return notes on them.
    """
    names = table.names
    weight = weight_column(names, options.weight)
    given = [
        None if choice is None else find_column(names, choice, setting)
        for choice, setting in ((options.source, "source"), (options.target, "target"))
    ]
    ends, guessed = choose_ends(table, given, weight)
    if len({*ends, weight}) < 3:
        raise StoneError("`source`, `target` and `weight` must be different columns")

    edges = read(ends[0], ends[1], weight)
    columns, texts = [edges.source, edges.target], edges.texts
    edges = replace(edges, source=None, target=None, texts=None)  # the graph needs their memory
    numbering = number_edges(columns, texts)
    del texts
    release_memory()

    refuse_rounded(numbering.ids)
    notes = check_rows(numbering)
    notes |= check_plausible(table, ends, weight, guessed, numbering, options)
    notes |= _suspect_ids(numbering.ids, trusted=None not in given)
    if options.bipartite:
        numbering = two_kinds(numbering, [kind_of(names[end]) * table.named for end in ends])
    unused = [name for i, name in enumerate(display_names(names)) if i not in (*ends, weight)]
    says_directed = any("directed" in map(str.lower, cells) for cells in table.head)
    return Graph.from_numbering(numbering, edges.weights, options.directed).with_notes(
        **notes,
        unused_columns=unused,
        rows_without_endpoints=edges.rows_skipped,
        directions_ignored=says_directed and not options.directed,  # Gephi's Type column
    )


def two_kinds(numbering: Numbering, kinds: Sequence[str] = ("", "")) -> Numbering:
    """Keep the two ends apart, by putting each one's kind before its ids.

    The positions alternate between the kinds: sources, targets, then any lists of all their nodes.
    """
    kinds = kinds if all(kinds) and kinds[0] != kinds[1] else ("left", "right")
    present = np.zeros((2, len(numbering.ids)), bool)
    for i, positions in enumerate(numbering.positions):
        present[i % 2, positions] = True
    ids, found = index_nodes(*map(prefixed, kinds, (numbering.ids[side] for side in present)))
    moved = np.zeros(present.shape, np.int32)
    moved[present] = np.concatenate(found)
    ends = [moved[side].take(numbering.positions[side]) for side in (0, 1)]
    return numbering._replace(ids=ids, positions=ends, ends=None)


def prefixed(prefix: str, ids: pd.Index) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(ids).cast(pa.string()), ":")


def _suspect_ids(ids: pd.Index, trusted: bool) -> dict[str, list[str]]:
    """Refuse ids that are damaged or are several ids, and name those that may be gaps or totals."""
    if ids.dtype.kind == "i":
        return {}
    texts = ids[~np.asarray(ids.str.isdecimal())]
    odd = [] if trusted else list(texts[texts.str.contains("[;,|{]")][:MOST_SUSPECTS])
    split = {text: {part.strip() for part in re.split("[;,|]", text)} for text in odd}
    lists = [text for text in odd if len(split[text]) > 1 and all(p in ids for p in split[text])]
    suspects = {
        "an edge's attributes, in NetworkX's multi-line list: use nx.write_edgelist": [
            text for text in odd if re.fullmatch(r"\{('.*)?\}", text)
        ],
        "a list of other ids: give each its own row": lists * (3 * len(lists) > max(6, len(odd))),
    }
    for problem, (text, *_) in (item for item in suspects.items() if item[1]):
        raise StoneError(
            f"the id {text[:60]} looks like {problem}; or set `source` and `target` to keep it"
        )
    if len(texts) <= min(5, len(ids) // 4):
        return {"text_ids_among_integers": list(texts)}
    return {"ids_that_look_missing": list(texts[texts.isin(GAPS)])}
