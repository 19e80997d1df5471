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
from stone.runtime.parallel import spans

HEAD_ROWS = 200
MOST_COMPARED = 2**20  # rows
MOST_CANDIDATES = 12
CHANCE = 6  # columns of small numbers can share fewer values than this by accident
NUMBER = r"[-\d.]+"
# A date, a time of day, or a number that is not whole.
MEASURED = r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T].*)?|\d\d?:\d\d.*|-?\d*[.,]\d*[1-9]0*"
# What is left on an id by splitting "(1, 2)" or "1: 2" in the wrong place.
LEFTOVER = r"[(\[{][^)\]}]*|[^,;:]+[,;:]"
UNIX_TIME = r"(1\d|[89])\d{8}(\d{3})?"

Pair = tuple[int, ...]


class Columns(NamedTuple):
    names: list[str]  # all empty where there is no header
    head: list[list[str]]  # each column's first cells that are not empty
    distinct: Callable[[Sequence[int]], list[pd.Index]]  # reads these columns' values, as text

    @property
    def named(self) -> bool:
        return any(name and not words.MADE_UP.fullmatch(snake(name)) for name in self.names)

    def mostly(self, pattern: str, column: int) -> bool:
        cells = self.head[column]
        return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, cells))) > len(cells)

    def often_0(self, column: int) -> bool:
        return 9 * sum(not cell.strip("0.") for cell in self.head[column]) > len(self.head[column])

    def is_index(self, column: int) -> bool:
        return any(self.names) and snake(self.names[column]) in ("", "unnamed_0")

    def counts_up(self, column: int) -> bool:
        numbers = [int(cell) if cell.isdecimal() else 0 for cell in self.head[column]]
        return len(numbers) >= CHANCE and numbers == [*range(numbers[0], numbers[0] + len(numbers))]

    def names_relative(self, column: int) -> bool:
        return bool(re.fullmatch(words.RELATIVE, snake(self.names[column]).removesuffix("_id")))

    def candidates(self, weight: int | None) -> list[int]:
        """The columns whose names and first values allow them to hold ids."""
        named, free = self.named, []
        times = {i for i in range(len(self.names)) if self.mostly(UNIX_TIME, i)}
        # Two such columns in the place of endpoints are more likely phone numbers.
        times -= next((pair for pair in ({0, 1}, {1, 2}) if named and pair <= times), set())
        for i, name in enumerate(self.names):
            measured = self.mostly(MEASURED, i) or i in times
            if not (i == weight or measured or (named and words.NOT_A_NODE.fullmatch(snake(name)))):
                free += [] if self.is_index(i) else [i]
        return free[:MOST_CANDIDATES]

    def overlaps(self, columns: list[int]) -> dict[Pair, tuple[int, float]]:
        """The pairs that share ids, best first: how many, and what part of their ids that is."""
        values, found = dict(zip(columns, self.distinct(columns), strict=True)), {}
        for i, j in combinations(columns, 2):
            count = int(values[i].isin(values[j]).sum())
            share = count / max(1, len(values[i]) + len(values[j]) - count)
            if count >= (CHANCE if self.mostly(NUMBER, i) else 1) and share >= 0.15:
                found[i, j] = count, share
        # Row numbers overlap with any small ids. A second column that counts up is a tree's nodes.
        counters = set(filter(self.counts_up, columns[:1] + columns[2:]))
        found = {pair: found[pair] for pair in found if counters.isdisjoint(pair)} or found
        return dict(sorted(found.items(), key=lambda item: -item[1][0] * item[1][1]))

    def setting_for(self, column: int) -> str | int:
        """What to set to choose a column, in a form that needs no quotes."""
        name = self.names[column]
        is_plain = re.fullmatch(r"\w+", name, re.ASCII) and self.names.count(name) == 1
        return name if is_plain else column + 1


def distinct_texts(column: Any) -> pd.Index:
    """A column's different values, from rows spread over all of it."""
    values = pd.Index(pd.Series(column[:: 1 + len(column) // MOST_COMPARED]).unique().tolist())
    return values.astype(str).str.removesuffix(".0").unique().drop("", "ignore")


def choose_ends(table: Columns, given: list[Any], weight: int | None) -> tuple[Pair, bool]:
    """Return the source and target columns, given any of them, and whether they are a guess."""
    if None not in given:
        return tuple(given), False
    for loosely in (False, True) if table.named else ():
        pair = named_ends(table.names, loosely)
        if pair and all(end in (None, named) for end, named in zip(given, pair, strict=True)):
            others = named_ends([name for i, name in enumerate(table.names) if i not in pair])
            weak = snake(table.names[pair[0]]) in ("start", "a", "1")
            return tuple(pair), bool(loosely or others or weak)
    wanted, taken = given.count(None), (*given, weight)
    free = [i for i in table.candidates(weight) if i not in taken]
    rest = [i for i in range(len(table.names)) if i not in taken and not table.is_index(i)]
    pairs = table.overlaps(free) if table.named and len(free) > 2 == wanted else {}
    likely = [pair for pair in pairs if not _by_chance(table, pair, free, pairs[pair][1])]
    sole = [pair for pair in likely if len(pairs) == 1 and pair[0] in free[:2]]
    if sole and free[0] not in sole[0] and table.mostly(NUMBER, free[1]):
        # Under a name that is no key's, what counts up may be a tree's nodes and not row numbers.
        is_key = re.search(f"({words.KEY}|nr|row|seq)$", snake(table.names[free[0]]))
        sole = sole if is_key or not table.counts_up(free[0]) else []
    if len(free) > 2 and _lead_with_relative(table, free):
        sole = [tuple(free[:2])]
    for choice in (free, rest, *sole) if table.named else (rest[:wanted],):
        if len(choice) == wanted:
            chosen = iter(choice)
            return tuple(next(chosen) if end is None else end for end in given), True
    raise _unclear(table, likely, "")


def _by_chance(table: Columns, pair: Pair, free: list[int], share: float) -> bool:
    """Amounts share values with small ids by chance, so numbers further right must share most."""
    weak = share < 0.5 or table.counts_up(pair[1])
    return table.mostly(NUMBER, pair[0]) and pair[1] != free[1] and weak


def _lead_with_relative(table: Columns, free: list[int]) -> bool:
    """Whether the names run like employee, manager, and then none that could be a node's."""
    node = f"(.*_)?({words.KIND}|{words.KEY}|{words.RELATIVE}|{words.SOURCE}|{words.TARGET})s?"
    others = (re.fullmatch(node, snake(table.names[i])) for i in free[2:])
    return table.names_relative(free[1]) and not any(others)


def check_plausible(
    table: Columns, ends: Pair, weight: int | None, guessed: bool, rows: Numbering, options: Options
) -> dict[str, Any]:
    """Refuse endpoints that would give another graph than the table means. Return any notes."""
    for end in ends if None in (options.source, options.target) else ():
        if table.head[end] and all(re.fullmatch(LEFTOVER, cell) for cell in table.head[end]):
            raise StoneError(
                f"ids such as {table.head[end][0][:40]!r} carry punctuation that would make one "
                "node two: remove it or set `separator`; or set `source` and `target` to keep it"
            )
    unweighted = options.weight is weight is None
    zeros = [i for i in range(len(table.head)) if unweighted and i not in ends and table.often_0(i)]
    if not (guessed or zeros or _two_kinds(table, ends, counted=True)):
        return {}
    seen = np.zeros((2, len(rows.ids)), bool)
    for side, positions in zip(seen, rows.positions, strict=True):
        for span in spans(len(positions)):
            side[positions[span]] = True
    shared, count = int(seen.all(axis=0).sum()), len(rows.positions[0])
    sizes = seen.sum(axis=1).tolist()
    if guessed:
        _check_guess(table, ends, table.candidates(weight), shared, sizes, count)

    # A matrix in long form has a row for each pair, and says "no edge" by a zero.
    pairs = sizes[0] * sizes[1]
    if zeros and min(sizes) > 3 and count in (pairs, pairs - shared, comb(len(rows.ids), 2)):
        raise StoneError(
            f"every pair of nodes has a row, and {display_names(table.names)[zeros[0]]} is often "
            f"0: set `weight={table.setting_for(zeros[0])}` if that is no edge, or `weight=false`"
        )

    if options.bipartite is not None or not shared:
        return {}
    # Two lists that are each numbered from the start, without a gap, and differ in length.
    counted = CHANCE <= shared == min(sizes) < max(sizes) and bool(seen[:, :shared].all())
    counted &= rows.ids.dtype.kind == "i"
    if _two_kinds(table, ends, counted):
        raise StoneError(
            f"{' and '.join(table.names[end] for end in ends)} look like two kinds of node, but "
            f"{shared:,} ids occur in both: set `bipartite=true` to keep them apart, "
            "or `bipartite=false` if they are one kind"
        )
    return {"ends_numbered_separately": counted and not table.named}


def _check_guess(
    table: Columns, ends: Pair, free: list[int], shared: int, sizes: list[int], rows: int
) -> None:
    (source, target), shown = ends, display_names(table.names)
    share, others = shared / max(1, sum(sizes) - shared), [i for i in free if i not in ends]
    unique = sizes[0] == rows >= CHANCE and sizes[1] > 1
    counter = unique and sizes[1] < rows and table.counts_up(source)
    overlaps = table.overlaps(free) if others and (share < 0.5 or counter or table.named) else {}
    all_numbers = all(table.mostly(NUMBER, end) for end in ends)
    rivals = [pair for pair in overlaps if set(pair) != set(ends)]
    for pair in rivals:
        count, part = overlaps[pair]
        # Two later columns may well share values, as a start and an end time do.
        better = part > 2 * share and (share < 0.05 or pair[0] in ends)
        small = all(re.fullmatch(r"\d|10", cell) for cell in table.head[pair[1]])
        weights = small and (part < 0.6 or sizes == [1, rows])  # or those of a star
        steps = pair[0] == source and table.counts_up(pair[1])
        better &= not (all_numbers and (weights or steps))
        if count > shared if table.named else better or (counter and source not in pair):
            raise _unclear(
                table, rivals, "{} and {} share more ids".format(*(shown[i] for i in pair))
            )

    def is_varied_text(i: int) -> bool:
        more = len(set(table.head[i])) > 2 * len(set(table.head[target]))
        return i > target and more and not table.mostly(rf"{NUMBER}|\{{.*", i)

    # Long numbers, such as phone numbers, only look like times if the other end has none.
    long_ids = all(table.mostly(r"\d{7,}", end) for end in ends)
    unfit = [] if long_ids else [end for end in ends if end not in free]
    like_nodes = table.named and len(unfit) == 1 and (share < 0.25 or unique)
    ids_and_names = sizes[1] == rows and len({table.mostly(NUMBER, end) for end in ends}) == 2
    described = table.named and not table.names_relative(target)
    if like_nodes or (unfit and share < 0.01):
        suspect, problem = unfit[0], "looks like times, amounts or labels"
    elif (
        not shared
        and unique
        and (described or ids_and_names or (others and sizes[1] < rows and not table.named))
    ):
        suspect, problem = source, "has another value in each row, as in a table of nodes"
    elif not shared and not all_numbers and any(map(is_varied_text, others)):
        suspect, problem = target, "looks like the relation in a triple"
    else:
        return
    rest = tuple(i for i in free if i != suspect)[:2]
    raise _unclear(table, rivals or [rest] * (len(rest) == 2), f"{shown[suspect]} {problem}")


def _unclear(table: Columns, likely: list[Pair], reason: str) -> StoneError:
    fix = ""
    for pair in likely[:1]:
        fix = ", most likely to `source={}` `target={}`".format(*map(table.setting_for, pair))
        fix += " `bipartite=true`" * (table.mostly(NUMBER, pair[0]) and _two_kinds(table, pair))
    return StoneError(
        f"it is unclear which two of the columns ({listing(table.names)}) are the endpoints"
        f"{reason and ', since '}{reason}: if each row is an edge, set `source` and `target`{fix}"
    )


def _two_kinds(table: Columns, ends: Pair, counted: bool = False) -> bool:
    source, target = kinds = [kind_of(table.names[end]) for end in ends]
    related = re.search(f"(^|_){words.RELATIVE}(_|$)", f"{source}_{target}")
    if source in target or target in source or related:
        return False
    known = [re.fullmatch(f"{words.KIND}s?", kind) for kind in kinds]
    keyed = any(re.search(f"{words.KEY}$", snake(table.names[end])) for end in ends)
    return all(known) or (table.mostly(NUMBER, ends[0]) and (keyed or counted or any(known)))
