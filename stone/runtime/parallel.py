"""Spread numpy, scipy and pyarrow calls, which release the GIL, over a few threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa

MAX_THREADS = 8
SPAN = 2**17  # elements whose temporaries stay in the cache

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """The number of threads to use, which follows ``pyarrow.set_cpu_count``."""
    return min(MAX_THREADS, pa.cpu_count())


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Like ``map``, but on threads that work only a few items ahead, which bounds the memory."""
    items = iter(items)
    head = list(islice(items, 2))
    threads = threads or thread_count()
    if len(head) < 2 or threads == 1:
        yield from map(function, chain(head, items))
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in chain(head, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def spans(length: int) -> Iterator[slice]:
    """Cut ``range(length)`` into cache-sized slices."""
    return (slice(start, min(start + SPAN, length)) for start in range(0, length, SPAN))


def sort_in_place(values: np.ndarray) -> np.ndarray:
    """Partition round medians until each thread has a part, and sort the parts."""

    def halve(part: np.ndarray) -> list[np.ndarray]:
        part.partition(len(part) // 2)
        return np.split(part, [len(part) // 2])

    parts = [values]
    while len(parts) < thread_count() and len(parts[0]) > SPAN:
        parts = list(chain.from_iterable(map_ahead(halve, parts)))
    list(map_ahead(np.ndarray.sort, parts))
    return values
