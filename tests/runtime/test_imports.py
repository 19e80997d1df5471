import subprocess
import sys

from stone.runtime.imports import postponed


def test_a_postponed_module_loads_only_when_it_is_used(tmp_path, monkeypatch):
    (tmp_path / "slow_part.py").write_text("answer = 42")
    monkeypatch.syspath_prepend(tmp_path)
    with postponed("slow_part"):
        import slow_part
    assert "slow_part" not in sys.modules
    assert slow_part.answer == sys.modules.pop("slow_part").answer == 42


def test_a_run_loads_no_slow_module_that_it_does_not_use(tmp_path):
    script = f"""
import sys
from stone.pipeline import job, stages
stages.run(job.Job(out={str(tmp_path / "out")!r}))
print([name for name in ("scipy.stats", "sklearn.metrics", "matplotlib") if name in sys.modules])
import scipy, sklearn.metrics
print(scipy.stats.rankdata([5, 3]))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["[]", "[2. 1.]"]
