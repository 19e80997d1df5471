"""Attach features to a graph, and join any node data to it: tables by id, bare arrays by row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from stone.errors import StoneError
from stone.graph.cell_types import as_floats, typed_table
from stone.graph.columns import ID_NAME, matching
from stone.graph.feature_columns import (
    far_from_zero,
    feature_names,
    list_name,
    positional_names,
    with_id_codes_as_text,
)
from stone.graph.graph import Graph
from stone.graph.ids import locate
from stone.runtime.limits import require_memory
from stone.runtime.parallel import SPAN

# A key of a table's ``attrs``: where each column stood, from 0, before the ids were taken out.
PLACES = "places"


def with_features(graph: Graph, features: Any) -> Graph:
    """Attach a table with node ids, or an array or sparse matrix for ids 0 … n−1."""
    table = table_by_id(features)
    if table is None:
        array = one_row_per_node(graph, features, "features")
        matrix = _feature_matrix(array)
        if sp.issparse(matrix) or _loses_nothing(matrix, [array.dtype]):
            return _checked_finite(
                replace(graph, features=matrix, feature_names=None, feature_table=None)
            )
        table = pd.DataFrame(array, graph.ids, copy=False)

    has_names = not isinstance(table.columns, pd.RangeIndex)
    names = pd.Index(map(str, table.columns) if has_names else positional_names(table.shape[1]))
    table = with_id_codes_as_text(_with_distinct_names(typed_table(table.set_axis(names, axis=1))))
    rows, unused_rows = row_of_each_node(graph, table, "features")
    table = table.reset_index(drop=True).reindex(rows).reset_index(drop=True)

    used = feature_names(table)
    matrix = _as_matrix(table[used])
    is_plain = len(used) == table.shape[1] and _loses_nothing(matrix, set(table.dtypes))
    graph = replace(graph, features=matrix, feature_names=tuple(used))
    graph = replace(_checked_finite(graph), feature_table=None if is_plain else table)
    return replace(graph, feature_names=graph.feature_names if has_names else None).with_notes(
        nodes_without_features=int(np.count_nonzero(rows < 0)),
        unused_feature_rows=unused_rows,
        unused_feature_columns=[*dict.fromkeys(map(list_name, table.columns.drop(used)))],
    )


def table_by_id(data: Any) -> pd.DataFrame | None:
    """A pandas, polars or Arrow table as a DataFrame indexed by node id; None for anything else."""
    if not isinstance(data, pd.DataFrame | pd.Series):
        if hasattr(data, "collect_schema") and not hasattr(data, "shape"):  # a polars LazyFrame
            data = data.collect()
        if not (hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema")):
            return None
        data = pa.table(data).to_pandas()
        if isinstance(data.index, pd.RangeIndex) and not _id_columns(data):
            # These libraries have no index, so the ids are in the first column, as in a file.
            return without_columns(data, [0]).set_axis(pd.Index(data.iloc[:, 0]))
    table = data.to_frame() if isinstance(data, pd.Series) else data
    id_columns = _id_columns(table)
    if table.index.name is None and len(id_columns) == 1 and table.shape[1] > 1:
        return without_columns(table, id_columns).set_axis(pd.Index(table.iloc[:, id_columns[0]]))
    return table


def without_columns(table: pd.DataFrame, dropped: list[int]) -> pd.DataFrame:
    """The table's other columns, which remember their ``PLACES``."""
    kept = np.delete(np.arange(table.shape[1]), dropped)
    rest = table.iloc[:, kept]
    rest.attrs = {PLACES: tuple(kept.tolist())}
    return rest


def _id_columns(table: pd.DataFrame) -> list[int]:
    return matching(ID_NAME, list(map(str, table.columns)))


def _with_distinct_names(table: pd.DataFrame) -> pd.DataFrame:
    """A repeated name gets a number, as when pandas reads a file: x, x.1, x.2."""
    if table.columns.is_unique:
        return table
    repeats = table.columns.to_series().groupby(level=0).cumcount()
    names = [f"{name}.{count}" if count else name for name, count in repeats.items()]
    return _with_distinct_names(table.set_axis(names, axis=1))


def _as_matrix(table: pd.DataFrame) -> np.ndarray:
    if any(dtype.kind != "f" for dtype in set(table.dtypes)):
        table = pd.DataFrame(
            {name: as_floats(column) for name, column in table.items()}, copy=False
        )
    matrix = np.empty(table.shape, np.float32)
    step = max(4096, SPAN // max(1, table.shape[1]))  # rows that are transposed within the cache
    with np.errstate(over="ignore"):
        for start in range(0, len(table), step):
            matrix[start : start + step] = table.iloc[start : start + step].to_numpy("f4")
    return matrix


def _loses_nothing(matrix: np.ndarray, dtypes: Any) -> bool:
    """Whether a float32 matrix says all that columns of these types said."""
    if any(dtype.kind == "M" or isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return False
    is_exact = all(np.can_cast(dtype, np.float32) for dtype in dtypes)
    return not np.isnan(matrix.min(initial=0)) and (is_exact or not far_from_zero(matrix).any())


def one_row_per_node(graph: Graph, data: Any, what: str) -> Any:
    array = data if sp.issparse(data) else np.asarray(data, object if _is_list(data) else None)
    by_id = f"give the {what} as a table with the node ids"
    if graph.order is not None:
        by_id += ", such as pandas.DataFrame(values, index=list(graph))"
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


def row_of_each_node(graph: Graph, table: pd.DataFrame, what: str) -> tuple[np.ndarray, int]:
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
    """Refuse infinite features, and empty cells in a sparse matrix, where absent means zero."""
    features: Any = graph.features
    if sp.issparse(features):
        if np.isfinite(features.data).all():
            return graph
        entries = features.tocoo()
        row, column = (at[np.isfinite(entries.data).argmin()] for at in entries.coords)
    else:
        if not (infinite := np.isinf(features)).any():
            return graph
        row, column = np.unravel_index(infinite.argmax(), infinite.shape)
    name = (
        graph.feature_names[column].removeprefix("column ") if graph.feature_names else column + 1
    )
    raise StoneError(
        f"feature {name} of node {graph.ids[row]} is not finite ({features[row, column]}): "
        "give a number below 3e38 in size, or remove the column"
    )
