"""Node ids: their one canonical form and order, whatever type they arrive in.

Ids that are all whole numbers (``7``, ``7.0`` and ``-3``, but not ``007``) sort by value and become
int64 if they fit. Any others are text, kept as written and sorted by code point.
"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone import _core
from stone.errors import StoneError
from stone.graph.spelling import WHOLE_NUMBER, all_match, as_whole_numbers, compose_accents, respell
from stone.runtime.parallel import SPAN, map_ahead, spans

PLAIN_INTEGER = r"^(0|-?[1-9][0-9]*)$"


class Numbering(NamedTuple):
    ids: pd.Index  # sorted and distinct
    positions: list[np.ndarray]  # each column, as int32 positions in ids
    spellings_merged: int = 0


def index_nodes(*columns: Any) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the sorted distinct ids of all columns, and each column as int32 positions in them."""
    return number_nodes(*columns)[:2]


def number_nodes(*columns: Any) -> Numbering:
    """Like ``index_nodes``, and also count the spellings that were merged."""
    arrays = [as_id_column(column) for column in columns]
    if all(pa.types.is_integer(array.type) for array in arrays):
        low, high = _bounds(arrays)
        if high - low <= 2 * sum(map(len, arrays)):
            return _index_by_table(arrays, low, high)
        return _index_by_hash([array.cast(pa.int64()) for array in arrays])
    return _index_by_hash([array.cast(pa.string()) for array in arrays])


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


def _bounds(arrays: list[pa.ChunkedArray]) -> tuple[int, int]:
    ranges = [pc.min_max(array).as_py() for array in arrays if len(array)]
    return min((r["min"] for r in ranges), default=0), max((r["max"] for r in ranges), default=0)


def _index_by_table(arrays: list[pa.ChunkedArray], low: int, high: int) -> Numbering:
    """Integers from a narrow range need neither hashing nor sorting."""
    present = np.zeros(high - low + 1, bool)
    for array in arrays:
        for offsets in _offsets(array, low):
            present[offsets] = True
    position = np.cumsum(present, dtype=np.int32) - 1
    ids = pd.Index(np.flatnonzero(present) + low, name="node")
    return Numbering(ids, list(map_ahead(lambda array: _look_up(position, array, low), arrays)))


def _index_by_hash(arrays: list[pa.ChunkedArray]) -> Numbering:
    """Hash each column on a thread of its own, then merge their distinct values."""
    encoded = list(map_ahead(_encode, arrays))
    codes, distinct = _encode(pa.chunked_array([values for _, values in encoded]))
    ids, rank = _sort_distinct(distinct)
    ranks = np.split(rank[codes], np.cumsum([len(values) for _, values in encoded])[:-1])

    def renumber(i: int) -> np.ndarray:
        positions = encoded[i][0]
        for span in spans(len(positions)):
            positions[span] = ranks[i].take(positions[span])
        return positions

    return Numbering(ids, list(map_ahead(renumber, range(len(arrays)))), len(rank) - len(ids))


def _encode(column: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """Each value's position among the distinct values, and those."""
    if pa.types.is_integer(column.type):
        encoded = column.dictionary_encode().combine_chunks()
        return np.array(encoded.indices), encoded.dictionary

    def buffers(chunk: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        _, offsets, text = chunk.buffers()
        own = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
        return own, np.frombuffer(text or b"", np.uint8)

    codes, offsets, text = _core.number_texts(map(buffers, filter(len, column.chunks)), len(column))
    distinct = pa.LargeStringArray.from_buffers(
        len(offsets) - 1, *map(pa.py_buffer, (offsets, text))
    )
    return codes, distinct.cast(pa.string())


def _offsets(array: pa.ChunkedArray, low: int) -> Iterator[np.ndarray]:
    for chunk in array.chunks:
        values = chunk.to_numpy()
        yield from (np.subtract(values[span], low, dtype=np.int64) for span in spans(len(values)))


def _look_up(table: np.ndarray, array: pa.ChunkedArray, low: int) -> np.ndarray:
    found = np.empty(len(array), np.int32)
    start = 0
    for offsets in _offsets(array, low):
        table.take(offsets, out=found[start : start + len(offsets)], mode="clip")  # unbuffered
        start += len(offsets)
    return found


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
    if order is None:
        rough = _rough_order(distinct)  # UTF-8 byte order is code point order
        order = rough[pc.sort_indices(distinct.take(rough)).to_numpy()]
    rank = np.empty(len(distinct), np.int32)
    rank[order] = np.arange(len(distinct), dtype=np.int32)
    return pd.Index(distinct.take(order).to_pandas(), name="node"), rank[codes]


def _rough_order(values: pa.Array) -> np.ndarray:
    """Sort texts by the first 8 bytes that differ, which spares the full sort its cache misses."""
    if len(values) < SPAN or not pa.types.is_string(values.type):
        return np.arange(len(values))
    texts = values.cast(pa.binary())
    first, last = pc.min_max(texts).as_py().values()
    shared = next((i for i, byte in enumerate(first) if byte != last[i]), len(first))
    padded = pc.binary_join_element_wise(texts, bytes(8), b"")
    keys = pc.binary_slice(padded, shared, shared + 8)
    return np.frombuffer(keys.buffers()[2], ">u8", len(keys)).astype(np.uint64).argsort()
