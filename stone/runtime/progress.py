"""Stage timings and progress bars."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
log = logging.getLogger("stone")


@contextmanager
def stage(name: str, seconds: dict[str, float]) -> Iterator[None]:
    """Log the start of a stage, and add its duration to ``seconds[name]``."""
    log.info("%s ...", name)
    start = time.perf_counter()
    yield
    seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - start


def tracked(items: Iterable[T], name: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on a terminal once a loop has run for two seconds."""
    return tqdm(items, desc=name, total=total, delay=2, leave=False, disable=None)
