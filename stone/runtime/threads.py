"""How many threads a job uses, and limits that hold across concurrent fits and forks."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from threadpoolctl import LibController, ThreadpoolController

from stone.runtime.native import core


def resolve_threads(threads: int | None) -> int:
    """The number of threads to use. None means every core that this process may run on."""
    if threads is not None:
        return core.check_threads(threads)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Borrowed:
    """Process-wide settings that overlapping blocks change. The last to leave puts them back."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._holders: list[int] = []  # thread ids
        self._undo: dict[str, Callable[[], object]] = {}
        os.register_at_fork(
            before=self.lock.acquire, after_in_parent=self.lock.release, after_in_child=self._forked
        )

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            self._holders.append(threading.get_ident())
        try:
            yield
        finally:
            with self.lock:
                self._holders.remove(threading.get_ident())
                self._give_back()

    def remember(self, name: str, undo: Callable[[], object]) -> Callable[[], object]:
        """Return the first holder's ``undo``: later ones see a value that is already changed."""
        return self._undo.setdefault(name, undo)

    def _give_back(self) -> None:
        while self._undo and not self._holders:
            self._undo.popitem()[1]()

    def _forked(self) -> None:
        self.lock._at_fork_reinit()  # type: ignore[attr-defined]
        self._holders = [holder for holder in self._holders if holder == threading.get_ident()]


_blas, _torch = _Borrowed(), _Borrowed()
# GNU OpenMP's workers do not survive a fork, and the child would wait for them for ever.
_openmp_is_stale = False


def _note_fork() -> None:
    global _openmp_is_stale
    _openmp_is_stale = "torch" in sys.modules


os.register_at_fork(after_in_child=_note_fork)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The heavy work has threads of its own. BLAS's only spin, which on a busy machine is slow."""
    with _blas.held():
        loaded = ThreadpoolController()

        def set_count(library: LibController, count: int) -> None:
            # threadpoolctl lets no other thread change BLAS until this one has left a block.
            with loaded.select(user_api=[]).limit():
                library.set_num_threads(count)

        with _blas.lock:
            for library in loaded.select(user_api="blas").lib_controllers:
                if (count := library.num_threads) != 1:
                    _blas.remember(library.filepath, partial(set_count, library, count))
                    set_count(library, 1)
        yield


@contextmanager
def torch_threads(threads: int | None) -> Iterator[None]:
    """Run torch and DGL on this many threads, or on one in a child forked after torch loaded."""
    import torch

    count = 1 if _openmp_is_stale else resolve_threads(threads)
    with _torch.held():
        with _torch.lock:
            undo = _torch.remember("torch", partial(torch.set_num_threads, torch.get_num_threads()))
        try:
            # DGL's OpenMP may not be torch's.
            with ThreadpoolController().select(user_api="openmp").limit(limits=count):
                torch.set_num_threads(count)
                yield
        finally:
            undo()  # the count is kept for each thread too, so every holder puts it back
