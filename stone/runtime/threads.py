"""How many threads a job uses."""

import os

from stone.runtime.native import core


def resolve_threads(threads: int | None) -> int:
    """The number of threads to use. None means every core that this process may run on."""
    if threads is not None:
        return core.check_threads(threads)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
