"""Attach features and labels to a graph: tables by node id, and bare arrays by row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph.columns import ID_NAME, LABEL_NAME, matching
from stone.graph.graph import Graph
from stone.graph.ids import index_nodes, locate
from stone.runtime.limits import require_memory


def with_features(graph: Graph, features: Any) -> Graph:
    """Attach a DataFrame indexed by node id, or an array or sparse matrix for ids 0 … n−1."""
    if not isinstance(features, pd.DataFrame | pd.Series):
        matrix = _feature_matrix(_one_row_per_node(graph, features, "features"))
        return _checked_finite(replace(graph, features=matrix, feature_names=None))

    table = _indexed_by_id(features).infer_objects()
    is_number = np.array([dtype.kind in "biuf" for dtype in table.dtypes], bool)
    if not is_number.any():
        raise StoneError("no column of the features is numeric: give each node's id, then numbers")
    rows, unused_rows = _row_of_each_node(graph, table, "features")
    if (rows < 0).any():
        raise StoneError(
            f"node {graph.ids[rows.argmin()]} has no feature row ({(rows < 0).sum():,} of "
            f"{len(rows):,} nodes have none): add a row for each, with the id as the edges write it"
        )
    values = table.loc[:, is_number].to_numpy(np.float64, na_value=np.nan)[rows]
    names = tuple(map(str, table.columns[is_number]))
    has_names = not isinstance(table.columns, pd.RangeIndex)
    graph = replace(
        graph, features=_feature_matrix(values), feature_names=names if has_names else None
    )
    return _checked_finite(graph).with_notes(
        unused_feature_rows=unused_rows,
        unused_feature_columns=list(map(str, table.columns[~is_number])),
    )


def with_labels(graph: Graph, labels: Any) -> Graph:
    """Attach one class per node, or several 0/1 columns. Missing values and -1 mean unknown."""
    is_table = isinstance(labels, pd.DataFrame | pd.Series)
    if is_table:
        table = _indexed_by_id(labels)
    else:
        array = _one_row_per_node(graph, labels, "labels")
        table = pd.DataFrame(array.toarray() if sp.issparse(array) else array)
    names = list(map(str, table.columns))
    called_label = matching(LABEL_NAME, names)
    unused_columns = [names[i] for i in range(len(names)) if [i] != called_label]
    if len(called_label) == 1:
        table = table.iloc[:, called_label]
        graph = graph.with_notes(unused_label_columns=unused_columns)

    rows, unused_rows = _row_of_each_node(graph, table, "labels")
    if table.shape[1] == 1:
        codes, label_names = _class_codes(table.iloc[:, 0])
    else:
        codes, label_names = _indicator_matrix(table), tuple(names)
    codes = codes[rows]
    codes[rows < 0] = -1
    graph = replace(graph, labels=codes, label_names=label_names)
    return graph.with_notes(unused_label_rows=unused_rows)


def _indexed_by_id(data: pd.DataFrame | pd.Series) -> pd.DataFrame:
    table = pd.DataFrame(data)
    id_columns = matching(ID_NAME, list(map(str, table.columns)))
    if table.index.name is None and len(id_columns) == 1 and table.shape[1] > 1:
        return table.set_index(table.columns[id_columns[0]])
    return table


def _one_row_per_node(graph: Graph, data: Any, what: str) -> Any:
    array = data if sp.issparse(data) else np.asarray(data, object if _is_list(data) else None)
    by_id = f"give the {what} as a table with the node ids"
    if not graph.ids.equals(pd.RangeIndex(graph.num_nodes)):
        raise StoneError(
            f"a bare array of {what} needs the ids 0 to n−1, but these {graph.num_nodes:,} nodes "
            f"run from {graph.ids[0]} to {graph.ids[-1]}: {by_id}"
        )
    if array.ndim not in (1, 2) or array.shape[0] != graph.num_nodes or 0 in array.shape:
        raise StoneError(
            f"the {what} have shape {array.shape}, but there are {graph.num_nodes:,} nodes: "
            f"give one row per node, or {by_id}"
        )
    return array.reshape(graph.num_nodes, -1)


def _is_list(data: Any) -> bool:
    # Left to itself, numpy would turn the NaN in ["a", nan] into text.
    return isinstance(data, list | tuple)


def _row_of_each_node(graph: Graph, table: pd.DataFrame, what: str) -> tuple[np.ndarray, int]:
    """Each node's row in the table, or -1; and the number of rows that belong to no node."""
    nodes = locate(table.index, graph.ids)
    known = np.flatnonzero(nodes >= 0)
    if not len(known):
        example = f" (the first is {table.index[0]})" if len(table) else ""
        raise StoneError(
            f"no id of the {what}{example} is a node of the graph: "
            "write the ids as the edges do, in a column called node"
        )
    _refuse_shifted_ids(graph, table.index, what)
    rows = np.full(graph.num_nodes, -1)
    rows[nodes[known]] = known
    repeats = known[rows[nodes[known]] != known]
    if len(repeats):
        hashes = pd.util.hash_pandas_object(table, index=False).to_numpy()
        differing = repeats[hashes[repeats] != hashes[rows[nodes[repeats]]]]
        if len(differing):
            raise StoneError(
                f"node {table.index[differing[0]]} has several rows of {what} that differ: keep one"
                + ", or give each label a column of 0 and 1" * (what == "labels")
            )
    return rows, len(table) - len(known)


def _refuse_shifted_ids(graph: Graph, ids: pd.Index, what: str) -> None:
    """Ids counted from 0 on one side and 1 on the other would match, each to the wrong node."""
    if len(ids) == graph.num_nodes and ids.dtype.kind == graph.ids.dtype.kind == "i":
        ranges = [(int(side.min()), int(side.max())) for side in (ids, graph.ids)]
        if sorted(ranges) == [(0, len(ids) - 1), (1, len(ids))]:
            raise StoneError(
                f"the {what} count nodes from {ranges[0][0]}, but the graph from {ranges[1][0]}: "
                "write the ids as the edges do"
            )


def _feature_matrix(values: Any) -> np.ndarray | sp.csr_array:
    if sp.issparse(values) and values.dtype.kind in "biuf":
        advice = "use fewer features"
        require_memory(8 * values.shape[1], f"{values.shape[1]:,} feature columns", advice)
        matrix = sp.csr_array(values, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        return matrix
    try:
        if values.dtype.kind not in "biufO":
            raise TypeError(f"these are {values.dtype}")
        with np.errstate(over="ignore"):
            return np.array(values, np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise StoneError(
            f"features must be real numbers, as many for each node ({error})"
        ) from None


def _checked_finite(graph: Graph) -> Graph:
    features: Any = graph.features
    if np.isfinite(features.data if sp.issparse(features) else features).all():
        return graph
    entries = sp.coo_array(features)
    bad = np.isfinite(entries.data).argmin()
    row, column = entries.row[bad], entries.col[bad]
    name = graph.feature_names[column] if graph.feature_names else column + 1
    raise StoneError(
        f"feature {name} of node {graph.ids[row]} is missing or not finite ({entries.data[bad]}): "
        "fill in a number below 3e38 in size, or remove the column"
    )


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
            "call the one to use label, or give each label a column of 0 and 1"
        )
    matrix = table.to_numpy(np.float32, na_value=np.nan)
    if not (matrix == 0).any() and (matrix != 1).any():
        raise StoneError("the label columns hold no 0: write 0 where a node lacks the label")
    unknown = ~(matrix >= 0).all(axis=1, keepdims=True)
    return np.where(unknown, -1, matrix).astype(np.int8)
