"""Say in sentences what reading a graph left out or took for granted, and how to change it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from stone.graph.columns import MEASURE, snake

SENTENCES = {
    "directions_ignored": "The edges have directions, which are ignored: set `directed=true` to "
    "use them.",
    "ids_differing_in_case_or_final_dot": "{:,} ids differ from another only in letter case or a "
    "final dot. They are separate nodes.",
    "text_ids_among_integers": "Most ids are numbers, but these nodes are not: {}. Remove their "
    "rows if they are gaps or totals.",
    "ids_that_look_missing": "These nodes may stand for missing values: {}. If so, remove them.",
    "ends_numbered_separately": "Each column counts its ids from the start. If they are two kinds "
    "of node, set `bipartite=true`.",
    "first_row_read_as_edge": "The first row, {}, is read as an edge. If pandas wrote it as column "
    "names, set `header=true`.",
    "graphs_side_by_side": "{:,} graphs are read side by side and share no node. If the files are "
    "parts of one table, give their folder.",
    "files_joined": "{:,} files are read as parts of one table. To keep them as separate graphs, "
    "give a list of them.",
}


def advice(summary: Mapping[str, Any]) -> list[str]:
    """The notes of a ``Graph.summary()`` that a user may want to act on.

    >>> advice({"weighted": False, "unused_columns": ["date", "amount"]})
    ['The column amount is not used, so all edges count alike: set `weight=amount` to use it.']
    """
    found = {key: summary[key] for key in SENTENCES if summary.get(key)}
    shown = {key: ", ".join(v) if isinstance(v, list) else v for key, v in found.items()}
    return [*_unused_weight(summary), *(SENTENCES[key].format(v) for key, v in shown.items())]


def _unused_weight(summary: Mapping[str, Any]) -> Iterator[str]:
    unused = [] if summary.get("weighted") else summary.get("unused_columns", [])
    measure = re.compile(f"(.*_)?(?!weight){MEASURE}(_.*)?|[nw]")
    if name := next((name for name in unused if measure.fullmatch(snake(name))), None):
        value = name if re.fullmatch(r"[\w.]+", name, re.ASCII) else repr(name)
        yield (
            f"The column {name} is not used, so all edges count alike: "
            f"set `weight={value}` to use it."
        )
    elif "column 3" in unused:
        yield "Column 3 is not used. If it holds weights, set `weight=3`."
