"""The files that a run leaves."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from stone.base import Estimator
from stone.graph import Graph
from stone.graph.ids import locate
from stone.pipeline.export import write_graph
from stone.pipeline.job import Job
from stone.pipeline.keys import literal
from stone.pipeline.tables import write_csv, write_embeddings, write_parquet
from stone.report import render_report
from stone.roles import Analysis, Roles
from stone.runtime import folders
from stone.runtime.progress import stage
from stone.runtime.spool import Spool

KIND = "a run's results"


@dataclass(frozen=True, eq=False, kw_only=True)
class Results:
    graph: Graph
    model: Estimator
    analysis: Analysis
    metrics: dict[str, Any]
    nodes: list[Any]  # those asked about, as the graph's ids hold them
    changes: pd.DataFrame | None = None
    role_sizes: pd.DataFrame | None = None  # before and after
    predictions: pd.DataFrame | None = None
    spool: Spool | None = None  # holds the embeddings, where the analysis has none

    @property
    def embedded(self) -> np.ndarray | Spool:
        return self.spool or self.analysis.embeddings.to_numpy()


def file_names(job: Job, model: Estimator, predictions: bool = False) -> list[str]:
    """What a run will write, which is known before it starts but for the predictions."""
    names = ["config.yaml", "embeddings.parquet", "metrics.json", "model", "report.html"]
    names += ["role_links.csv", "roles.csv", "roles.parquet"] * getattr(model, "structure", True)
    names += ["changes.csv", "role_sizes.csv"] * bool(job.since)
    names += [f"graph.{job.export}"] * bool(job.export) + ["predictions.csv"] * predictions
    return sorted(names)


def write(job: Job, results: Results) -> None:
    """Write the whole set of results, or nothing. Adds its files and stages to the metrics."""
    graph, analysis, metrics = results.graph, results.analysis, results.metrics
    metrics["files"] = file_names(job, results.model, results.predictions is not None)
    with stage("report", metrics["seconds"]):
        page = render_report(
            graph,
            analysis,
            metrics,
            nodes=results.nodes,
            changes=results.changes,
            predictions=results.predictions,
            _embedded=results.spool,
        )
    with folders.staged(job.out, KIND) as folder:
        with stage("writing", metrics["seconds"]):
            write_embeddings(folder / "embeddings.parquet", graph.ids, results.embedded)
            if analysis.roles:
                _write_roles(folder, graph, analysis.roles, job.export)
            for name in ("changes", "role_sizes", "predictions"):
                if (frame := getattr(results, name)) is not None:
                    write_csv(folder / f"{name}.csv", frame)
            results.model.save(folder / "model")
            (folder / "report.html").write_text(page, encoding="utf-8")
            _write_config(folder / "config.yaml", job.resolved(results.model))
        (folder / "metrics.json").write_text(json.dumps(metrics, indent=2), encoding="utf-8")


def _write_roles(folder: Path, graph: Graph, roles: Roles, export: str | None) -> None:
    role, shares, misfit = roles.role, roles.memberships, roles.misfit
    measured = roles.measurements  # never rounded, or a rule might not hold in the file
    names = pd.Series([*roles.table["description"], "isolated"], [*roles.table.index, -1])
    description = _texts(names, role.to_numpy(), role.index, "description")
    reason = _texts(roles.unusual["reason"], role.index, role.index, "reason")
    write_parquet(folder / "roles.parquet", role, shares, measured, misfit)
    rounded = shares.round(4), measured, misfit.round(4)
    write_csv(folder / "roles.csv", role, description, *rounded, reason)
    write_csv(folder / "role_links.csv", roles.links)
    if export:
        write_graph(folder / f"graph.{export}", graph, role, description, measured, misfit, reason)


def _texts(texts: pd.Series, keys: Any, index: pd.Index, name: str) -> pd.Series:
    """Look up a text for each node, and hold each distinct one once."""
    found = pd.Categorical(texts).take(locate(keys, texts.index), allow_fill=True)
    return pd.Series(found, index, name=name)


def _write_config(path: Path, config: dict[str, Any]) -> None:
    """Write text so that it is still the same text when the file is run."""

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.Node:
            quote = None if text[:1].isalpha() else "'"  # PyYAML alone would leave 1e5 bare
            return self.represent_scalar("tag:yaml.org,2002:str", literal(text), quote)

    Dumper.add_representer(str, Dumper.represent_text)
    with path.open("w", encoding="utf-8") as file:
        yaml.dump(config, file, Dumper, sort_keys=False, allow_unicode=True)
