"""What only shows in a file of many blocks: several threads, memory and progress."""

import gzip
import io
import platform
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
import scipy.sparse as sp
from tqdm import tqdm

from stone.data import read_graph
from stone.data.readers import text
from stone.graph import Graph
from stone.graph.release import release_memory

NODES, EDGES = 30_000, 600_000
SPELLINGS = {
    "narrow": lambda ids: ids + 5,
    "wide": lambda ids: ids * 10**12,
    "text": lambda ids: "user" + pd.Series(ids).astype(str).str.zfill(12),
}


@pytest.fixture(scope="module")
def ends():
    return np.random.default_rng(0).integers(NODES, size=(2, EDGES))


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("directed", [False, True])
def test_a_large_list_gives_the_matrix_that_scipy_builds(
    tmp_path, monkeypatch, ends, spelling, directed
):
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    source, target = map(SPELLINGS[spelling], ends)
    table = pa.table({"source": source, "target": target})
    pa.csv.write_csv(table, tmp_path / "e.csv", pa.csv.WriteOptions(quoting_style="none"))
    expected = sp.coo_array((ends[0] != ends[1], tuple(ends))).tocsr()
    expected = expected if directed else expected + expected.T
    expected.eliminate_zeros()
    for graph in (
        read_graph(tmp_path / "e.csv", directed=directed),
        Graph.from_edges(source, target, directed=directed),
    ):
        assert list(graph.ids) == list(SPELLINGS[spelling](np.arange(NODES)))
        assert np.array_equal(graph.indptr, expected.indptr)
        assert np.array_equal(graph.indices, expected.indices)


def test_building_a_graph_takes_little_more_memory_than_the_graph(monkeypatch, ends):
    monkeypatch.setattr(pa, "cpu_count", lambda: 1)
    for module in ("stone.runtime.parallel", "stone.graph.ids"):
        monkeypatch.setattr(f"{module}.SPAN", 4096)
    tracemalloc.start()
    graph = Graph.from_edges(*ends)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * graph.indices.nbytes


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators need no help")
def test_memory_that_was_freed_goes_back_to_the_system():
    pieces = [np.ones(2**12) for _ in range(4000)]  # too small for malloc to map each by itself
    held, kept = psutil.Process().memory_info().rss, pieces[::100] + pieces[-1:]
    del pieces
    release_memory()
    assert held - psutil.Process().memory_info().rss > 2000 * kept[0].nbytes


@pytest.mark.parametrize(("name", "pack"), [("e.csv", bytes), ("e.csv.gz", gzip.compress)])
def test_a_long_read_shows_the_time_left(write, monkeypatch, name, pack):
    screen = io.StringIO()
    screen.isatty = lambda: True

    def at_once(wrap, *arguments, **settings):
        return wrap(*arguments, **settings | {"delay": 0, "mininterval": 0, "file": screen})

    monkeypatch.setattr(text, "QUICK_BYTES", 0)
    monkeypatch.setattr(tqdm, "wrapattr", partial(at_once, tqdm.wrapattr))
    read_graph(write(pack(b"source,target\n1,2\n"), name))
    assert f"reading {name}: 100%" in screen.getvalue()
    assert "<00:00" in screen.getvalue()
