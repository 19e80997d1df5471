"""Node ranges and reductions over torch.distributed. On one process they do nothing."""

import functools
import gc
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from stone.errors import StoneError
from stone.runtime.spool import Spool

T = TypeVar("T")

# Set only inside `joined`, so that a caller's own process group never draws a fit into it.
_rank, _size = 0, 1
_meetings = itertools.count()


@contextmanager
def joined(device: str = "auto") -> Iterator[None]:
    """Share the work of the block among the processes that torchrun started, if it did.

    Unless ``device`` is "cpu", each process first takes the GPU of its local rank.
    """
    global _rank, _size
    if _size > 1 or not _launched_with_others():
        yield
        return
    import torch.distributed as dist

    # DistributedDataParallel imports this module, whose default arguments would then hold our
    # group for ever. Its threads would outlive Python, and abort when they free their last tensor.
    import torch.distributed.nn.functional  # noqa: F401

    backend = "gloo" if device == "cpu" else _take_own_gpu()
    store, index, count = _rendezvous()
    # Without a prefix, a sweep's next job would find the closed addresses of the last one.
    store = dist.PrefixStore(f"stone/{next(_meetings)}", store)
    dist.init_process_group(backend, store=store, rank=index, world_size=count)
    _rank, _size = index, count
    try:
        yield
    except RuntimeError as error:
        if "gloo/transport" not in str(error):
            raise
        raise StoneError("another process of this job has stopped; its log says why") from error
    finally:
        _rank, _size = 0, 1
        gc.collect()  # a model in a reference cycle would keep the group's threads alive too
        dist.destroy_process_group()


def _launched_with_others() -> bool:
    count = os.environ.get("WORLD_SIZE") or "1"
    if count == "1":
        return False
    missing = [name for name in ("RANK", "MASTER_ADDR", "MASTER_PORT") if not os.environ.get(name)]
    index = os.environ.get("RANK", "")
    if missing or not (count.isdecimal() and index.isdecimal() and int(index) < int(count)):
        fault = f"{missing[0]} is not set" if missing else f"RANK={index} does not fit it"
        raise StoneError(
            f"WORLD_SIZE={count} asks for a job of several processes, but {fault}; "
            "start it with torchrun, or unset WORLD_SIZE"
        )
    return True


def _take_own_gpu() -> str:
    """Returns the back end that suits this machine's GPUs."""
    import torch

    if gpus := torch.cuda.is_available() * torch.cuda.device_count():
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % gpus)
    # nccl refuses two ranks on one GPU, and gloo can reduce CUDA tensors too.
    one_each = gpus >= int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return "cpu:gloo,cuda:nccl" if one_each and torch.distributed.is_nccl_available() else "gloo"


@functools.cache
def _rendezvous() -> tuple[Any, int, int]:
    """The store through which the processes meet, this one's rank, and their number."""
    import torch.distributed as dist

    return next(dist.rendezvous("env://"))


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


def dealt(chunks: list[slice]) -> list[slice]:
    """This rank's chunks, when they are dealt round like cards."""
    return chunks[_rank::_size]


def share_rows(array: np.ndarray, chunks: list[slice] | None = None) -> np.ndarray:
    """Complete, in place, an array in which each rank has filled its own range or dealt chunks."""
    if _size > 1 and array.size:
        import torch

        ranges = chunks or [own_range(len(array), source) for source in range(_size)]
        for turn, rows in enumerate(ranges):
            torch.distributed.broadcast(torch.from_numpy(array[rows]), turn % _size)
    return array


def hand_in(chunks: Iterable[slice], make: Callable[[slice], np.ndarray], spool: Spool) -> None:
    """Each rank makes the rows of its dealt chunks, and they go straight into rank 0's spool."""
    for turn, rows in enumerate(chunks):
        maker = turn % _size
        if maker == _rank == 0:
            spool[rows] = make(rows)
        elif _rank in (0, maker):
            import torch

            if _rank == maker:
                torch.distributed.send(torch.from_numpy(make(rows)), 0)
            else:
                values = torch.empty(rows.stop - rows.start, spool.width, dtype=torch.float32)
                torch.distributed.recv(values, maker)
                spool[rows] = values.numpy()


def collect(value: T) -> list[T]:
    """Every rank's ``value``, in rank order. Meant for small values."""
    values = [value] * _size
    if _size > 1:
        import torch

        torch.distributed.all_gather_object(values, value)
    return values
