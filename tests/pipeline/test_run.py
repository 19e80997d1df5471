import csv
import json
import signal

import numpy as np
import pandas as pd
import pytest
import yaml
from omegaconf import OmegaConf

IDS = ["007", "7", "NA", "=cmd()", "+1", "@x", "-5", "Zoë", "Smith, J.", "<b>", "1" * 25]
FILES = [
    *("config.yaml", "embeddings.parquet", "metrics.json", "model", "predictions.csv"),
    *("report.html", "role_links.csv", "roles.csv", "roles.parquet"),
]


def visible(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_the_main_job_writes_every_result(command, tmp_path):
    process = command(tmp_path, "model.K=5")
    assert process.returncode == 0, process.err
    [out] = (tmp_path / "outputs").glob("*/*")
    assert visible(out) == FILES
    embeddings, roles = (
        pd.read_parquet(out / f"{name}.parquet") for name in ("embeddings", "roles")
    )
    assert embeddings.shape == (460, 65) and embeddings["node"].tolist() == list(range(460))
    assert list(roles)[:7] == ["node", "role", *(f"topic_{k}" for k in range(5))]
    assert (roles.iloc[:, 2:7].to_numpy().argmax(axis=1) == roles["role"]).all()
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["scores"]["classification_70"]["micro_f1"] > 95
    assert {"reading", "walks", "topics", "training", "writing"} <= set(metrics["seconds"])
    assert yaml.safe_load((out / "config.yaml").read_text())["model"]["K"] == 5
    assert metrics["files"] == FILES and "micro-F1" in process.out
    device = metrics["devices"]["walks"]
    assert device["reason"] and f"{device['name']}; {device['reason']}" in process.err


def test_own_file_in_then_the_saved_model_on_the_next_file(command, tmp_path):
    edges = pd.DataFrame({"source": [IDS[0]] * 10 + IDS[1:4], "target": IDS[1:] + IDS[2:5]})
    edges.to_csv(tmp_path / "mäy [1].csv", index=False)
    edges[::-1].to_csv(tmp_path / "june.csv", index=False)
    arguments = "dataset=file", "dataset.edges=mäy [1].csv", "model=roles", "model.K=2", "out=may"
    process = command(tmp_path, *arguments, launcher=("-X", "importtime"))
    assert process.returncode == 0, process.err[-500:]
    assert " torch" not in process.err and " dgl" not in process.err
    may = pd.read_parquet(tmp_path / "may" / "roles.parquet")
    assert may["node"].tolist() == sorted(IDS)
    with (tmp_path / "may" / "roles.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["node"] for row in csv.DictReader(file)]
    assert cells == [f"'{i}" if i[0] in "=+@" else i for i in sorted(IDS)]

    reuse = "dataset=file", "dataset.edges=june.csv", "load=may/model", "out=2024.10"
    assert command(tmp_path, *reuse, "model=roles").returncode == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "2024.10" / "roles.parquet"), may)
    assert "has K=2, not 9" in command(tmp_path, *reuse, "model.K=9").err
    assert visible(tmp_path) == ["2024.10", "june.csv", "may", "mäy [1].csv"]


def test_each_job_of_a_sweep_has_its_own_folder(command, tmp_path):
    process = command(tmp_path, "-m", "model=roles", "model.K=2,3", "out=sweep", "eval=none")
    assert process.returncode == 0, process.err
    tables = [pd.read_parquet(tmp_path / "sweep" / n / "roles.parquet") for n in "01"]
    assert [table.filter(like="topic_").shape[1] for table in tables] == [2, 3]
    assert "earlier sweep" in command(tmp_path, "-m", "model=roles", "out=sweep").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.K=0"], "K must be a whole number from 1 to 200 or auto, got 0"),
        (["model.k=5"], "model.k"),
        (["+model.k=5"], "no setting k"),
        (["+colour=red"], "no setting colour"),
        (["model=sage", "model.K=5"], "model.K"),
        (["dataset=corra"], "choose from"),
        (["model=null"], "take a name"),
        (["~dataset.name"], "needs a name"),
        (["load=''"], "load is empty"),
        (["~seed"], "cannot remove"),
        (["dataset=file"], "add dataset.edges=PATH"),
        (["export=svg"], "graphml or gexf"),
        (["model=gcn", "nodes=[1]"], "nodes needs roles"),
        (["eval=all"], "eval must be one of"),
        (["eval=ä"], "quote the value"),
        (["calls.csv"], "write key=value"),
    ],
)
def test_a_bad_setting_is_one_line_and_loads_nothing_heavy(command, tmp_path, arguments, message):
    process = command(tmp_path, *arguments, launcher=("-X", "importtime"))
    [line] = [line for line in process.err.splitlines() if not line.startswith("import time")]
    assert process.returncode == 1 and line.startswith("error: ") and message in line
    assert " torch" not in process.err and " pandas" not in process.err


def test_help_lists_the_choices_without_torch(command, tmp_path):
    process = command(tmp_path, "--help", launcher=("-X", "importtime"))
    assert "pubmed" in process.out and "dim: 64" in process.out and " torch" not in process.err


def test_a_bad_file_or_folder_gives_an_error_and_no_results(command, tmp_path):
    (tmp_path / "bad.csv").write_text("source,target\na,b\nc\n")
    process = command(tmp_path, "dataset=file", "dataset.edges=bad.csv", "model=roles", "out=out")
    assert process.returncode == 1 and "Traceback" not in process.err
    assert "bad.csv line 3" in process.err.splitlines()[-1]
    process = command(tmp_path, "model=roles", "out=bad.csv/out")
    assert process.err.count("\n") == 1 and "is a file" in process.err
    assert visible(tmp_path) == ["bad.csv"]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_run_and_leaves_nothing(command, tmp_path, signal_number):
    endless = "model=roles", "dataset.n=2000", "model.num_walks=1000000", "out=out"
    with command(tmp_path, *endless, wait=False) as process:
        next(line for line in process.stderr if line.startswith("walks"))
        process.send_signal(signal_number)
        assert process.wait(timeout=60) == 130
        assert process.stderr.read() == "interrupted\n"
    assert not list(tmp_path.iterdir())


def test_a_model_without_roles_replaces_one_with_them(command, tmp_path):
    command(tmp_path, "model=roles", "out=out", "eval=links")
    assert pd.read_csv(tmp_path / "out" / "roles.csv")["role"].min() == 0  # no edge is missing
    command(tmp_path, "model=gcn", "model.max_steps=2", "model.dim=8", "out=out", "eval=links")
    assert visible(tmp_path / "out") == [name for name in FILES if "role" not in name]
    assert np.shape(pd.read_parquet(tmp_path / "out" / "embeddings.parquet")) == (460, 9)


@pytest.mark.parametrize("option", ["--config-dir", "--config-path"])
def test_a_runs_own_config_runs_again(command, tmp_path, option):
    (tmp_path / "1e5${x}").write_text("source,target,1e3\na,b,1\nb,c,2\nc,a,3\nc,d,4\n")
    data = "dataset=file", r"dataset.edges='1e5\${x}'", "dataset.weight='1e3'"
    first = command(tmp_path, *data, "model=roles", "model.K=2", "seed=3", "nodes=a", "out=may")
    assert first.returncode == 0, first.err
    again = command(tmp_path, option, "may", "--config-name", "config", "out=again")
    assert again.returncode == 0, again.err
    assert "change their keys" in command(tmp_path, option, "may", "model=paper").err
    for name in ("config.yaml", "roles.csv"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "may" / name).read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1e5${x}", "again", "may"]


def test_ids_on_the_command_line_stay_text(command, tmp_path):
    asked = ["007", "1e5", "1.50", "Zoë", "Smith, J.", "true", "O'Neil", "${x}"]
    others = ["7", "100000.0", "1.5", "True"]
    pd.DataFrame({"source": "hub", "target": asked + others}).to_csv(
        tmp_path / "e.csv", index=False
    )
    nodes = "nodes=[007,1e5, 1.50,Zoë,'Smith, J.',true,O'Neil,${x}]"
    process = command(
        tmp_path, "dataset=file", "dataset.edges=e.csv", "model=roles", nodes, "out=o"
    )
    assert process.returncode == 0, process.err
    config = OmegaConf.load(tmp_path / "o" / "config.yaml")
    assert list(config.nodes) == asked


def test_errors_and_advice_name_the_commands_keys(command, tmp_path):
    (tmp_path / "e(1).csv").write_text("source,target,amount\na,b,5\nb,c,7\nc,a,1\nc,d,2\n")
    job = "dataset=file", "dataset.edges=e(1).csv", "model=roles", "out=out"
    assert "set dataset.weight=amount" in command(tmp_path, *job).out
    assert "dataset.features" in command(tmp_path, *job, "dataset.features=absent.csv").err
