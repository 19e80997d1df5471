import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from stone.errors import StoneError
from stone.runtime import limits

GB = 10**9


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A machine with 8 GB free, whose cgroup files live in the scratch folder."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8 * GB))
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(limits, "CGROUP_MEMBERSHIP", tmp_path / "membership")


def test_the_refusal_gives_the_estimate_the_room_and_the_advice():
    limits.require_memory(7 * GB, "counting", "lower num_walks")
    with pytest.raises(StoneError) as caught:
        limits.require_memory(9.5 * GB, "counting", "lower num_walks")
    expected = "counting needs about 9.5 GB of memory, but 8.0 GB is available: lower num_walks"
    assert str(caught.value) == expected


@pytest.mark.parametrize(
    "files",
    [
        {
            "membership": "0::/jobs/mine\n",
            "jobs/mine/memory.max": "max\n",
            "jobs/memory.max": f"{3 * GB}\n",
            "jobs/memory.current": f"{2 * GB}\n",
            "jobs/memory.stat": f"anon 5\ninactive_file {GB}\n",
        },
        {
            "membership": "5:cpu:/other\n4:memory:/seen/from/the/host\n",
            "memory/memory.limit_in_bytes": f"{3 * GB}\n",
            "memory/memory.usage_in_bytes": f"{GB}\n",
        },
    ],
)
def test_a_cgroup_limit_counts(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert limits.available_memory() == 2 * GB


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces an address-space limit")
def test_an_address_space_limit_counts():
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + GB, before[1]))
    try:
        assert limits.available_memory() == pytest.approx(GB, rel=0.1)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


CAPPED = """
import resource
from concurrent.futures import ThreadPoolExecutor
resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9, resource.RLIM_INFINITY))
import {first}, pandas, psutil, pyarrow, stone

before = psutil.Process().memory_info().vms
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda _: pyarrow.array(list(range(10**5))).cast("string"), range(4)))
print(psutil.Process().memory_info().vms - before)
"""


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces an address-space limit")
@pytest.mark.parametrize("first", ["stone", "pyarrow"])
def test_under_a_cap_the_allocators_leave_the_address_space_to_the_job(first):
    taken = subprocess.check_output([sys.executable, "-c", CAPPED.format(first=first)])
    assert int(taken) < 0.06 * GB
