"""Give freed memory back to the system. Allocators keep it, and only one of them can reuse it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

RELEASE_BYTES = 2**25


def release_memory() -> None:
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()  # malloc's, which numpy uses too


@contextmanager
def releasing_memory() -> Iterator[None]:
    """Have Arrow use malloc meanwhile, since its own allocator keeps much of what threads free."""
    own = pa.default_memory_pool()
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield
    finally:
        if own.backend_name != "system":  # or a reader on another thread will put it back
            pa.set_memory_pool(own)
        release_memory()


def drained(chunks: deque[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Empty a queue, and release its items' memory along the way."""
    size = 0
    while chunks:
        if (size := size + chunks[0].nbytes) > RELEASE_BYTES:
            release_memory()
            size = 0
        yield chunks.popleft()
