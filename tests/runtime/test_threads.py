import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from stone import StructuralTopics


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def two_threads():
    """Set from a thread that then ends, as threadpoolctl lets only one live thread set BLAS."""
    with ThreadPoolExecutor(1) as pool:
        limits = pool.submit(threadpool_limits, 2, "blas").result()
    yield
    with ThreadPoolExecutor(1) as pool:
        pool.submit(limits.restore_original_limits).result()


def test_overlapping_fits_run_on_one_blas_thread_and_give_the_others_back(ring, two_threads):
    first_in, second_in, first_out = Event(), Event(), Event()
    seen = []

    class Waiting(StructuralTopics):
        def _fit(self, graph):
            entered, awaited = (second_in, first_out) if self.seed else (first_in, second_in)
            entered.set()
            assert awaited.wait(60)
            seen.append(blas_threads())
            return super()._fit(graph)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(Waiting(K=3, seed=0).fit, ring)
        assert first_in.wait(60)
        second = pool.submit(Waiting(K=3, seed=1).fit, ring)
        first.result()
        first_out.set()
        second.result()
        assert seen == [{1}, {1}] and blas_threads() == {2}


FORKING = """
import multiprocessing, torch
from stone.runtime.threads import torch_threads

def work():
    with torch_threads(2):
        assert torch.ones(2**20).exp().sum() > 0

work()
child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start()
child.join(60)
print(child.exitcode)
"""


def test_torch_works_in_a_child_forked_after_it_ran_on_several_threads():
    assert subprocess.check_output([sys.executable, "-c", FORKING], text=True) == "0\n"
