"""Under ``ulimit -v``, address space that is only reserved counts as if it were used."""

import os
import resource
import sys

_M_ARENA_MAX = -8  # from glibc's malloc.h


def reserve_none_if_capped() -> None:
    """Keep the allocators from reserving what a job needs: Arrow's takes up to a gigabyte at once,
    and glibc's 64 MB for each thread. Their ways are faster, so without a cap they keep them.
    """
    if (
        sys.platform != "linux"
        or resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY
    ):
        return
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has no arenas
        mallopt(_M_ARENA_MAX, 1)
    pool = os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if pool == "system" and (arrow := sys.modules.get("pyarrow")):  # it has read the variable
        arrow.set_memory_pool(arrow.system_memory_pool())
