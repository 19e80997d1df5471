"""Decide from a table's column names which columns hold the endpoints, the weight or the id."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from stone.errors import StoneError

Column = str | int | None  # a name, or a number that counts from 1

_KIND = "(node|vertex|user|account|person|gene|protein|ip|airport)?(id|name|number)?"
_NUMBERED = "(node|vertex|id|user|account|person|gene|protein)(id)?"
SOURCE_NAME = re.compile(
    f"(source|src|from|caller|sender|origin|follower|citing){_KIND}|{_NUMBERED}(1|a|from)|startid"
)
TARGET_NAME = re.compile(
    f"(target|tgt|dst|dest|destination|to|callee|receiver|recipient|followee|cited){_KIND}"
    f"|{_NUMBERED}(2|b|to)|endid"
)
WEIGHT_NAME = re.compile("(edge)?weights?")
ID_NAME = re.compile("id|(node|vertex)(id|name)?")
LABEL_NAME = re.compile("labels?|class")
UNNAMED = re.compile(r"|unnamed\d+")  # how pandas writes its index, and reads it back


class EdgeColumns(NamedTuple):
    source: int
    target: int
    weight: int | None
    unused: list[str]


def matching(pattern: re.Pattern[str], names: Sequence[str]) -> list[int]:
    """Positions of the names that fit a pattern, whatever their case and punctuation."""
    return [i for i, name in enumerate(names) if pattern.fullmatch(_simplified(name))]


def display_names(names: Sequence[str]) -> list[str]:
    """The names, with "column 3" for a third column that has none."""
    return [name or f"column {i + 1}" for i, name in enumerate(names)]


def names_edge_columns(cells: Sequence[str], *chosen: Column) -> bool:
    """Whether a row holds the usual names of an edge table's columns, or the chosen ones."""
    named = {c.casefold() for c in chosen if isinstance(c, str) and not c.isdecimal()}
    return bool(
        (matching(SOURCE_NAME, cells) and matching(TARGET_NAME, cells))
        or (len(cells) > 2 and matching(WEIGHT_NAME, cells))
        or named & {cell.casefold() for cell in cells}
    )


def edge_columns(
    names: Sequence[str], source: Column, target: Column, weight: Column
) -> EdgeColumns:
    """Choose the columns to read. In a table with no header, every name is empty."""
    weight_at = weight_column(names, weight)
    ends = [
        None if choice is None else _find(names, choice, setting)
        for choice, setting in ((source, "source"), (target, "target"))
    ]
    free = [i for i in range(len(names)) if i not in (*ends, weight_at)]
    if any(names):
        free = [i for i in free if i not in matching(UNNAMED, names)]
        for end, (pattern, usual) in enumerate([(SOURCE_NAME, "source"), (TARGET_NAME, "target")]):
            found = matching(re.compile(usual), names) or matching(pattern, names)
            if ends[end] is None and len(found) == 1 and found[0] in free:
                ends[end] = found[0]
                free.remove(found[0])
    else:
        free = [i for i in free if i < 2]
    # An endpoint found only by elimination must stand beside the other, as a date would not.
    pair = [end for end in ends if end is not None] + free
    if None in ends and (len(pair) != 2 or abs(pair[0] - pair[1]) != 1):
        raise StoneError(
            f"it is unclear which two of the columns ({_listing(names)}) are the endpoints: "
            "set dataset.source and dataset.target"
        )
    source_at, target_at = (free.pop(0) if end is None else end for end in ends)
    used = [source_at, target_at, weight_at]
    if len(set(used)) < len(used):
        raise StoneError(
            "dataset.source, dataset.target and dataset.weight must be different columns"
        )
    unused = [name for i, name in enumerate(display_names(names)) if i not in used]
    return EdgeColumns(source_at, target_at, weight_at, unused)


def weight_column(names: Sequence[str], weight: Column) -> int | None:
    """The chosen column, or else one called weight. ``False`` chooses none."""
    if weight is None or weight is True:
        found = matching(WEIGHT_NAME, names)
        if len(found) > 1 or (weight and not found):
            raise StoneError(
                f"it is unclear which column ({_listing(names)}) is the weight: "
                "set dataset.weight to its name or number"
            )
        return found[0] if found else None
    return None if weight is False else _find(names, weight, "weight")


def _find(names: Sequence[str], choice: str | int, setting: str) -> int:
    wanted = str(choice).strip()
    shown = display_names(names)
    found = [i for i, name in enumerate(shown) if name == wanted]
    found = found or [i for i, name in enumerate(shown) if name.casefold() == wanted.casefold()]
    if len(found) == 1:
        return found[0]
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise StoneError(
        f"dataset.{setting}={choice} matches {len(found) or 'none'} of the columns "
        f"({_listing(names)}): give a column's name, or its number counting from 1"
    )


def _simplified(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _listing(names: Sequence[str]) -> str:
    shown = [name[:40] for name in display_names(names[:12])]
    return ", ".join(shown + ["…"] * (len(names) > 12)) or "there are none"
