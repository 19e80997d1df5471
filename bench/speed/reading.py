"""Time reading an edge list into a Graph, beside pandas.read_csv only parsing the same file."""

from __future__ import annotations

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bench.graphs import power_law
from bench.tables import markdown
from stone.data import read_graph

# File name and separator
CASES = {
    "integer ids": ("integers.csv", ","),
    "integer ids, spaces": ("spaces.txt", " "),
    "integer ids, gzip": ("integers.csv.gz", ","),
    "integer ids, weights": ("weights.csv", ","),
    "text ids": ("text.csv", ","),
}


def write_edges(edges: np.ndarray, path: Path, separator: str) -> None:
    columns = {"source": pa.array(edges[:, 0]), "target": pa.array(edges[:, 1])}
    if path.stem == "text":
        for name, ids in columns.items():
            columns[name] = pc.binary_join_element_wise("user", ids.cast(pa.string()), "_")
    if path.stem == "weights":
        columns["weight"] = np.random.default_rng(0).uniform(1, 100, len(edges)).round(3)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none"
    )
    with pa.output_stream(path) as file:
        file.write(f"{separator.join(columns)}\n".encode())
        pyarrow.csv.write_csv(pa.table(columns), file, options)


def measure(read: Callable[[], object]) -> tuple[float, ...]:
    """Seconds, CPU seconds, and the process's peak resident bytes (NaN except on Linux)."""
    start, start_cpu = time.perf_counter(), time.process_time()
    read()
    seconds = time.perf_counter() - start, time.process_time() - start_cpu
    if not psutil.LINUX:
        return *seconds, float("nan")
    status = Path("/proc/self/status").read_text().split()  # ru_maxrss would count the parent
    return *seconds, 1024 * int(status[status.index("VmHWM:") + 1])


def in_new_process(read: Callable[[], object]) -> tuple[float, ...]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, read).result()


def table(quick: bool) -> str:
    count, repeats = (200_000, 1) if quick else (10_000_000, 3)
    edges = power_law(count // 10, count, seed=0)
    np.random.default_rng(0).shuffle(edges.view("V16").ravel())  # sorted rows would be easier
    rows = []
    for case, (name, separator) in list(CASES.items())[: 1 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / name
            write_edges(edges, path, separator)
            readers = partial(pd.read_csv, path, sep=separator), partial(read_graph, path)
            runs = [[in_new_process(read) for read in readers] for _ in range(repeats)]
        (parse, parse_cpu, _), (ours, cpu, peak) = np.min(runs, axis=0)
        figures = (parse, ours, ours / parse, cpu / parse_cpu, peak / 1e9)
        rows.append([case, *(f"{value:.2f}" for value in figures)])
    titles = ["file", "`read_csv` s", "`read_graph` s", "ratio", "ratio of CPU time", "peak GB"]
    return markdown(titles, rows)
