"""Decides whether walks are counted on the CPU or on a GPU. It never loads torch."""

import functools
import itertools
import warnings
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from stone.errors import StoneError
from stone.runtime.native import core


class DeviceChoice(NamedTuple):
    """Where walks are counted, and why."""

    name: str  # "cpu" or "cuda"
    reason: str


def choose_device(device: str) -> DeviceChoice:
    """Turn a setting of "auto", "cpu" or "cuda" into a device, with the reason for it.

    "auto" takes a GPU only after its counts on a small sample have matched the CPU's.
    It warns when it has to leave a GPU unused. "cpu" never touches CUDA.

    >>> choose_device("cpu")
    DeviceChoice(name='cpu', reason='device=cpu was asked for')
    """
    if device not in ("auto", "cpu", "cuda"):
        raise StoneError(f"device must be auto, cpu or cuda, got {device!r}")
    if device == "cpu":
        return DeviceChoice("cpu", "device=cpu was asked for")
    if device == "auto":
        return _choose_for_auto(core.cuda_device())
    if problem := core.cuda_problem():
        raise StoneError(f"device=cuda cannot run: {problem}; or set device=cpu")
    return DeviceChoice("cuda", f"device=cuda was asked for, and runs on {core.cuda_device()}")


def resolve_device(device: str) -> str:
    """The name of the device that ``choose_device`` picks: "cpu" or "cuda"."""
    return choose_device(device).name


@functools.cache
def _choose_for_auto(gpu: str) -> DeviceChoice:
    """Each GPU is checked once. ``gpu`` is empty where there is no sign of one."""
    problem = core.cuda_problem() or _fault_on_sample()
    if not problem:
        return DeviceChoice("cuda", f"{gpu} matched the CPU's counts on a sample")
    if gpu:
        problem = f"{gpu} cannot be used: {problem}"
        warnings.warn(f"device=auto counts walks on the CPU, because {problem}", stacklevel=3)
    return DeviceChoice("cpu", problem)


def _fault_on_sample() -> str:
    try:
        found = _sample_counts(on_gpu=True)
    except (RuntimeError, MemoryError, StoneError) as error:
        return str(error)
    matches = all(map(np.array_equal, found, _sample_counts(on_gpu=False)))
    return "" if matches else "its counts differ from the CPU's"


def _sample_counts(on_gpu: bool) -> list[np.ndarray]:
    """Counts on a small graph, with and without dead ends, through every variant of the kernel."""
    size = 200
    nodes = np.arange(size)
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((size, size), np.float32) * (rng.random((size, size)) < 6 / size), 1)
    undirected = sp.csr_array(upper + upper.T)
    directed = sp.csr_array(np.where(nodes[:, None] % 10 == 0, 0, upper + upper.T))

    def prepare(graph: sp.csr_array, offset_type: type, weighted: bool) -> core.Walker:
        indptr, indices = graph.indptr.astype(offset_type), graph.indices.astype(np.int32)
        weights = graph.data if weighted else None
        return core.Walker(indptr, indices, weights, seed=0, threads=1, on_gpu=on_gpu)

    arrays: list[np.ndarray] = []
    for variant in itertools.product((np.int32, np.int64), (False, True)):
        walker = prepare(directed, *variant)
        for length in (10, core.MAX_LENGTH):
            arrays += walker.count(nodes, 100, length, lambda nodes_done: None)
            arrays += walker.count(
                nodes, 100, length, lambda nodes_done: None, arrays[-1][::2].copy()
            )
        arrays.append(prepare(undirected, *variant).returns(nodes, 100, 8, lambda nodes_done: None))
    return arrays
