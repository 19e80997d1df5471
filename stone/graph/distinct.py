"""Number the distinct values of a column as its chunks arrive, so that they need not be kept."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from stone import _core


class Distinct:
    """Numbers texts, or int64 values, in order of first appearance. One thread at a time may add.

    >>> seen = Distinct(pa.string())
    >>> seen.add(pa.array(["b", "a", "b"])).tolist(), seen.values().to_pylist()
    ([0, 1, 0], ['b', 'a'])
    """

    def __init__(self, kind: pa.DataType) -> None:
        self._kind, self._table = kind, _core.DistinctTexts()

    def add(self, chunk: pa.Array) -> np.ndarray:
        """Return each value's number."""
        chunk = chunk.cast(self._kind)
        if self._kind == pa.int64():
            offsets = np.arange(0, 8 * len(chunk) + 1, 8, dtype=np.int32)
            return self._table.add(offsets, chunk.to_numpy().view(np.uint8))
        if not len(chunk):
            return np.empty(0, np.int32)
        _, starts, text = chunk.buffers()
        offsets = np.frombuffer(starts, np.int32, len(chunk) + 1, 4 * chunk.offset)
        return self._table.add(offsets, np.frombuffer(text or b"", np.uint8))

    def values(self) -> pa.Array:
        offsets, text = self._table.buffers()
        if self._kind == pa.int64():
            return pa.array(text.view(np.int64))
        buffers = map(pa.py_buffer, (offsets, text))
        return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers).cast(self._kind)
