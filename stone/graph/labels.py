"""Attach labels to a graph: one class for each node, or several columns of 0 and 1."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph.cell_types import typed_table
from stone.graph.columns import LABEL_NAME, Column, find_column, listing, matching
from stone.graph.feature_columns import SPLIT_NAME
from stone.graph.graph import Graph
from stone.graph.ids import index_nodes
from stone.graph.node_data import PLACES, one_row_per_node, row_of_each_node, table_by_id

_LIST_OF_FLAGS = r"\[?[01](\.0?)?([, ]+[01](\.0?)?)+\]?"


def with_labels(graph: Graph, labels: Any, label: Column = None) -> Graph:
    """Attach the labels in a table or an array. Missing values and -1 mean unknown.

    ``label`` picks a column, by name or by number from 1. A column that is among the graph's
    features too stops being one.
    """
    table = table_by_id(labels)
    if table is None:
        array = one_row_per_node(graph, labels, "labels")
        table = pd.DataFrame(array.toarray() if sp.issparse(array) else array)
    chosen = _label_columns(table) if label is None else [_column_called(table, label)]
    unused = [str(name) for i, name in enumerate(table.columns) if i not in chosen]
    table = _with_lists_spread(table.iloc[:, chosen])
    names = tuple(map(str, table.columns))

    rows, unused_rows = row_of_each_node(graph, table, "labels")
    if table.shape[1] == 1:
        codes, label_names = _class_codes(table.iloc[:, 0])
    else:
        codes, label_names = _indicator_matrix(table), names
    codes = codes[rows]
    codes[rows < 0] = -1
    graph = _without_features(replace(graph, labels=codes, label_names=label_names), names)
    return graph.with_notes(unused_label_columns=unused, unused_label_rows=unused_rows)


def label_source(features: Any, labels: Any, label: Column) -> Any:
    """Where the labels are: with ``label`` alone, in the table of features."""
    if label is None or labels is not None:
        return labels
    if features is None:
        raise StoneError("`label` picks a column of a table of nodes: give that table as `labels`")
    return features


def _label_columns(table: pd.DataFrame) -> list[int]:
    """The column called label or class, or else all that do not mark a split."""
    names = list(map(str, table.columns))
    called = matching(LABEL_NAME, names)
    if len(called) != 1 or len(names) == 1:
        rest = sorted(set(range(len(names))) - set(matching(SPLIT_NAME, names)))
        return rest or list(range(len(names)))
    values = table.iloc[:, called[0]].dropna()
    is_text = pd.api.types.infer_dtype(values.astype(object)) == "string"
    if values.empty or (is_text and values.nunique() > max(3, 0.8 * len(values))):
        holds = "is empty" if values.empty else "gives the nodes names, and not classes"
        raise StoneError(
            f"the column {names[called[0]]} {holds}: "
            f"set `label` to the column of classes ({listing(names)})"
        )
    return called


def _column_called(table: pd.DataFrame, label: str | int) -> int:
    """A number counts the columns as the user sees them, the ids among them."""
    places = table.attrs.get(PLACES, range(table.shape[1]))
    has_names = not isinstance(table.columns, pd.RangeIndex)
    names = dict(zip(places, map(str, table.columns), strict=False)) if has_names else {}
    shown = [names.get(place, "") for place in range(max(places, default=0) + 1)]
    if (place := find_column(shown, label, "label")) not in places:
        raise StoneError(f"`label={label}` is the column of ids: choose the column of classes")
    return places.index(place)


def _with_lists_spread(table: pd.DataFrame) -> pd.DataFrame:
    """A column of lists such as [0, 1, 1] is several labels."""
    if table.shape[1] != 1 or table.dtypes.iloc[0].kind != "O":
        return table
    first = table.iloc[:, 0].dropna().head(1).tolist()
    if not first or not (np.ndim(first[0]) or re.fullmatch(_LIST_OF_FLAGS, str(first[0]))):
        return table
    spread = typed_table(table)
    is_flags = spread.shape[1] > 1 and (spread.isin([0, 1]) | spread.isna()).all(axis=None)
    if np.ndim(first[0]) and not is_flags:
        raise StoneError("the labels are lists: give one class, or a 0 or 1 for every label")
    return spread if is_flags else table


def _without_features(graph: Graph, names: tuple[str, ...]) -> Graph:
    """Take the labels out of the features, or the scores would measure nothing."""
    features, used, labels = graph.features, graph.feature_names, graph.labels
    if not used or not isinstance(features, np.ndarray) or labels is None:
        return graph

    def is_feature(name: str, codes: np.ndarray) -> bool:
        if name not in used:
            return False
        pairs = pd.DataFrame({"code": codes, "value": features[:, used.index(name)]})[codes >= 0]
        return bool(pairs["code"].nunique() == len(pairs.drop_duplicates()))  # one value a class

    columns = labels.reshape(len(labels), -1).T
    leaked = [name for name, codes in zip(names, columns, strict=True) if is_feature(name, codes)]
    if not leaked:
        return graph
    kept = [i for i, name in enumerate(used) if name not in leaked]
    table = graph.feature_table
    return replace(
        graph,
        features=features.take(kept, axis=1),
        feature_names=tuple(used[i] for i in kept),
        feature_table=pd.DataFrame(features, columns=used) if table is None else table,
    ).with_notes(unused_feature_columns=graph.notes.get("unused_feature_columns", []) + leaked)


def _class_codes(column: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    known = column.notna().to_numpy() & (column.astype(object) != "").to_numpy(bool, na_value=False)
    values = column[known].infer_objects()
    if values.dtype.kind == "f" and (values % 1 != 0).any():
        node = values.index[(values % 1 != 0).argmax()]
        raise StoneError(
            f"the label of node {node} is a fraction, but labels are classes: "
            "use whole numbers or text"
        )
    classes, (positions,) = index_nodes(values.astype(str) if values.dtype.kind == "b" else values)
    # -1 is a class only in the usual coding of two classes as -1 and 1, or on a wider scale.
    if len(classes) and classes[0] == -1 and list(classes) != [-1, 1]:
        classes, positions = classes[1:], positions - 1
    codes = np.full(len(column), -1)
    codes[known] = positions
    return codes, tuple(map(str, classes))


def _indicator_matrix(table: pd.DataFrame) -> np.ndarray:
    valid = (table.isin([0, 1, -1]) | table.isna()).all()
    if table.empty or not valid.all():
        culprit = f", and {valid.idxmin()} holds other values than 0 and 1" if len(valid) else ""
        raise StoneError(
            f"the labels have {table.shape[1]} columns besides the id{culprit}: "
            "set `label` to the one to use, or give each label a column of 0 and 1"
        )
    matrix = table.to_numpy(np.float32, na_value=np.nan)
    if not (matrix == 0).any() and (matrix != 1).any():
        raise StoneError("the label columns hold no 0: write 0 where a node lacks the label")
    unknown = ~(matrix >= 0).all(axis=1, keepdims=True)
    return np.where(unknown, -1, matrix).astype(np.int8)
