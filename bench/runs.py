"""Run models through the product's real configs, and remember every finished run."""

import hashlib
import json
import multiprocessing
import os
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from bench.baselines import BASELINES
from stone import load_dataset
from stone.evaluate.protocols import Evaluation
from stone.pipeline import stages
from stone.pipeline.job import Job
from stone.runtime.threads import resolve_threads
from stone.settings import config_folder

ROOT = Path(__file__).parent.parent
CACHE = ROOT / "bench" / ".cache"
CAP_SECONDS = 15 * 60
Result = dict[str, Any]  # "scores", "seconds" and "steps", or only "capped" or "skipped"


@dataclass(frozen=True)
class Run:
    """``model`` is a product config or one of ``BASELINES``; ``overrides`` are Hydra's."""

    dataset: str
    model: str
    overrides: tuple[str, ...] = ()
    eval: str = "paper"
    features: bool = True  # False removes the graph's features
    timed: bool = False  # runs alone and on every core
    keep: bool = False  # also stores the embeddings
    seed: int = 0


class Runner:
    """Runs what is not yet cached, each in a process of its own so that the cap can end it.

    With ``models``, any other model is skipped, unless a picture needs its embeddings.
    """

    def __init__(
        self, seeds: list[int], quick: bool, own_graph: list[str], models: Sequence[str] = ()
    ) -> None:
        self.seeds, self.quick, self.own_graph, self.models = seeds, quick, own_graph, models
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload(["bench.runs", "stone.train", "torch._dynamo"])

    def results(self, runs: Iterable[Run]) -> dict[Run, list[Result]]:
        """Each run's result for every seed."""
        paths = {run: [self._path(replace(run, seed=s)) for s in self.seeds] for run in runs}
        chosen = [run for run in paths if run.keep or run.model in (self.models or [run.model])]
        skipped = {run: [{"skipped": True}] for run in paths if run not in chosen}
        paths = {run: paths[run] for run in chosen}
        missing = {
            path: (replace(run, seed=seed), self.config(replace(run, seed=seed)))
            for run, files in paths.items()
            for seed, path in zip(self.seeds, files, strict=True)
            if not path.exists()
        }
        for timed, workers in ((False, resolve_threads(None)), (True, 1)):
            jobs = [(*job, path) for path, job in missing.items() if job[0].timed == timed]
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(lambda job: self._execute(*job), jobs))
        found = {run: [json.loads(path.read_text()) for path in paths[run]] for run in paths}
        return found | skipped

    def embeddings(self, run: Run) -> list[np.ndarray]:
        """Each seed's embeddings from a run with ``keep``."""
        self.results([run])
        return [np.load(self._path(replace(run, seed=s)).with_suffix(".npy")) for s in self.seeds]

    def config(self, run: Run) -> dict[str, Any]:
        ours = run.model not in BASELINES
        overrides = self.own_graph if run.dataset == "file" else []
        overrides = [f"dataset={run.dataset}", *overrides, f"eval={run.eval}", f"seed={run.seed}"]
        overrides += [f"model={run.model}"] * ours + [*run.overrides]
        config = _compose(*overrides, f"threads={'null' if run.timed else 1}", "out=unused")
        if not ours:
            config["model"] = {"name": run.model}
        if self.quick and ("encoder" in config["model"] or run.model.startswith("gralsp")):
            config["model"]["max_steps"] = min(2, config["model"].get("max_steps", 2))
        return config

    def _path(self, run: Run) -> Path:
        config = self.config(run)
        own = [config["dataset"].get(key) for key in ("edges", "features", "labels")]
        stamps = [Path(name).stat().st_mtime_ns for name in own if name]
        key = json.dumps([config, run.features, run.keep, stamps, _source_hash()], sort_keys=True)
        return CACHE / "runs" / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"

    def _execute(self, run: Run, config: dict[str, Any], path: Path) -> None:
        if not self.quick:
            print(run, file=sys.stderr, flush=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        process = self._processes.Process(target=_work, args=(run, config, path))
        process.start()
        process.join(CAP_SECONDS)
        if process.is_alive():
            process.kill()
            _store(path, {"capped": CAP_SECONDS})
        elif process.exitcode:
            raise RuntimeError(f"{run} failed")


def _compose(*overrides: str) -> Any:
    return json.loads(_composed_text(overrides))  # a fresh copy for each caller


@cache
def _composed_text(overrides: tuple[str, ...]) -> str:
    with initialize_config_dir(str(config_folder()), version_base="1.3"):
        return json.dumps(OmegaConf.to_container(compose("config", list(overrides))))


@cache
def _source_hash() -> str:
    patterns = "stone/**/*.py", "csrc/**/*.*", "bench/baselines/**/*.py", "bench/runs.py"
    files = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _work(run: Run, config: dict[str, Any], path: Path) -> None:
    graph = load_dataset(**config["dataset"])
    if not run.features:
        graph = replace(graph, features=None, feature_names=None)
    evaluation, threads = Evaluation.of(graph, run.eval, run.seed), config["threads"]
    if run.model in BASELINES:
        settings = {name: value for name, value in config["model"].items() if name != "name"}
        cores = resolve_threads(threads)
        model = BASELINES[run.model](dim=64, seed=run.seed, threads=cores, **settings)
        embeddings = model.fit_transform(evaluation.to_fit)
        seconds = dict(model.seconds_)
        if evaluation.to_embed is not evaluation.to_fit:
            embeddings = model.transform(evaluation.to_embed)
    else:
        model = Job(**config).new_model()
        analysis = stages.analyse(model, evaluation)
        embeddings, seconds = analysis.embeddings.to_numpy(), analysis.seconds
    if run.keep:
        np.save(path.with_suffix(".npy"), embeddings)
    scores, steps = evaluation.score(embeddings, threads), len(getattr(model, "losses_", []))
    _store(path, {"scores": scores, "seconds": seconds, "steps": steps})


def _store(path: Path, result: Result) -> None:
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps(result))
    partial.replace(path)
