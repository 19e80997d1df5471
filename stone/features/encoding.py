"""Turn numbers, dates, categories and empty cells into a matrix, alike for every graph."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.cell_types import as_floats, as_text, is_text
from stone.graph.feature_columns import (
    MOST_CATEGORIES,
    far_from_zero,
    feature_names,
    list_name,
    positional_names,
)
from stone.linalg.rows import Matrix, blocks, dense

_ROWS_FOR_MEDIANS = 1000
_MOST_DENSE_CATEGORIES = 64


@dataclass(frozen=True, eq=False)
class Encoding:
    """What was learned about each feature column. It applies unchanged to later graphs.

    The matrix holds the numbers and dates, then a 0/1 column for each category, then a 0/1 column
    for each of ``flagged`` that says where it is empty.
    """

    count: int  # of the graph's columns that are used
    names: list[str] | None  # theirs; without names, columns are matched by position
    fills: list[float] | None = None  # for the empty cells of each number and date
    offsets: dict[str, float] = field(default_factory=dict)  # subtracted, so float32 loses nothing
    dates: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    flagged: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        """The number of columns that ``apply`` returns."""
        return self.count - len(self.categories) + self.indicators

    @property
    def indicators(self) -> int:
        """How many of those, the last, stand for categories and gaps."""
        return self._category_width + len(self.flagged)

    def check(self, graph: Graph) -> None:
        """Refuse a graph that lacks one of the fitted columns."""
        self._positions(graph)

    def apply(self, graph: Graph) -> Matrix:
        """The graph's features as finite float32 values, of shape (nodes, ``width``)."""
        positions, features = self._positions(graph), _features_of(graph)
        is_plain = self.width == self.count and not (self.offsets or self.dates or self.categories)
        if is_plain and graph.feature_table is None:
            in_order = np.array_equal(positions, np.arange(features.shape[1]))
            return features if in_order else features[:, positions]

        table = self._table(graph)
        parts = [self._numbers(table)]
        parts += [_one_hot(table[name], known) for name, known in self.categories.items() if known]
        parts += [table[self.flagged].isna().to_numpy(np.float32)] if self.flagged else []
        if self._category_width > max(_MOST_DENSE_CATEGORIES, parts[0].shape[1]):
            return sp.hstack([sp.csr_array(part) for part in parts], "csr")
        parts = [dense(part) for part in parts]
        return np.hstack(parts) if len(parts) > 1 else parts[0]

    def report(self, graph: Graph) -> list[str]:
        """What ``apply`` does to this graph's columns, in sentences. Plain numbers get none."""
        if graph.feature_table is None and _features_of(graph).shape[1] == self.width == self.count:
            return []
        table = self._table(graph)
        gaps = table.isna().sum()
        other = {
            name: int((~as_text(table[name]).dropna().isin(known)).sum())
            for name, known in self.categories.items()
        }
        offered = _offered_names(graph)
        unused = np.delete(np.array(offered), [i for i in self._positions(graph) if i >= 0])
        findings = {
            "Features read as categories": [
                f"{name} ({len(known):,} value{'s' * (len(known) != 1)})"
                for name, known in self.categories.items()
            ],
            "Features read as dates": self.dates,
            "Empty cells, counted as the fitted median or as no category": _counted(gaps.items()),
            "Rare or unseen values, counted as no category": _counted(other.items()),
            "Columns left out, as labels, splits, ids, free text, empty or not in the fit": [
                *dict.fromkeys(map(list_name, unused))
            ],
        }
        return [f"{finding}: {_listing(items)}." for finding, items in findings.items() if items]

    def state(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        return asdict(self)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Encoding:
        return cls(**state)

    @property
    def _category_width(self) -> int:
        return sum(map(len, self.categories.values()))

    def _positions(self, graph: Graph) -> np.ndarray:
        """Where the graph has each fitted column; -1 for the items of an empty column of lists."""
        if graph.features is None:
            raise StoneError(
                f"the model was fitted with {self.count} node features and this graph has none; "
                "pass them as `features`"
            )
        table = graph.feature_table
        if self.names is None or graph.feature_names is None:
            return self._positions_without_names(graph)
        found = pd.Index(_offered_names(graph)).get_indexer(self.names)
        empty = (
            set() if table is None or found.min() >= 0 else set(table.columns[table.count() == 0])
        )
        for absent in np.flatnonzero(found < 0):
            if list_name(self.names[absent]) not in empty:
                raise StoneError(
                    f"this graph lacks the feature {self.names[absent]!r}; "
                    "give the columns of the fit, with empty cells where nothing is known"
                )
        return found

    def _positions_without_names(self, graph: Graph) -> np.ndarray:
        choices = [np.arange(len(_offered_names(graph)))]
        if (table := graph.feature_table) is not None:
            choices.append(table.columns.get_indexer(_usable_names(graph)))
            choices.append(np.flatnonzero([dtype.kind == "f" for dtype in table.dtypes]))
        for positions in choices:
            if len(positions) == self.count:
                return positions
        raise StoneError(
            f"the model was fitted with {self.count} node features and this graph has "
            f"{_features_of(graph).shape[1]}; give the columns of the fit"
        )

    def _table(self, graph: Graph) -> pd.DataFrame:
        """The fitted columns, under their fitted names."""
        table, features = graph.feature_table, _features_of(graph)
        if table is None:
            table = pd.DataFrame(dense(features), copy=False)
        table = table.set_axis(range(table.shape[1]), axis=1).reindex(
            columns=self._positions(graph)
        )
        return table.set_axis(self.names or positional_names(self.count), axis=1)

    def _numbers(self, table: pd.DataFrame) -> np.ndarray:
        names = [name for name in table.columns if name not in self.categories]
        numbers = np.empty((len(table), len(names)), np.float32)
        for part in blocks(len(names), 16):  # a few at a time, since they pass through float64
            values = np.array([self._column(table[name]) for name in names[part]]).T
            if (gaps := np.isnan(values)).any():
                if self.fills is None:
                    raise StoneError(
                        f"feature {names[part][gaps.any(axis=0).argmax()]} has empty cells, for "
                        "which this model learned no value; fill them in, or fit a new model"
                    )
                values = np.where(gaps, self.fills[part], values)
            numbers[:, part] = values - [self.offsets.get(name, 0) for name in names[part]]
        return numbers

    def _column(self, column: pd.Series) -> np.ndarray:
        is_date = column.name in self.dates
        if is_text(column) and not is_date:  # it may hold numbers that were taken for ids
            values = pd.to_numeric(column.astype(object), errors="coerce").astype(np.float64)
        else:
            values = column.where(np.full(len(column), (column.dtype.kind == "M") == is_date))
        if (odd := column.notna() & values.isna()).any():
            raise StoneError(
                f"feature {column.name} held {'dates' if is_date else 'numbers'} in fitting, and "
                f"here holds {str(column[odd].iloc[0])[:60]!r}; write it as in the fit"
            )
        return as_floats(values)


def fit_encoding(graph: Graph) -> Encoding:
    """Learn the ``Encoding`` of a graph's features."""
    features, table = _features_of(graph), graph.feature_table
    names = None if graph.feature_names is None else list(graph.feature_names)
    if table is None:
        if not isinstance(features, np.ndarray):
            return Encoding(features.shape[1], names)
        medians = np.median(features[:: 1 + len(features) // _ROWS_FOR_MEDIANS], axis=0)
        return Encoding(features.shape[1], names, medians.tolist())

    filled = table.count()  # a part of a graph may leave a column empty
    used = [name for name in _usable_names(graph) if filled[name]]
    if not used:
        raise StoneError(
            f"none of the columns ({_listing(list(table.columns))}) can be a feature, since they "
            "hold labels, splits, ids, free text or nothing: give numbers, dates or categories"
        )
    if names is None:
        table = table[used].set_axis(positional_names(len(used)), axis=1)
        used, filled = list(table.columns), table.count()
    categories = {name: _common_values(table[name]) for name in used if is_text(table[name])}
    fills, offsets = [], {}
    for name in (name for name in used if name not in categories):
        values = as_floats(table[name].dropna())
        fills.append(float(np.median(values)))
        if far_from_zero(values):  # zero often stands for "never"
            offsets[name] = _offset(values[values != 0])
    # Columns that are empty together, as for nodes with no row, share one flag.
    patterns = {
        np.packbits(table[name].isna()).tobytes(): name
        for name in used
        if filled[name] < len(table)
    }
    dates = [name for name in used if table[name].dtype.kind == "M"]
    offsets = {name: offset for name, offset in offsets.items() if offset}
    flagged = list(patterns.values())
    return Encoding(len(used), names and used, fills, offsets, dates, categories, flagged)


def _offset(values: np.ndarray) -> float:
    """The median, if it is large, or if most values lie close to it."""
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    return float(median) if abs(median) > min(2**24, 100 * (high - low)) else 0.0


def _common_values(column: pd.Series) -> list[str]:
    counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return sorted(counts.index[counts >= min(2, counts.max())][:MOST_CATEGORIES])


def _one_hot(column: pd.Series, known: list[str]) -> sp.csr_array:
    from sklearn.preprocessing import OneHotEncoder

    text = as_text(column)
    distinct = np.array([*text.cat.categories, None], object)[:, None]  # a gap's code is -1
    encoder = OneHotEncoder(categories=[known], handle_unknown="ignore", dtype=np.float32)
    return sp.csr_array(encoder.fit_transform(distinct))[text.cat.codes.to_numpy()]


def _features_of(graph: Graph) -> Matrix:
    assert graph.features is not None
    return graph.features


def _offered_names(graph: Graph) -> list[str]:
    if graph.feature_table is not None:
        return list(graph.feature_table.columns)
    return list(graph.feature_names or positional_names(_features_of(graph).shape[1]))


def _usable_names(graph: Graph) -> list[str]:
    assert graph.feature_table is not None
    names = graph.feature_names
    return feature_names(graph.feature_table) if names is None else list(names)


def _counted(counts: Iterable[tuple[Any, int]]) -> list[str]:
    return [f"{name} ({count:,})" for name, count in counts if count]


def _listing(items: list[str]) -> str:
    return ", ".join(items[:8]) + (f" and {len(items) - 8:,} more" if len(items) > 8 else "")
