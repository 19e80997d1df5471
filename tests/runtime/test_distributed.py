import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import adjusted_rand_score

import stone
from stone.runtime import distributed


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")


def torchrun(*options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return (
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
        *options,
    )


@pytest.mark.parametrize("batches", ["full", "mini"])
def test_two_ranks_give_the_result_of_one(command, tmp_path, ring, batches):
    arguments = "out=out", "eval=none", "model.max_steps=5", f"model.batches={batches}"
    if batches == "full":
        ranks = [command(tmp_path, *arguments, launcher=torchrun("--nproc-per-node=2"), wait=False)]
    else:
        nodes = torchrun("--nnodes=2")
        ranks = [
            command(tmp_path, *arguments, launcher=(*nodes, f"--node-rank={rank}"), wait=False)
            for rank in (0, 1)
        ]
    one = stone.GraphSTONE(max_steps=5, batches=batches, threads=1).fit_analyse(ring)
    outputs = [process.communicate(timeout=300) for process in ranks]
    assert [process.returncode for process in ranks] == [0] * len(ranks), outputs
    assert "".join(out for out, _ in outputs).count("Results:") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    roles = pd.read_parquet(tmp_path / "out" / "roles.parquet")
    assert adjusted_rand_score(roles["role"], one.roles.role) >= 0.99
    two = pd.read_parquet(tmp_path / "out" / "embeddings.parquet").iloc[:, 1:]
    np.testing.assert_allclose(two, one.embeddings, atol=0.05)


def test_the_ranks_parts_make_the_folder_of_one_process(command, tmp_path):
    # So wide an embedding cuts the nodes into five chunks, the last of them short.
    job = "model=roles", "dataset.n=400", "model.dim=4096", "eval=none"
    two = command(tmp_path, *job, "out=two", launcher=torchrun("--nproc-per-node=2"))
    assert two.returncode == command(tmp_path, *job, "out=one").returncode == 0, two.err
    folders = tmp_path / "one", tmp_path / "two"
    first, second = ({path.relative_to(f) for path in f.rglob("*")} for f in folders)
    assert first == second
    for name in ("roles.parquet", "embeddings.parquet"):
        first, second = (pq.read_table(folder / name).to_pandas() for folder in folders)
        assert list(first) == list(second)
        np.testing.assert_allclose(first.iloc[:, :30], second.iloc[:, :30], atol=5e-3)


def test_the_death_of_a_rank_ends_the_job_with_no_results(command, tmp_path):
    slow = "model=roles", "dataset.n=2000", "model.num_walks=100000", "out=out"
    with command(tmp_path, *slow, launcher=torchrun("--nproc-per-node=2"), wait=False) as process:
        next(line for line in process.stderr if line.startswith("walks"))
        workers = psutil.Process(process.pid).children()
        next(worker for worker in workers if worker.environ()["RANK"] == "1").kill()
        process.communicate(timeout=120)
    assert process.returncode != 0 and not list(tmp_path.iterdir())


def test_every_job_of_a_sweep_ends(command, tmp_path):
    sweep = "-m", "model=roles", "model.K=2,3,4", "eval=none", "out=sweep"
    process = command(tmp_path, *sweep, launcher=torchrun("--nproc-per-node=2"))
    assert process.returncode == 0 and process.out.count("Results:") == 3, process.err


def run_on_two_ranks(folder, script):
    (path := folder / "script.py").write_text(script)
    arguments = [sys.executable, *torchrun("--nproc-per-node=2"), path, folder / "out"]
    process = subprocess.run(arguments, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr


LEAVING = """
import psutil, torch, stone
from pathlib import Path
from stone.runtime import distributed

def gloo_threads():
    names = [Path(f"/proc/self/task/{t.id}/comm").read_text() for t in psutil.Process().threads()]
    return sum("gloo" in name for name in names)

torch.cuda.device_count = torch.cuda.set_device = None  # device=cpu must call neither
with distributed.joined("cpu"):
    stone.GraphSTONE(K=3, max_steps=1, device="cpu").fit(stone.load_dataset("ring", n=2))
    assert gloo_threads() > 0
assert gloo_threads() == 0
"""


@pytest.mark.skipif(not psutil.LINUX, reason="reads the names of threads from /proc")
def test_no_thread_of_the_group_is_left_to_abort_as_python_exits(tmp_path):
    run_on_two_ranks(tmp_path, LEAVING)


CHOOSING = """
import os, sys, torch, stone
from stone.pipeline import stages
from stone.pipeline.job import Job

events = []
torch.cuda.is_available, torch.cuda.device_count = lambda: True, lambda: 2
torch.cuda.set_device, torch.distributed.is_nccl_available = events.append, lambda: False

def check_device(model):
    assert events == [int(os.environ["LOCAL_RANK"])], events
    torch.distributed.barrier()
    sys.exit(0)

stone.StructuralTopics.check_device = check_device
stages.run(Job(out=sys.argv[1], model=stone.preset("roles")))
sys.exit("no device was checked")
"""


def test_each_rank_takes_its_own_gpu_before_any_device_is_checked(tmp_path):
    run_on_two_ranks(tmp_path, CHOOSING)


@pytest.mark.parametrize(
    ("rank", "message"), [("", "RANK is not set"), ("2", "does not fit"), ("x", "does not fit")]
)
def test_a_half_set_environment_is_named(monkeypatch, rank, message):
    values = {"WORLD_SIZE": "2", "RANK": rank, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(stone.StoneError, match=message), distributed.joined():
        pass
