"""Time ``python -m stone.run`` as a user would see it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

# A child's peak memory starts from its parent's, so a small process in between does the waiting.
_WAITER = (
    "import os, resource, sys; status = os.spawnv(os.P_WAIT, sys.argv[1], sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    metrics: dict[str, Any]

    @property
    def fit_seconds(self) -> float:
        others = ("reading", "evaluation", "report", "writing")
        return sum(spent for name, spent in self.metrics["seconds"].items() if name not in others)


def timed_command(out: Path, *arguments: str, ranks: int = 1, succeeds: bool = True) -> Timing:
    launcher = [
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        f"--nproc-per-node={ranks}",
    ]
    command = [
        sys.executable,
        *launcher * (ranks > 1),
        "-m",
        "stone.run",
        f"out='{out}'",
        *arguments,
    ]
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _WAITER, *command], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if succeeds and done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed: {done.stderr[-2000:]}")
    unit = 1 if os.uname().sysname == "Darwin" else 1024
    metrics = (
        json.loads((out / "metrics.json").read_text()) if (out / "metrics.json").exists() else {}
    )
    return Timing(seconds, int(done.stdout.split()[-1]) * unit / 1e9, metrics)


def edge_file(path: Path, edges: np.ndarray, weights: np.ndarray | None = None) -> list[str]:
    """Write an edge list with ids 0 … n−1, and return the arguments that read it."""
    used = np.bincount(edges.ravel()) > 0
    source, target = (np.cumsum(used, dtype=np.int32) - 1)[edges.T]
    columns = {"source": source, "target": target} | (
        {} if weights is None else {"weight": weights}
    )
    pyarrow.csv.write_csv(pa.table(columns), path)
    return ["dataset=file", f"dataset.edges='{path}'"]
