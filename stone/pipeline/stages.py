"""One run: read a graph, fit or load a model, evaluate it, and write the results."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

import stone
from stone.base import Estimator
from stone.data import load_dataset
from stone.errors import StoneError
from stone.evaluate.predict import predict_unlabelled
from stone.evaluate.protocols import Evaluation
from stone.graph import Graph
from stone.graph.ids import locate
from stone.graph.notes import advice
from stone.pipeline import results
from stone.pipeline.earlier import EarlierRun
from stone.pipeline.job import Job
from stone.pipeline.keys import as_keys
from stone.pipeline.results import Results
from stone.pipeline.summary import summary
from stone.roles import Analysis, StructuralTopics
from stone.runtime import distributed, folders, store
from stone.runtime.progress import log, stage
from stone.runtime.spool import Spool
from stone.runtime.threads import resolve_threads


@dataclass(frozen=True, eq=False)
class Outcome:
    analysis: Analysis
    metrics: dict[str, Any]
    summary: str


def run(job: Job) -> Outcome | None:
    """Do the job and write its results. Under torchrun, only rank 0 writes and returns them."""
    job.check()
    with ExitStack() as open_files:
        return _run(job, open_files)


def _run(job: Job, open_files: ExitStack) -> Outcome | None:
    seconds: dict[str, float] = {}
    with distributed.joined(job.device):  # first, so that each rank checks its own GPU
        writes = distributed.rank() == 0
        earlier = EarlierRun.checked(job.since) if job.since and writes else None
        model = _model(job)
        if writes:
            _check_out(job, model)
        devices = _devices(model)
        pa.set_cpu_count(resolve_threads(job.threads))
        with stage("reading", seconds):
            graph = _read(job)
            if earlier:
                earlier.check_read_alike(graph)
            nodes = _find(job.nodes or [], graph)
            evaluation = Evaluation.of(graph, job.eval, model.seed)
        predicts = job.eval != "none" and graph.labels is not None and (graph.labels < 0).any()
        if writes and predicts:
            _check_out(job, model, predictions=True)
        spool = None
        if isinstance(model, StructuralTopics) and (graph.labels is None or job.eval == "none"):
            # Nothing will be scored, so the embeddings need never be in memory.
            spool = open_files.enter_context(Spool(folders.nearest(job.out), model.dim))
            open_files.enter_context(model.spooling(spool))
        analysis = scored = analyse(model, evaluation, fit=not job.model_folder)
        if evaluation.to_embed is not graph:  # the results describe the graph as it was given
            analysis = model.analyse(graph)
        distributed.collect(None)  # no results unless every rank got this far
    if not writes:
        return None

    seconds |= scored.seconds
    with stage("evaluation", seconds):
        links = hasattr(model, "encoder")  # roles are not meant to tell who links to whom
        scores = evaluation.score(scored.embeddings.to_numpy(), job.threads, links=links)
        predictions = None
        if predicts:
            predictions = predict_unlabelled(graph, analysis.embeddings.to_numpy(), job.threads)
    metrics = {
        "dataset": job.title,
        "model": job.model_folder or job.model_name,
        "graph": graph.summary(),
        "scores": scores,
        "seconds": seconds,
        "devices": devices,
    }
    found = Results(
        graph=graph,
        model=model,
        analysis=analysis,
        metrics=metrics,
        nodes=nodes,
        predictions=predictions,
        spool=spool,
    )
    metrics["notes"] = _notes(job, found, evaluation)
    if earlier:
        with stage("changes", seconds):
            found = _compared(found, earlier)
    results.write(job, found)
    return Outcome(analysis, metrics, summary(found))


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


def _model(job: Job) -> Estimator:
    if not (folder := job.model_folder):
        return job.new_model()
    has_network = "encoder" in store.read_model(folder)[0]["settings"]
    model = (stone.GraphSTONE if has_network else stone.StructuralTopics).load(folder)
    job.check_loaded(model)
    return model.set_params(threads=job.threads, device=job.device).check()


def _check_out(job: Job, model: Estimator, predictions: bool = False) -> None:
    names = results.file_names(job, model, predictions)
    folders.check_writable(job.out, results.KIND, names, job.inputs())


def _devices(model: Estimator) -> dict[str, dict[str, str]]:
    model.check_device()
    devices = model.devices()
    for work, (name, reason) in devices.items():
        log.info("device for the %s: %s; %s", work, name, reason)
    return {work: {"name": name, "reason": reason} for work, (name, reason) in devices.items()}


def _read(job: Job) -> Graph:
    try:
        return replace(load_dataset(**job.dataset), order=None)  # the files are sorted by id
    except StoneError as error:
        raise StoneError(as_keys(str(error), "dataset")) from error


def _find(nodes: list[str], graph: Graph) -> list[Any]:
    positions = locate(nodes, graph.ids).tolist() if nodes else []
    if absent := [node for node, at in zip(nodes, positions, strict=True) if at < 0]:
        raise StoneError(
            f"nodes names {absent[0]!r}, which is not in the graph; write each id exactly as "
            f"the file does, as in {str(graph.ids[0])!r}"
        )
    return graph.ids[positions].unique().tolist()


def _notes(job: Job, found: Results, evaluation: Evaluation) -> list[str]:
    roles, model = found.analysis.roles, found.model
    about_data = [*advice(found.metrics["graph"]), *model.notes(found.graph), *evaluation.notes]
    notes = [roles.warning] if roles and roles.warning else []
    notes += [as_keys(note, "dataset") for note in about_data]
    notes += [as_keys(note) for note in job.without_effect(model)]
    if job.model_folder and evaluation.to_fit is not found.graph:
        notes.append("The loaded model may have been fitted on what was held out here.")
    return notes


def _compared(found: Results, earlier: EarlierRun) -> Results:
    before, metrics = earlier.roles(), found.metrics
    changes, sizes = found.analysis.changes(before), found.analysis.role_sizes(before)
    counts = {name: int((changes["status"] == name).sum()) for name in ("stayed", "came", "went")}
    metrics["since"] = str(earlier.folder)
    metrics["changes"] = counts | {"same_model": earlier.used(found.model)}
    if not metrics["changes"]["same_model"]:
        sizes = sizes[["before", "after"]]  # the rest would pair roles that only share a number
        metrics["notes"].append(
            f"This run and {earlier.folder} do not share a model, so a role's number means "
            "something else in each. The ranking of changes rests on measurements, and still holds."
        )
    if not counts["stayed"]:
        metrics["notes"].append(f"No node is also in {earlier.folder}: are the ids written alike?")
    return replace(found, changes=changes, role_sizes=sizes)
