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
import multiprocessing, sys, stone

graph = stone.load_dataset("ring", n=100)
model = stone.GraphSTONE(K=3, dim=256, max_steps=2, threads=2).fit(graph)
model.save(sys.argv[1])

def work():
    stone.GraphSTONE.load(sys.argv[1]).transform(graph)
    model.fit(graph)

child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start()
child.join(120)
print(child.exitcode)
"""


def test_a_child_forked_after_a_fit_on_several_threads_can_load_transform_and_fit(tmp_path):
    arguments = [sys.executable, "-c", FORKING, tmp_path / "model"]
    assert subprocess.check_output(arguments, text=True) == "0\n"
