"""Stage timings and progress bars."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
log = logging.getLogger("stone")
_BAR = {"delay": 2, "leave": False, "disable": None}


@contextmanager
def stage(name: str, seconds: dict[str, float]) -> Iterator[None]:
    """Log the start of a stage, and add its duration to ``seconds[name]``."""
    log.info("%s ...", name)
    start = time.perf_counter()
    yield
    seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start


def tracked(items: Iterable[T], name: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on a terminal once a loop has run for two seconds."""
    return tqdm(items, desc=name, total=total, **_BAR)


def counter(name: str, total: int) -> tqdm:
    """The same bar for work that is no loop. Call its ``update`` after each step."""
    return tqdm(desc=name, total=total, **_BAR)


@contextmanager
def reporter(name: str, total: int) -> Iterator[Callable[[int], object]]:
    """The same bar for a kernel, which reports how much it has done in all."""
    with counter(name, total) as bar:
        yield lambda done: bar.update(done - bar.n)
