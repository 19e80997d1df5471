"""One run: read a graph, fit or load a model, evaluate it, and write the results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

import stone
from stone.base import Estimator
from stone.data import load_dataset
from stone.errors import StoneError
from stone.evaluate.protocols import Evaluation
from stone.pipeline import results
from stone.pipeline.job import Job
from stone.roles import Analysis
from stone.runtime import distributed, folders, store
from stone.runtime.progress import stage
from stone.runtime.threads import resolve_threads


@dataclass(frozen=True, eq=False)
class Outcome:
    analysis: Analysis
    metrics: dict[str, Any]


def run(job: Job) -> Outcome | None:
    """Do the job and write its results. Under torchrun, only rank 0 writes and returns them."""
    job.check()
    folders.check_writable(job.out, results.KIND, results.ENTRIES)
    model = _loaded_model(job) if job.load else job.new_model()
    model.check_device()
    pa.set_cpu_count(resolve_threads(job.threads))

    seconds: dict[str, float] = {}
    with distributed.joined():
        with stage("reading", seconds):
            graph = load_dataset(**job.dataset)
            evaluation = Evaluation.of(graph, job.eval, model.seed)
        analysis = scored = analyse(model, evaluation, fit=not job.load)
        if evaluation.to_embed is not graph:  # the results describe the graph as it was given
            analysis = model.analyse(graph)
        distributed.collect(None)  # no results unless every rank got this far
        if distributed.rank() != 0:
            return None
    seconds |= scored.seconds
    with stage("evaluation", seconds):
        scores = evaluation.score(scored.embeddings.to_numpy(), job.threads)
    if job.load and evaluation.to_fit is not graph:
        evaluation.notes.append("The loaded model may have been fitted on what was held out here.")
    metrics = {
        "dataset": Path(str(job.dataset.get("edges") or job.dataset["name"])).name,
        "model": str(job.load) if job.load else job.model_name,
        "graph": graph.summary(),
        "scores": scores,
        "notes": evaluation.notes,
        "seconds": seconds,
    }
    results.write(job.out, graph, model, analysis, metrics, job.resolved(model))
    return Outcome(analysis, metrics)


def analyse(model: Estimator, evaluation: Evaluation, fit: bool = True) -> Analysis:
    """Fit on the graph that the evaluation allows, and analyse the one that it scores."""
    if not fit:
        return model.analyse(evaluation.to_embed)
    fitted = model.fit_analyse(evaluation.to_fit)
    if evaluation.to_embed is evaluation.to_fit:
        return fitted
    analysis = model.analyse(evaluation.to_embed)
    for name, spent in fitted.seconds.items():
        analysis.seconds[name] = analysis.seconds.get(name, 0) + spent
    return analysis


def _loaded_model(job: Job) -> Estimator:
    assert job.load is not None
    has_network = store.read_model(job.load)[0]["class"] == "GraphSTONE"
    model = (stone.GraphSTONE if has_network else stone.StructuralTopics).load(job.load)
    saved = model.get_params()
    for name, value in job.demands().items():
        if saved.get(name) != value:
            raise StoneError(
                f"the model in {job.load} has {name}={saved.get(name)}, not {value}: "
                "a loaded model keeps its settings, so leave model and seed out, or fit a new one"
            )
    return model.set_params(threads=job.threads, device=job.device).check()
