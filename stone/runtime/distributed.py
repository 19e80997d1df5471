"""Node ranges and reductions over torch.distributed. On one process they do nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

T = TypeVar("T")

# Set only inside `joined`, so that a caller's own process group never draws a fit into it.
_rank, _size = 0, 1


@contextmanager
def joined() -> Iterator[None]:
    """Share the work of the block among the processes that torchrun started, if it did."""
    global _rank, _size
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or _size > 1:
        yield
        return
    import torch
    import torch.distributed as dist

    if gpus := torch.cuda.is_available() * torch.cuda.device_count():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % gpus)
    # nccl refuses two ranks on one GPU, and gloo can reduce CUDA tensors too.
    on_gpus = gpus >= int(os.environ.get("LOCAL_WORLD_SIZE", 1)) and dist.is_nccl_available()
    dist.init_process_group("cpu:gloo,cuda:nccl" if on_gpus else "gloo")
    _rank, _size = dist.get_rank(), dist.get_world_size()
    try:
        yield
    finally:
        _rank, _size = 0, 1
        dist.destroy_process_group()


def rank() -> int:
    return _rank


def size() -> int:
    return _size


def own_range(count: int, of_rank: int | None = None) -> slice:
    """The part of ``range(count)`` that belongs to a rank; this one by default."""
    index = _rank if of_rank is None else of_rank
    return slice(count * index // _size, count * (index + 1) // _size)


def total(array: np.ndarray) -> np.ndarray:
    """The sum of every rank's ``array``."""
    if _size == 1:
        return array
    import torch

    tensor = torch.tensor(array)
    torch.distributed.all_reduce(tensor)
    return tensor.numpy()


def share_rows(array: np.ndarray) -> np.ndarray:
    """Complete, in place, an array in which each rank has filled its own range of rows."""
    if _size > 1:
        import torch

        for source in range(_size):
            rows = array[own_range(len(array), source)]
            torch.distributed.broadcast(torch.from_numpy(rows), source)
    return array


def collect(value: T) -> list[T]:
    """Every rank's ``value``, in rank order. Meant for small values."""
    values = [value] * _size
    if _size > 1:
        import torch

        torch.distributed.all_gather_object(values, value)
    return values
