"""Figures 4 to 8. Each function saves a picture, and returns it as Markdown with its numbers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score

from bench.paper.tables import MODELS
from bench.quality import with_own_graph
from bench.runs import CAP_SECONDS, Result, Run, Runner
from bench.tables import (
    OVER_CAP,
    SKIPPED,
    Row,
    cells_of,
    is_capped,
    is_skipped,
    markdown,
    run_of,
    score_cell,
    spread,
    title_of,
    with_published,
)
from stone import StructuralTopics, load_dataset, preset

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b6b6b"]
MICRO_F1 = "classification_70", "micro_f1"
SHOWN_PATTERNS = 150
# Stages that the models call by different names.
STAGES = {
    "walks and other structure": ("walks", "distances"),
    "topic model": ("topics", "roles"),
    "features": ("features",),
    "training and embedding": (),
}


def figure_4(runner: Runner, folder: Path) -> str:
    ring = load_dataset("ring")
    shaped = np.asarray(ring.labels) >= 0
    shapes = np.asarray(ring.labels)[shaped]
    points: dict[str, list[Any]] = {
        f"Graph Anchor LDA, {name}": [
            _topics(name, K=3, seed=seed).fit_transform(ring).to_numpy() for seed in runner.seeds
        ]
        for name in ("paper", "roles")
    }
    for title, model in [
        ("GraphSTONE, paper", "paper"),
        ("GraphSTONE, default", "graphstone"),
        ("GraLSP", "gralsp"),
        ("GraLSP, degrees alone", "gralsp_degrees"),
        ("MNMF", "mnmf"),
    ]:
        overrides = ("model.K=3",) if title.startswith("GraphSTONE") else ()
        points[title] = runner.embeddings(Run("ring", model, overrides, "none", keep=True))

    figure, rows = Figure(figsize=(10, 5.4), layout="constrained"), []
    for position, (title, by_seed) in enumerate(points.items(), 1):
        axes = figure.add_subplot(2, 4, position)
        _scatter(axes, by_seed[0][shaped], shapes, title, ring.label_names or ())
        clusters = [KMeans(3, n_init=10, random_state=0).fit_predict(p[shaped]) for p in by_seed]
        rows.append([title, spread([adjusted_rand_score(shapes, c) for c in clusters], 2)])
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    table = markdown(["", "ARI of three k-means clusters against the shapes"], rows)
    return _save(figure, folder, "figure4", "The ring under each model") + table


def figure_5(runner: Runner, folder: Path) -> str:
    ring, figure, rows = load_dataset("ring"), Figure(figsize=(10, 5), layout="constrained"), []
    shapes = pd.Series(ring.labels, ring.ids).map(dict(enumerate(ring.label_names or ())))
    grid = figure.subplots(3, 2, sharex=True, sharey=True)
    models = {"Graph Anchor LDA": "paper", "ordinary LDA": "ablation_no_anchors"}
    for column, (title, name) in zip(grid.T, models.items(), strict=True):
        fitted = [_topics(name, K=3, seed=seed).fit(ring) for seed in runner.seeds]
        shown = fitted[0]
        by_shape = shown.transform(ring).groupby(shapes).mean().to_numpy()  # (shapes, topics)
        for topic, axes in enumerate(column):
            weights = shown.topic_patterns_[topic, :SHOWN_PATTERNS]
            axes.bar(range(len(weights)), weights, width=1, color=COLOURS[topic])
            axes.set_ylabel(f"topic {topic}")
            shares = zip(sorted(shapes.dropna().unique()), by_shape[:, topic], strict=True)
            lines = [", ".join(f"{share:.0%} of a {shape}" for shape, share in shares)]
            if shown.anchors != "none":
                lines.append(f"anchor {shown.words_[shown.anchors_[topic]]}")
            axes.text(0.98, 0.93, "\n".join(lines), ha="right", va="top", transform=axes.transAxes)
        column[0].set_title(title)
        column[-1].set_xlabel(f"the {SHOWN_PATTERNS} commonest patterns, by frequency")
        topics = [model.topic_patterns_ for model in fitted]
        effective = [np.exp(entropy(matrix, axis=1)).mean() for matrix in topics]
        top = [100 * np.sort(matrix)[:, -10:].sum(axis=1).mean() for matrix in topics]
        rows.append([title, spread(effective), spread(top)])
    table = markdown(["", "effective patterns a topic (e^entropy)", "% in its top ten"], rows)
    return _save(figure, folder, "figure5", "Walk-topic distributions") + table


def figure_6(runner: Runner, folder: Path) -> str:
    sweeps = {"length": [5, 10, 13, 16], "K": [2, 5, 10, 20]}
    if runner.quick:
        sweeps = {"length": [10], "K": [5]}
    lines = [MODELS[key] for key in ("default", "paper", "default_nf", "nf")]
    runs = {
        (name, value, row): run_of(
            runner, replace(row, overrides=(f"model.{name}={value}",)), "cora"
        )
        for name, values in sweeps.items()
        for value in values
        for row in lines
    }
    results, figure = runner.results(runs.values()), Figure(figsize=(10, 4), layout="constrained")
    rows = [
        [f"{name}={v}", *(score_cell(results[runs[name, v, row]], *MICRO_F1) for row in lines)]
        for name, values in sweeps.items()
        for v in values
    ]
    table = with_published(markdown(["", *(row.title for row in lines)], rows), "figure6", folder)
    cells = cells_of(table)
    for axes, (name, values) in zip(
        figure.subplots(1, 2, sharey=True), sweeps.items(), strict=True
    ):
        for row, colour in zip(lines, COLOURS, strict=False):
            scores = np.array([_figures_in(cells[f"{name}={v}", row.title]) for v in values])
            style = {"color": colour, "marker": "o", "capsize": 3, "label": _plain(row)}
            axes.errorbar(values, *scores.T, **style)
        axes.set(xlabel=f"model.{name}", xticks=values)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel("micro-F1 on Cora, 70% of labels")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return _save(figure, folder, "figure6", "Sweeps of the walk length and of K") + table


def figure_7(runner: Runner, folder: Path) -> str:
    models = [MODELS[key] for key in ("struc2vec", "gcn", "gralsp", "sage")]
    models += [Row("paper, no anchors", "ablation_no_anchors"), MODELS["paper"], MODELS["default"]]
    sets = with_own_graph(runner, "cora", "pubmed", "ppi")
    runs = {(row, d): run_of(runner, row, d) for row in models for d in sets}
    results, figure = runner.results(runs.values()), Figure(figsize=(10, 3.6), layout="constrained")
    names = [_plain(row).removesuffix(", no features") for row in models]
    header = ["", *(f"{title_of(d)} {unit}" for d in sets for unit in ("seconds", "micro-F1"))]
    lines = [
        [name, *(cell for d in sets for cell in _time_and_score(results[runs[row, d]]))]
        for name, row in zip(names, models, strict=True)
    ]
    table = with_published(markdown(header, lines), "figure7", folder)
    for axes, dataset in zip(figure.subplots(1, len(sets), sharey=True), sets, strict=True):
        found = [results[runs[row, dataset]] for row in models]
        column = f"{title_of(dataset)} seconds"
        totals = np.array([_figures_in(cells_of(table)[name, column])[0] for name in names])
        totals = np.nan_to_num(totals, nan=CAP_SECONDS)
        means = np.array([np.mean([*map(_by_stage, by_seed)], axis=0) for by_seed in found])
        skipped = np.array([*map(is_skipped, found)])
        means[skipped] = 0
        earlier = {"label": "total, from an earlier run"} if skipped.any() else {}
        bars = axes.barh(names, totals, color=np.where(skipped, COLOURS[-1], "none"), **earlier)
        for stage, title in enumerate(STAGES):
            left = means[:, :stage].sum(axis=1)
            axes.barh(names, means[:, stage], left=left, color=COLOURS[stage], label=title)
        labels = ["cap" if is_capped(r) else f"{s:.1f}" for r, s in zip(found, totals, strict=True)]
        axes.bar_label(bars, labels, padding=3)
        axes.set(title=title_of(dataset), xlabel="seconds", xlim=(0, 1.2 * totals.max() + 0.1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].invert_yaxis()
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return _save(figure, folder, "figure7", "Time to convergence") + table


def _time_and_score(results: list[Result]) -> tuple[str, str]:
    score = score_cell(results, *MICRO_F1)
    if score in (OVER_CAP, SKIPPED):
        return score, score
    return spread([sum(_by_stage(result)) for result in results]), score


def figure_8(runner: Runner, folder: Path) -> str:
    figure, rows = Figure(figsize=(10, 6.4), layout="constrained"), []
    keys = ("struc2vec", "sage", "gralsp", "gcn", "paper", "default")
    runs = [replace(run_of(runner, MODELS[key], "cora"), keep=True, timed=False) for key in keys]
    runner.results(runs)
    labels = np.asarray(load_dataset(runs[0].dataset).labels)
    for axes, key, run in zip(figure.subplots(2, 3).flat, keys, runs, strict=True):
        planes = [PCA(2).fit_transform(points) for points in runner.embeddings(run)]
        _scatter(axes, planes[0], labels, _plain(MODELS[key]), ())
        rows.append([MODELS[key].title, spread([silhouette_score(p, labels) for p in planes], 2)])
    table = markdown(["", "silhouette of the classes in the plane"], rows)
    return _save(figure, folder, "figure8", "PCA of the Cora embeddings") + table


def _topics(name: str, **settings: Any) -> StructuralTopics:
    known = StructuralTopics().get_params()
    return StructuralTopics(**{k: v for k, v in preset(name).items() if k in known} | settings)


def _figures_in(cell: str) -> list[float]:
    """The mean and the deviation, which are not numbers for a run that did not finish."""
    return [float(part) for part in cell.split(" ± ")] if " ± " in cell else [np.nan, np.nan]


def _by_stage(result: dict[str, Any]) -> list[float]:
    seconds = result.get("seconds", {"training": CAP_SECONDS})
    named = [sum(seconds.get(name, 0) for name in names) for names in STAGES.values()]
    return [*named[:-1], sum(seconds.values()) - sum(named)]


def _scatter(axes: Any, points: np.ndarray, labels: np.ndarray, title: str, names: tuple) -> None:
    plane = PCA(2).fit_transform(points)
    for label in np.unique(labels):
        style = {"s": min(14, 9000 / len(labels)), "alpha": 0.7, "linewidths": 0}
        name = names[label] if names else None
        axes.scatter(*plane[labels == label].T, color=COLOURS[label], label=name, **style)
    axes.set(title=title, xticks=[], yticks=[])


def _plain(row: Row) -> str:
    return row.title.replace("`", "").replace("*", "")


def _save(figure: Figure, folder: Path, name: str, caption: str) -> str:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "images" / f"{name}.png", dpi=100)
    return f"![{caption}](images/{name}.png)\n\n"
