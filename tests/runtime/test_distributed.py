import socket
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.metrics import adjusted_rand_score

import stone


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


def test_the_death_of_a_rank_ends_the_job_with_no_results(command, tmp_path):
    slow = "model=roles", "dataset.n=2000", "model.num_walks=100000", "out=out"
    with command(tmp_path, *slow, launcher=torchrun("--nproc-per-node=2"), wait=False) as process:
        next(line for line in process.stderr if line.startswith("walks"))
        workers = psutil.Process(process.pid).children()
        next(worker for worker in workers if worker.environ()["RANK"] == "1").kill()
        process.communicate(timeout=120)
    assert process.returncode != 0 and not list(tmp_path.iterdir())
