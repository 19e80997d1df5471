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
    "cpu" never touches CUDA.

    >>> choose_device("cpu")
    DeviceChoice(name='cpu', reason='device=cpu was asked for')
    """
    if device not in ("auto", "cpu", "cuda"):
        raise StoneError(f"device must be auto, cpu or cuda, got {device!r}")
    if device == "auto":
        return _choose_for_auto()
    if device == "cuda" and (problem := core.cuda_problem()):
        raise StoneError(f"device=cuda cannot run: {problem}; or set device=cpu")
    return DeviceChoice(device, f"device={device} was asked for")


def resolve_device(device: str) -> str:
    """The name of the device that ``choose_device`` picks: "cpu" or "cuda"."""
    return choose_device(device).name


@functools.cache
def _choose_for_auto() -> DeviceChoice:
    if problem := core.cuda_problem():
        return DeviceChoice("cpu", problem)
    try:
        if all(map(np.array_equal, _sample_counts(on_gpu=True), _sample_counts(on_gpu=False))):
            return DeviceChoice("cuda", "the GPU matched the CPU's counts on a sample")
        fault = "its counts differ from the CPU's"
    except (RuntimeError, MemoryError) as error:
        fault = str(error)
    warnings.warn(f"the GPU failed its check, so device=auto uses the CPU: {fault}", stacklevel=3)
    return DeviceChoice("cpu", f"the GPU failed its check: {fault}")


def _sample_counts(on_gpu: bool) -> list[np.ndarray]:
    """Counts on a small directed graph with dead ends, through every variant of the kernel."""
    size = 200
    rng = np.random.default_rng(0)
    dense = rng.random((size, size), np.float32) * (rng.random((size, size)) < 3 / size)
    np.fill_diagonal(dense, 0)
    graph = sp.csr_array(np.where(np.arange(size)[:, None] % 10 == 0, 0, dense + dense.T))
    arrays: list[np.ndarray] = []
    for offset_type, weights in itertools.product((np.int32, np.int64), (None, graph.data)):
        indptr, indices = graph.indptr.astype(offset_type), graph.indices.astype(np.int32)
        walker = core.Walker(indptr, indices, weights, seed=0, threads=1, on_gpu=on_gpu)
        for length in (10, core.MAX_LENGTH):
            arrays += walker.count(np.arange(size), 100, length, lambda nodes_done: None)
    return arrays
