"""Refuse work that cannot fit in memory before it starts."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import psutil

from stone.errors import StoneError

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
# Controller folder, limit file, usage file and reclaimable cache, for cgroup versions 2 and 1.
CGROUP_LAYOUTS = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
SMALLER_INPUT = "use a part of it, or a machine with more memory"
ALWAYS_FITS = 2**24  # small jobs skip the look-up


def require_memory(needed_bytes: float, job: str, advice: str) -> None:
    """Raise "``job`` needs about 9 GB of memory, but 2 GB is available: ``advice``" if so."""
    if needed_bytes > ALWAYS_FITS and needed_bytes > (available := available_memory()):
        raise StoneError(
            f"{job} needs about {_readable(needed_bytes)} of memory, "
            f"but {_readable(available)} is available: {advice}"
        )


def available_memory() -> int:
    """Bytes that this process can still take, under the machine's, its own and its cgroup's cap."""
    room = [psutil.virtual_memory().available, *_address_space_room(), *_cgroup_room()]
    return max(0, min(room))


def _address_space_room() -> Iterator[int]:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms


def _cgroup_room() -> Iterator[int]:
    if not CGROUP_MEMBERSHIP.exists():
        return
    for line in CGROUP_MEMBERSHIP.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        if controller not in CGROUP_LAYOUTS:
            continue
        limit_file, usage_file, cache_key = CGROUP_LAYOUTS[controller]
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):  # a limit anywhere above applies too
            folder = CGROUP_ROOT / controller / level
            try:
                limit = int((folder / limit_file).read_text())
                usage = int((folder / usage_file).read_text())
            except (OSError, ValueError):  # not visible from here, or "max"
                continue
            yield limit - usage + _cgroup_statistic(folder / "memory.stat", cache_key)


def _cgroup_statistic(path: Path, key: str) -> int:
    words = path.read_text().split() if path.exists() else []
    return int(words[words.index(key) + 1]) if key in words else 0


def _readable(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
