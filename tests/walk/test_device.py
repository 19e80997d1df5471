import re
import subprocess
import sys

import pytest

from stone.errors import StoneError
from stone.runtime.native import core
from stone.walk import choose_device, count_patterns, resolve_device
from stone.walk import device as devices

GPU = "GPU 0 (Pretend)"


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Return a function that stands the CPU kernel in for a GPU, with one method altered."""
    on_cpu = core.Walker

    def install(method="count", alter=lambda counts: None, name=GPU, problem=""):
        def altered(self, *request):
            found = getattr(on_cpu, method)(self, *request)
            alter(found[2] if method == "count" else found)
            return found

        def walker(*arrays, on_gpu, **settings):
            kind = type("OnGpu", (on_cpu,), {method: altered}) if on_gpu else on_cpu
            return kind(*arrays, **settings)

        monkeypatch.setattr(core, "cuda_device", lambda: name)
        monkeypatch.setattr(core, "cuda_problem", lambda: problem)
        monkeypatch.setattr(core, "Walker", walker)

    devices._choose_for_auto.cache_clear()
    yield install
    devices._choose_for_auto.cache_clear()


def miscount(counts):
    counts[-1] += 1


def crash(counts):
    raise RuntimeError("an illegal memory access")


def run_out(counts):
    raise StoneError("the GPU ran out of memory")


@pytest.mark.parametrize("setting", ["auto", "cuda"])
def test_a_gpu_whose_counts_match_is_taken_and_named(pretend_gpu, setting):
    pretend_gpu()
    name, reason = choose_device(setting)
    assert name == "cuda" and GPU in reason


@pytest.mark.parametrize("method", ["count", "returns"])
@pytest.mark.parametrize(
    ("fault", "message"), [(miscount, "differ"), (crash, "illegal"), (run_out, "out of memory")]
)
def test_auto_warns_and_leaves_a_faulty_gpu(pretend_gpu, method, fault, message):
    pretend_gpu(method, fault)
    with pytest.warns(UserWarning, match=message):
        name, reason = choose_device("auto")
    assert name == "cpu" and message in reason


def test_a_gpu_is_not_trusted_because_another_was(pretend_gpu):
    pretend_gpu()
    assert resolve_device("auto") == "cuda"
    pretend_gpu(alter=miscount, name="GPU 1 (Pretend)")
    with pytest.warns(UserWarning, match="GPU 1"):
        assert resolve_device("auto") == "cpu"


def test_auto_warns_of_a_gpu_that_cannot_start(pretend_gpu):
    pretend_gpu(problem="the driver is too old")
    with pytest.warns(UserWarning, match="on the CPU.*too old"):
        assert resolve_device("auto") == "cpu"


@pytest.mark.filterwarnings("error")
def test_with_no_gpu_auto_gives_its_reason_without_a_warning(pretend_gpu):
    pretend_gpu(name="", problem="there is no NVIDIA driver")
    assert choose_device("auto") == ("cpu", "there is no NVIDIA driver")
    with pytest.raises(StoneError, match=r"device=cuda cannot run: .*driver.*device=cpu"):
        choose_device("cuda")


def test_the_cpu_is_used_without_asking_cuda(monkeypatch, tiny):
    monkeypatch.delattr(core, "cuda_device")
    monkeypatch.delattr(core, "cuda_problem")
    assert count_patterns(tiny, device="cpu").counts.shape[0] == tiny.num_nodes


def test_the_real_build_either_names_its_gpu_or_says_what_is_missing():
    assert core.cuda_device() or re.search("build|driver", core.cuda_problem())


def test_an_unknown_device_is_refused():
    with pytest.raises(StoneError, match="auto, cpu or cuda, got 'tpu'"):
        resolve_device("tpu")


def test_choosing_a_device_does_not_load_torch():
    script = "import sys, stone.walk as w; w.resolve_device('auto'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
