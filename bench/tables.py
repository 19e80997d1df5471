"""Markdown tables of scores."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.runs import CAP_SECONDS, Result, Run, Runner

# Figure 7 times these, and the tables take their scores from the same runs.
TIMED_SETS = ("cora", "pubmed", "ppi", "file")
TIMED_MODELS = ("struc2vec", "gcn", "gralsp", "sage", "ablation_no_anchors", "paper", "graphstone")
TITLES = {"aminer": "AMiner", "ppi": "PPI", "usa": "USA", "file": "your graph"}
UNAVAILABLE = ("aminer",)  # no public copy is known
OVER_CAP = f"over {CAP_SECONDS // 60} minutes"
SKIPPED = "not run"


@dataclass(frozen=True)
class Row:
    title: str
    model: str
    overrides: tuple[str, ...] = ()
    features: bool = True
    published: Sequence[float | None] = ()  # a figure for each of the leading columns


@dataclass(frozen=True)
class Column:
    title: str
    dataset: str
    task: str
    measure: str
    eval: str = "paper"


def title_of(dataset: str) -> str:
    return TITLES.get(dataset, dataset.capitalize())


def f1_column(dataset: str) -> Column:
    if dataset == "minesweeper":  # four in five of its labels are the same
        return Column("Minesweeper (AUC)", dataset, "classification_70", "auc")
    return Column(title_of(dataset), dataset, "classification_70", "micro_f1")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def values_of(results: list[Result], task: str, measure: str) -> list[float]:
    return [
        r["scores"][task][measure] for r in results if measure in r.get("scores", {}).get(task, {})
    ]


def spread(values: Sequence[float], digits: int = 1) -> str:
    return f"{np.mean(values):.{digits}f} ± {np.std(values):.{digits}f}"


def is_capped(results: list[Result]) -> bool:
    return any("capped" in result for result in results)


def is_skipped(results: list[Result]) -> bool:
    return any("skipped" in result for result in results)


def cells_of(text: str) -> dict[tuple[str, str], str]:
    """A table's cells, by the titles of their row and column."""
    lines = [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]
    return {
        (line[0], column): cell
        for line in lines[2:]
        for column, cell in zip(lines[0], line, strict=False)
    }


def with_published(text: str, name: str, folder: Path) -> str:
    """Fill the cells of skipped runs from the section ``name``, as the pages have it now."""
    pages = "".join(page.read_text(encoding="utf-8") for page in folder.glob("*.md"))
    section = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", pages, re.DOTALL)
    published, lines, header = cells_of(section[1] if section else ""), [], None
    for line in text.splitlines():
        if line.startswith("| "):
            cells = line[2:-2].split(" | ")
            header = header or cells
            for number, (column, cell) in enumerate(zip(header, cells, strict=False)):
                if cell.startswith(SKIPPED):
                    cells[number] = published.get((cells[0], column), cell)
            line = f"| {' | '.join(cells)} |"
        lines.append(line)
    return "\n".join(lines)


def score_cell(results: list[Result], task: str, measure: str) -> str:
    if is_capped(results):
        return OVER_CAP
    if is_skipped(results):
        return SKIPPED
    values = values_of(results, task, measure)
    return spread(values) if values else "–"


def run_of(runner: Runner, row: Row, dataset: str, eval: str = "paper") -> Run:
    """The run behind a cell. Quick mode puts a small graph of the same kind in each set's place."""
    timed = dataset in TIMED_SETS and row.model in TIMED_MODELS and eval == "paper"
    timed = timed and not row.overrides and row.features == (row.model != "struc2vec")
    if runner.quick and dataset not in ("file", *UNAVAILABLE):
        dataset = "cora" if eval in ("public", "inductive") else "chameleon"
    return Run(dataset, row.model, row.overrides, eval, row.features, timed and not runner.quick)


def score_table(runner: Runner, rows: list[Row], columns: list[Column]) -> str:
    """Mean ± standard deviation over the seeds, with any published figure in brackets."""
    runs = [
        [run_of(runner, row, column.dataset, column.eval) for column in columns] for row in rows
    ]
    # A graph of the user's may have no features, and then there is nothing to reduce.
    bare = not any(setting.startswith("dataset.features=") for setting in runner.own_graph)
    impossible = [("file", model) for model in ("svd", "pca", "pca_hops")] if bare else []
    wanted = [run for line in runs for run in line if (run.dataset, run.model) not in impossible]
    results = runner.results(run for run in wanted if run.dataset not in UNAVAILABLE)

    def cell(row: Row, run: Run, number: int) -> str:
        text = score_cell(results.get(run, []), columns[number].task, columns[number].measure)
        if run.dataset in UNAVAILABLE:
            text = "no data"
        published = row.published[number] if number < len(row.published) else None
        return text if published is None else f"{text} ({published:.1f})"

    body = [
        [row.title, *(cell(row, run, number) for number, run in enumerate(line))]
        for row, line in zip(rows, runs, strict=True)
    ]
    return markdown(["", *(column.title for column in columns)], body)
