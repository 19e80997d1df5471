import _thread
import dataclasses
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from stone import walk
from stone.errors import StoneError
from stone.graph import Graph
from stone.runtime import limits
from stone.runtime.threads import resolve_threads

PATH = Graph.from_edges([0, 1], [1, 2], [1.0, 2.0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("num_walks", 0),
        ("num_walks", walk.MAX_WALKS + 1),
        ("num_walks", "many"),
        ("length", 0),
        ("length", walk.MAX_LENGTH + 1),
        ("length", 2.5),
        ("length", True),
        ("seed", -1),
        ("seed", 2**70),
        ("seed", None),
        ("threads", 0),
    ],
)
def test_a_bad_setting_is_named_with_its_range(name, value):
    with pytest.raises(StoneError, match=rf"^{name} must be an integer from \d+ to \d+, got .+$"):
        walk.count_patterns(PATH, **{name: value})


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("num_pairs", lambda walker: walker.pairs(-1, 5, 2, 0)),
        ("window", lambda walker: walker.pairs(9, 5, 0, 0)),
        ("draw", lambda walker: walker.pairs(9, 5, 2, -1)),
        ("fanout", lambda walker: walker.sample_neighbours(None, 0, 0)),
        ("nodes", lambda walker: walker.sample_neighbours([3], 1, 0)),
        ("nodes", lambda walker: walker.walks([-1], 1, 1)),
        ("nodes", lambda walker: walker.count([2**32], 1, 1)),
        ("nodes", lambda walker: walker.count([0.5], 1, 1)),
        ("nodes", lambda walker: walker.count([[0]], 1, 1)),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(StoneError, match=f"^{name} must be"):
        call(walk.Walker(PATH))


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("indptr", np.float32([0, 1, 3, 4])),
        ("indptr", np.int32([])),
        ("indices", np.int64([1, 0, 2, 1])),
        ("weights", np.float64([1, 1, 1, 1])),
        ("weights", np.float32([1, 1, 1])),
        *[("weights", np.float32([1, 1, bad, 1])) for bad in (0, -1, np.nan, np.inf)],
    ],
)
def test_a_bad_array_is_named(name, array):
    with pytest.raises(StoneError, match=f"{name} must be"):
        walk.Walker(dataclasses.replace(PATH, **{name: array}))


def test_work_that_cannot_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 10**8)
    walker, nodes = walk.Walker(PATH), np.ones(10**7, int)
    for method in (walker.count, walker.walks):
        with pytest.raises(StoneError, match=r"needs about .* lower num_walks"):
            method(nodes, 100, 10)


def endless_count(device, progress):
    """Few cells and hours of walking."""
    one_edge = Graph.from_edges([0], [1])
    walk.Walker(one_edge, threads=2, device=device).count(np.zeros(10**6, int), 10**6, 10, progress)


def test_progress_rises_and_its_exception_stops_the_count(device):
    reports = []

    def report(done):
        reports.append(done)
        if len(reports) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        endless_count(device, report)
    assert 0 < reports[0] < reports[1] < reports[2] < 10**6


def test_another_thread_runs_during_a_count_and_ctrl_c_stops_it(device):
    # The callback is C code, which neither gives up the GIL nor looks for signals. So the other
    # thread wakes, and is heard, only if the kernel does both.
    reports = []

    def press_ctrl_c():
        while not reports:
            threading.Event().wait(0.01)
        _thread.interrupt_main()

    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        endless_count(device, reports.append)


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs CPU affinity")
def test_the_default_thread_count_honours_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert resolve_threads(None) == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_missing_extension_says_how_to_build_it():
    script = "import sys; sys.modules['stone._core'] = None; import stone.walk"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "make build" in result.stderr.splitlines()[-1]
