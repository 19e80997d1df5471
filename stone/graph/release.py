"""Give freed memory back to the system. Allocators keep it, and only one of them can reuse it."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Iterator

import pyarrow as pa

RELEASE_BYTES = 2**25


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # only glibc has it, or needs it
        trim(0)


def drained(chunks: deque[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Empty a queue, and release its items' memory along the way."""
    size = 0
    while chunks:
        if (size := size + chunks[0].nbytes) > RELEASE_BYTES:
            release_memory()
            size = 0
        yield chunks.popleft()
