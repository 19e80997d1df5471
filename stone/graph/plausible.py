"""Choose a table's two endpoint columns, and check by their values that they give a graph.

The test is that the two ends of edges draw on the same ids. Times and relations do not.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stone.errors import StoneError
from stone.graph import columns as words
from stone.graph.columns import display_names, kind_of, listing, named_ends, snake
from stone.graph.ids import Numbering
from stone.graph.options import Options

INDEX = ("", "unnamed_0")  # what pandas and R call their row numbers
HEAD_ROWS = 200
MOST_COMPARED = 2**20  # rows
MOST_CANDIDATES = 12
CHANCE = 6  # columns of small numbers can share fewer values than this by accident
# A date, a time of day, or a number that is not whole.
MEASURED = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|\d\d?:\d\d.*|-?\d*[.,]\d*[1-9]0*")
UNIX_TIME = re.compile(r"(1\d|[89])\d{8}(\d{3})?")


class Columns(NamedTuple):
    names: list[str]  # all empty where there is no header
    head: list[list[str]]  # each column's first cells that are not empty
    distinct: Callable[[Sequence[int]], list[pd.Index]]  # reads these columns' values, as text

    @property
    def named(self) -> bool:
        return any(name and not words.MADE_UP.fullmatch(snake(name)) for name in self.names)


def distinct_texts(column: Any) -> pd.Index:
    """A column's different values, from rows spread over all of it."""
    values = pd.Series(column[:: 1 + len(column) // MOST_COMPARED])
    return pd.Index(values.astype(str).unique()).str.removesuffix(".0").unique().drop("", "ignore")


def choose_ends(
    table: Columns, given: list[int | None], weight: int | None
) -> tuple[list[int], bool]:
    """Return the source and target columns, and whether they are only a guess."""
    free = [i for i in _candidates(table, weight) if i not in given]
    names = [name if i in free or i in given else "" for i, name in enumerate(table.names)]
    if None not in given:
        return [end for end in given if end is not None], False
    exact, loose = named_ends(names), named_ends(names, loosely=True)
    for pair in filter(None, (exact, loose) if table.named else ()):
        if all(end in (None, named) for end, named in zip(given, pair, strict=True)):
            return pair, not exact or snake(names[pair[0]]) in ("start", "a", "1")
    wanted = given.count(None)
    texts = [i for i in free if not _mostly(r"[-\d.]+", table.head[i])]
    rest = [i for i in range(len(names)) if i not in (*given, weight)]
    unindexed = [i for i in rest if not (any(table.names) and snake(table.names[i]) in INDEX)]
    without_id = [i for i in free if snake(names[i]) != "id"]
    choices = (free, without_id, texts, rest) if table.named else (unindexed[:wanted],)
    for choice in (list(choice) for choice in choices if len(choice) == wanted):
        return [choice.pop(0) if end is None else end for end in given], True
    raise _unclear(table, _overlaps(table, free), "")


def check_plausible(
    table: Columns,
    ends: list[int],
    weight: int | None,
    guessed: bool,
    numbering: Numbering,
    options: Options,
) -> dict[str, Any]:
    """Refuse endpoints that would give another graph than the table means. Return any notes."""
    seen = np.zeros((2, len(numbering.ids)), bool)
    for side, positions in zip(seen, numbering.positions, strict=True):
        side[positions] = True
    shared, sizes = int(seen.all(axis=0).sum()), seen.sum(axis=1)
    if guessed:
        _check_guess(table, ends, weight, shared, sizes, len(numbering.positions[0]))
    rows, pairs = len(numbering.positions[0]), int(sizes[0]) * int(sizes[1])
    if options.weight is None is weight and rows > 2 * CHANCE:
        _check_zeros(table, ends, rows in (pairs, pairs - shared, comb(len(numbering.ids), 2)))
    if options.bipartite is not None or not shared:
        return {}
    # Two lists that are each numbered from the start, without a gap, and differ in length.
    whole = numbering.ids.dtype.kind == "i"
    counted = whole and CHANCE <= shared == min(sizes) < max(sizes) and seen[:, :shared].all()
    if _two_kinds(table, ends, whole, bool(counted)):
        source, target = (table.names[end] for end in ends)
        raise StoneError(
            f"{source} and {target} look like two kinds of node, but {shared:,} ids occur in both: "
            "set `bipartite=true` to keep them apart, or `bipartite=false` if they are one kind"
        )
    return {"ends_numbered_separately": bool(counted and not table.named)}


def _check_zeros(table: Columns, ends: list[int], lists_every_pair: bool) -> None:
    """A matrix in long form has a row for each pair, and says "no edge" by a zero."""
    for i, cells in enumerate(table.head if lists_every_pair else []):
        if (
            i not in ends
            and _mostly(r"[\d.]+", cells)
            and 9 * sum(not c.strip("0.") for c in cells) > len(cells)
        ):
            raise StoneError(
                f"every pair of nodes has a row, and {display_names(table.names)[i]} is often "
                f"zero: set `weight={_choice(table, i)}` if zero means no edge, or `weight=false`"
            )


def _check_guess(
    table: Columns, ends: list[int], weight: int | None, shared: int, sizes: np.ndarray, rows: int
) -> None:
    shown, share = display_names(table.names), shared / max(1, sizes.sum() - shared)
    free = _candidates(table, weight)
    others = [i for i in free if i not in ends]
    counter = rows >= CHANCE and sizes[0] == rows > sizes[1] and _counts_up(table.head[ends[0]])
    overlaps = _overlaps(table, free) if others and (share < 0.5 or table.named) else {}
    problem = ""
    for pair, (count, fraction) in overlaps.items():
        if table.named:
            rival = count > shared
        else:  # two later columns may well share values, as a start and an end time do
            rival = fraction > (share if counter and pair[0] else 2 * share)
            rival &= share < 0.05 or pair[0] in ends
        if rival and fraction >= 0.2:
            problem = f"{shown[pair[0]]} and {shown[pair[1]]} have more ids in common"
            break
    for end, size in zip(ends, sizes, strict=True):
        timed = len(shown) > 2 and _mostly(UNIX_TIME, table.head[end])
        timed &= not all(_mostly(r"\d{7,}", table.head[other]) for other in ends)
        if (end not in free and share < (0.25 if table.named else 0.01)) or (timed and not shared):
            problem = problem or f"{shown[end]} looks like times, amounts or labels"
        elif not shared and rows >= CHANCE and size == rows and (others or min(sizes) == rows):
            problem = problem or f"{shown[end]} has another value in each row, as a row's id would"
        elif not shared and end == ends[1] and _more_words(table, others, end):
            problem = problem or f"{shown[end]} looks like the relation in a triple"
    if counter and not problem and len(others) == 1 == len(shown) - 2:
        overlaps = _overlaps(table, [ends[1], *others])
        if any(fraction >= 0.3 for _, fraction in overlaps.values()):
            problem = f"{shown[ends[0]]} looks like row numbers"
    if problem:
        rivals = {pair: overlap for pair, overlap in overlaps.items() if set(pair) != set(ends)}
        rivals = {p: o for p, o in rivals.items() if not (counter and ends[0] in p)} or rivals
        raise _unclear(table, rivals, f", since {problem}")


def _candidates(table: Columns, weight: int | None) -> list[int]:
    """The columns whose names and first values allow them to hold ids."""
    named, ends_named = table.named, named_ends(table.names)
    return [
        i
        for i, (name, cells) in enumerate(zip(table.names, table.head, strict=True))
        if i != weight
        and not (any(table.names) and snake(name) in INDEX)
        and not (named and words.NOT_A_NODE.fullmatch(snake(name)))
        and not (_mostly(MEASURED, cells) and not ends_named and _alone(table, i))
    ]


def _alone(table: Columns, column: int) -> bool:
    """Ids such as 1203.0441 look like measures, but they turn up in the next column too."""
    beside = table.head[1 - column] if column < 2 <= len(table.head) else []
    return not set(table.head[column]) & set(beside)


def _overlaps(table: Columns, columns: list[int]) -> dict[tuple[int, int], tuple[int, float]]:
    """For each pair, how many values it shares and what part of its values that is; most first."""
    columns, found = columns[:MOST_CANDIDATES], {}
    for (i, left), (j, right) in combinations(
        zip(columns, table.distinct(columns), strict=True), 2
    ):
        count = int(left.isin(right).sum())
        if count >= (CHANCE if _mostly(r"[-\d.]+", table.head[i]) else 1):
            found[i, j] = count, count / (len(left) + len(right) - count)
    return dict(sorted(found.items(), key=lambda item: -item[1][0] * item[1][1]))


def _unclear(table: Columns, overlaps: dict[tuple[int, int], Any], reason: str) -> StoneError:
    fix = ""
    for pair in list(overlaps)[:1]:
        source, target = (_choice(table, i) for i in pair)
        two = _two_kinds(table, list(pair), _mostly(r"\d+", table.head[pair[0]]), False)
        fix = f", most likely to `source={source}` `target={target}`" + " `bipartite=true`" * two
    return StoneError(
        f"it is unclear which two of the columns ({listing(table.names)}) are the endpoints"
        f"{reason}: if each row is an edge, set `source` and `target`{fix}"
    )


def _choice(table: Columns, column: int) -> str | int:
    """What to set to choose a column, in a form that needs no quotes."""
    name = table.names[column]
    return (
        name
        if re.fullmatch(r"\w+", name, re.ASCII) and table.names.count(name) == 1
        else column + 1
    )


def _two_kinds(table: Columns, ends: list[int], whole: bool, counted: bool) -> bool:
    names = [snake(table.names[end]) for end in ends]
    source, target = (kind_of(name) for name in names)
    related = re.search(f"(^|_){words.RELATIVE}(_|$)", f"{source}_{target}")
    if source in target or target in source or related:
        return False
    known = [re.fullmatch(f"{words.KIND}s?", kind) for kind in (source, target)]
    keyed = any(re.search(f"{words.KEY}$", name) for name in names)
    return all(known) or (whole and (keyed or counted or any(known)))


def _more_words(table: Columns, others: list[int], column: int) -> bool:
    relations = len(set(table.head[column]))
    varied = (i for i in others if len(set(table.head[i])) > 2 * relations)
    return any(i > column and not _mostly(r"[-\d.]+|\{.*", table.head[i]) for i in varied)


def _counts_up(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and bool((np.diff(np.array(cells, float)) == 1).all())


def _mostly(pattern: str | re.Pattern[str], cells: list[str]) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > len(cells)
