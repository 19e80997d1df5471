"""Node ids: their one canonical form and order, whatever type they arrive in.

Ids that are all whole numbers (``7``, ``7.0`` and ``-3``, but not ``007``) sort by value and become
int64 if they fit. Any others are text, kept as written and sorted by code point.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from decimal import Decimal
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.errors import StoneError
from stone.graph.distinct import Distinct
from stone.graph.release import drained
from stone.graph.spelling import WHOLE_NUMBER, all_match, as_whole_numbers, compose_accents, respell
from stone.runtime.parallel import SPAN, map_ahead, spans
from stone.runtime.progress import tracked

PLAIN_INTEGER = r"^(0|-?[1-9][0-9]*)$"


class Numbering(NamedTuple):
    ids: pd.Index  # sorted and distinct
    positions: list[np.ndarray]  # each column, as int32 positions in ids
    spellings_merged: int = 0
    ends: np.ndarray | None = None  # the (edges, 2) array of which the first positions are views

    def take_ends(self) -> np.ndarray:
        """Remove the positions, and return the first two columns side by side in one array."""
        source, target, *_ = self.positions
        self.positions.clear()
        if self.ends is not None and source.base is target.base is self.ends:
            return self.ends
        return paired(source, target)


def paired(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    ends = np.empty((len(source), 2), np.int32)
    ends[:, 0], ends[:, 1] = source, target
    return ends


def index_nodes(*columns: Any) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the sorted distinct ids of all columns, and each column as int32 positions in them."""
    return number_nodes(*columns)[:2]


def number_nodes(*columns: Any) -> Numbering:
    """Like ``index_nodes``, and also count the spellings that were merged."""
    arrays = [as_id_column(column) for column in columns]
    ids, outputs, merged = _number([pa.table([array], ["0"]) for array in arrays])
    return Numbering(ids, [output[:, 0] for output in outputs], merged)


def number_edges(columns: list[Any], texts: pa.Array | None = None) -> Numbering:
    """Like ``number_nodes``, for sources, targets and any further columns.

    It empties the list, to free each part of a column that it has done. Given ``texts``, the
    columns hold positions in those.
    """
    tables = [pa.table([*map(as_id_column, columns[:2])], ["0", "1"])]
    tables += [pa.table([as_id_column(column)], ["0"]) for column in columns[2:]]
    columns.clear()
    ids, outputs, merged = _number(tables, texts)
    return Numbering(ids, [column for output in outputs for column in output.T], merged, outputs[0])


def locate(wanted: Any, ids: pd.Index) -> np.ndarray:
    """Return the position in ``ids`` of each wanted id, or -1. The text "7" finds the number 7."""
    needles, known = as_id_column(wanted), as_id_column(ids)
    if pa.types.is_integer(needles.type) and pa.types.is_integer(known.type):
        return _positions(needles.cast(pa.int64()), known.cast(pa.int64()))
    needles, known = (column.cast(pa.string()).combine_chunks() for column in (needles, known))
    found = _positions(needles, known)
    if (missed := found < 0).any():
        plain = as_whole_numbers if all_match(known, WHOLE_NUMBER) else compose_accents
        found[missed] = _positions(plain(needles.filter(pa.array(missed))), plain(known))
    return found


def _positions(needles: Any, known: Any) -> np.ndarray:
    return np.array(pc.index_in(needles, value_set=known).fill_null(-1))


def as_id_column(values: Any) -> pa.ChunkedArray:
    """Return ``values`` as signed integers or text, with none missing."""
    column = _as_arrow(values)
    if len(column) == 0:
        return pa.chunked_array([], pa.int64())
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.null_count:
        row = pc.index(column.is_null(), True).as_py()
        raise StoneError(f"row {row + 1} has no node id: fill it in or remove the row")
    if pa.types.is_signed_integer(column.type):
        return column
    if pa.types.is_unsigned_integer(column.type) and pc.max(column).as_py() < 2**63:
        return column.cast(pa.int64())
    try:
        return column.cast(pa.int64() if pa.types.is_floating(column.type) else pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise StoneError(
            f"node ids must be whole numbers or text, but these are {column.type}: "
            "convert them, or choose other columns"
        ) from None


def _as_arrow(values: Any) -> pa.ChunkedArray:
    if isinstance(values, pa.ChunkedArray):
        return values
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = None
    if array is None or pa.types.is_nested(array.type):  # mixed types, huge integers, tuples
        array = pa.array([None if pd.isna(value) is True else str(value) for value in values])
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _number(
    tables: list[pa.Table], texts: pa.Array | None = None
) -> tuple[pd.Index, list[np.ndarray], int]:
    """Replace each table of ids by an array of positions. Also count the merged spellings."""
    outputs = [np.empty(table.shape, np.int32) for table in tables]
    are_integers = all(pa.types.is_integer(kind) for t in tables for kind in t.schema.types)
    low, high = _bounds(tables) if are_integers else (0, 0)
    is_narrow = are_integers and high - low <= 2 * sum(output.size for output in outputs)
    queues = [deque(table.to_batches(SPAN)) for table in tables]
    tables.clear()

    def fill(convert: Callable[[pa.Array], np.ndarray], threads: int | None = None) -> None:
        def write(task: tuple[pa.RecordBatch, np.ndarray]) -> None:
            for chunk, column in zip(task[0].columns, task[1].T, strict=True):
                column[:] = convert(chunk)

        for queue, output in zip(queues, outputs, strict=True):
            parts = np.split(output, list(accumulate(map(len, queue))))
            tasks = zip(drained(queue), parts, strict=False)
            shown = tracked(tasks, "numbering nodes", len(queue)) if len(queue) > 1 else tasks
            list(map_ahead(write, shown, threads))

    if is_narrow:  # these need neither hashing nor sorting
        present = np.zeros(high - low + 1, bool)
        chunks = (chunk for queue in queues for batch in queue for chunk in batch.columns)
        list(map_ahead(lambda chunk: present.put(_offsets(chunk, low), True), chunks))
        ids, position, merged = _order_present(present, low, texts)
        fill(lambda chunk: position.take(_offsets(chunk, low)))
        return ids, outputs, merged

    seen = Distinct(pa.int64() if are_integers else pa.string())
    fill(seen.add, threads=1)
    written = seen.values() if texts is None else texts.take(seen.values())
    del seen
    ids, rank = _sort_distinct(written)
    parts = (output[span] for output in outputs for span in spans(len(output)))
    list(map_ahead(lambda part: rank.take(part, out=part), parts))
    return ids, outputs, len(rank) - len(ids)


def _bounds(tables: list[pa.Table]) -> tuple[int, int]:
    ranges = [pc.min_max(column).as_py() for table in tables if len(table) for column in table]
    return min((r["min"] for r in ranges), default=0), max((r["max"] for r in ranges), default=0)


def _offsets(chunk: pa.Array, low: int) -> np.ndarray:
    return np.subtract(chunk.to_numpy(), low, dtype=np.int64)


def _order_present(
    present: np.ndarray, low: int, texts: pa.Array | None
) -> tuple[pd.Index, np.ndarray, int]:
    """The ids, the position among them of each value from ``low`` on, and the merged spellings."""
    values = np.flatnonzero(present)
    values += low
    position = np.empty(len(present), np.int32)
    if texts is None:
        position[present] = np.arange(len(values), dtype=np.int32)
        return pd.Index(values, name="node", copy=False), position, 0
    ids, position[present] = _sort_distinct(
        texts if len(texts) == len(values) else texts.take(values)
    )
    return ids, position, len(values) - len(ids)


def _sort_distinct(written: pa.Array) -> tuple[pd.Index, np.ndarray]:
    """Return the ids in order, and the position among them of each distinct value as written."""
    order: Any = None
    distinct, codes = written, slice(None)
    if pa.types.is_string(written.type):
        if not (respelled := respell(written)).equals(written):
            encoded = respelled.dictionary_encode()
            distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
        if all_match(distinct, PLAIN_INTEGER):
            try:
                distinct = distinct.cast(pa.int64())
            except pa.ArrowInvalid:  # past 64 bits they stay text, but still sort by value
                order = np.argsort(np.array([Decimal(text) for text in distinct.to_pylist()]))
    order = _sort_order(distinct) if order is None else order
    rank = np.empty(len(distinct), np.int32)
    rank[order] = np.arange(len(distinct), dtype=np.int32)
    return pd.Index(distinct.take(order).to_pandas(), name="node"), rank[codes]


def _sort_order(values: pa.Array) -> np.ndarray:
    """UTF-8 byte order is code point order. The first 8 bytes that differ settle most of it."""
    if not pa.types.is_string(values.type):
        return values.to_numpy().argsort()
    if len(values) < SPAN:
        return pc.sort_indices(values).to_numpy()
    texts = values.cast(pa.binary())
    first, last = pc.min_max(texts).as_py().values()
    shared = next((i for i, byte in enumerate(first) if byte != last[i]), len(first))
    padded = pc.binary_join_element_wise(texts, bytes(8), b"")
    starts = pc.binary_slice(padded, shared, shared + 8)
    keys = np.frombuffer(starts.buffers()[2], ">u8", len(starts)).astype(np.uint64)
    order = keys.argsort()
    same = np.diff(keys[order]) == 0
    tied = np.append(same, False) | np.append(False, same)
    order[tied] = order[tied][pc.sort_indices(values.take(order[tied])).to_numpy()]
    return order
