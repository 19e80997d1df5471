import subprocess
import sys

import pytest

from stone.errors import StoneError
from stone.runtime.native import core
from stone.walk import device as devices
from stone.walk.device import resolve_device


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Return a function that stands the CPU kernel in for a GPU, with its counts altered."""

    def install(alter):
        class Walker(core.Walker):
            def __init__(self, *arrays, on_gpu, **settings):
                super().__init__(*arrays, **settings)
                self.on_gpu = on_gpu

            def count(self, *request):
                found = super().count(*request)
                if self.on_gpu:
                    alter(found[2])
                return found

        monkeypatch.setattr(core, "cuda_problem", lambda: "")
        monkeypatch.setattr(core, "Walker", Walker)

    devices._choose_for_auto.cache_clear()
    yield install
    devices._choose_for_auto.cache_clear()


def miscount(counts):
    counts[-1] += 1


def crash(counts):
    raise RuntimeError("an illegal memory access")


def test_auto_takes_a_gpu_whose_counts_match(pretend_gpu):
    pretend_gpu(lambda counts: None)
    assert resolve_device("auto") == "cuda"


@pytest.mark.parametrize(("fault", "message"), [(miscount, "differ"), (crash, "illegal memory")])
def test_auto_warns_and_leaves_a_faulty_gpu(pretend_gpu, fault, message):
    pretend_gpu(fault)
    with pytest.warns(UserWarning, match=message):
        assert resolve_device("auto") == "cpu"


@pytest.mark.skipif(not core.cuda_problem(), reason="a GPU works here")
def test_without_a_gpu_cuda_says_what_is_missing_and_auto_takes_the_cpu():
    with pytest.raises(StoneError, match=r"device=cuda cannot run: .*(build|driver).*device=cpu"):
        resolve_device("cuda")
    assert resolve_device("auto") == "cpu"


def test_an_unknown_device_is_refused():
    with pytest.raises(StoneError, match="auto, cpu or cuda, got 'tpu'"):
        resolve_device("tpu")


def test_choosing_a_device_does_not_load_torch():
    script = "import sys, stone.walk as w; w.resolve_device('auto'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
