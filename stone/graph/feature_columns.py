"""Which columns of a typed node table are features, and which float32 would blur."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from stone.graph.cell_types import as_text
from stone.graph.columns import matching

MOST_CATEGORIES = 256  # of one column; rarer values are not told apart
_PART = "(train|training|val|valid|validation|dev|test)"
SPLIT_NAME = re.compile(f"{_PART}(mask|idx|set|split|nodes?)|is{_PART}|mask|(data)?split|fold")
_ANSWER_NAME = re.compile(r".*labels?(id|name|\d+)?|(node|true)?class(id|name)?|target|groundtruth")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|index|idx|row|unnamed\W*\d+)|.*[a-z]I[dD]")
_LIST_ITEM = re.compile(r"\[\d+\]$")


def with_id_codes_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Whole numbers in a column such as ``branch_id`` name things: their size means nothing."""
    named = [name for name in table.columns if _ID_NAME.fullmatch(name)]
    whole = [n for n in named if table[n].dtype.kind == "f" and not (table[n] % 1 > 0).any()]
    return table.assign(**{name: as_text(table[name]) for name in whole}) if whole else table


def feature_names(table: pd.DataFrame) -> list[str]:
    """The columns to learn from: not answers, splits, ids, free text or empty ones."""
    names = list(table.columns)
    stems = [list_name(name) for name in names]
    withheld = {names[i] for i in matching(_ANSWER_NAME, stems) + matching(SPLIT_NAME, stems)}
    withheld |= {
        names[i] for i in matching(re.compile(_PART), names) if table[names[i]].nunique() <= 2
    }
    if not matching(re.compile("x"), names):  # beside a lone x, y is a coordinate
        withheld |= {names[i] for i in matching(re.compile("y"), stems)}
    filled = table.count()
    return [
        name
        for name, dtype in table.dtypes.items()
        if name not in withheld and filled[name] and (dtype.kind != "O" or _repeats(table[name]))
    ]


def list_name(name: str) -> str:
    """``x`` for ``x[3]``, the column that held the lists."""
    return _LIST_ITEM.sub("", name)


def positional_names(count: int) -> list[str]:
    return [f"column {i + 1}" for i in range(count)]


def far_from_zero(values: np.ndarray) -> np.ndarray:
    """For each column, whether float32 would blur it, as it rounds a Unix time to 128 seconds."""
    low, high = (end.reduce(values).astype(np.float64) for end in (np.fmin, np.fmax))
    size = np.maximum(-low, high)
    return (size > 2**24) | ((size > 1000 * (high - low)) & (high > low))


def _repeats(column: pd.Series) -> bool:
    """Whether text names a few groups, and is not an id, a name or a comment."""
    counts = column.value_counts()
    counts = counts[counts > 0]
    if len(counts) < min(len(column), 10):
        return True
    is_prose = counts.index[:100].astype(str).str.count(r"\s+").to_numpy().mean() > 6
    is_covered = 2 * counts.iloc[:MOST_CATEGORIES].sum() >= counts.sum()
    return bool(2 * len(counts) <= counts.sum() and is_covered and not is_prose)
