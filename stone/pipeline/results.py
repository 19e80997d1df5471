"""The files that a run leaves, and the summary that it prints."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import yaml

from stone.base import Estimator
from stone.evaluate.titles import MEASURE_TITLES, TASK_TITLES
from stone.graph import Graph
from stone.linalg.rows import blocks
from stone.report import render_report
from stone.roles import Analysis, Roles
from stone.runtime import folders
from stone.runtime.progress import stage

KIND = "a run's results"
ENTRIES = (
    "config.yaml",
    "embeddings.parquet",
    "metrics.json",
    "model",
    "report.html",
    "roles.csv",
    "roles.parquet",
)
_ROWS_AT_ONCE = 2**17
# A spreadsheet runs a cell that starts like this, perhaps after spaces. A plain number is safe.
_FORMULA, _NUMBER = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])", r"^-\d+$"


def write(
    out: folders.PathLike,
    graph: Graph,
    model: Estimator,
    analysis: Analysis,
    metrics: dict[str, Any],
    config: dict[str, Any],
) -> None:
    """Write the whole set of results, or nothing. Adds its own stages to ``metrics``."""
    with stage("report", metrics["seconds"]):
        page = render_report(graph, analysis, metrics)
    with folders.staged(out, KIND) as folder:
        with stage("writing", metrics["seconds"]):
            _write_parquet(folder / "embeddings.parquet", analysis.embeddings)
            if roles := analysis.roles:
                table = pd.concat([roles.role, roles.memberships], axis=1)
                _write_parquet(folder / "roles.parquet", table)
                _write_spreadsheet(folder / "roles.csv", roles)
            model.save(folder / "model")
            (folder / "report.html").write_text(page, encoding="utf-8")
            text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
            (folder / "config.yaml").write_text(text, encoding="utf-8")
        (folder / "metrics.json").write_text(json.dumps(metrics, indent=2), encoding="utf-8")


def summary(analysis: Analysis, metrics: dict[str, Any]) -> str:
    """A few lines on the graph, its roles, the scores and the time taken."""
    facts = [_fact(name, value) for name, value in metrics["graph"].items() if value]
    lines = [f"{metrics['dataset']}: {', '.join(facts)}", ""]
    if analysis.roles:
        lines.append(f"{'role':>4} {'nodes':>10}  description")
        for number, role in analysis.roles.table.iterrows():
            lines.append(f"{number:>4} {role['size']:>10,}  {role['description']}")
        lines.append("")
    for task, scores in metrics["scores"].items():
        shown = [
            f"{title} {scores[key]:.1f}" for key, title in MEASURE_TITLES.items() if key in scores
        ]
        lines.append(f"{TASK_TITLES[task]:<36} {', '.join(shown)}")
    times = ", ".join(f"{name} {spent:.1f}" for name, spent in metrics["seconds"].items())
    return "\n".join([*lines, *metrics["notes"], f"Seconds: {times}"])


def _fact(name: str, value: Any) -> str:
    name = name.replace("_", " ")
    if value is True:
        return name
    if isinstance(value, int):
        return f"{name} {value:,}"
    return f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"


def _write_parquet(path: Path, frame: pd.DataFrame) -> None:
    def table(rows: slice) -> pa.Table:
        part = frame.iloc[rows]
        return pa.table({"node": part.index, **{name: part[name].to_numpy() for name in part}})

    # Floats neither repeat nor compress, so trying would only cost time.
    options = {"use_dictionary": False, "compression": "none", "write_statistics": False}
    with path.open("wb") as file:
        schema = table(slice(0, 1)).schema
        with pyarrow.parquet.ParquetWriter(file, schema, **options) as writer:
            for rows in blocks(len(frame), _ROWS_AT_ONCE):
                writer.write_table(table(rows))


def _write_spreadsheet(path: Path, roles: Roles) -> None:
    names = pa.array([*roles.table["description"], "isolated"])  # role -1 is the last
    with path.open("wb") as file:
        file.write("\ufeff".encode())  # without this mark, Excel garbles accents
        for rows in blocks(len(roles.role), _ROWS_AT_ONCE):
            role, shares = roles.role.iloc[rows], roles.memberships.iloc[rows].round(4)
            columns = {
                "node": _inert(pa.array(role.index)),
                "role": role.to_numpy(),
                "description": names.take(np.mod(role.to_numpy(), len(names))),
                **{name: shares[name].to_numpy() for name in shares},
            }
            options = pyarrow.csv.WriteOptions(include_header=rows.start == 0)
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def _inert(ids: pa.Array) -> pa.Array:
    """Put an apostrophe before each id that a spreadsheet would run as a formula."""
    if pa.types.is_integer(ids.type):
        return ids
    runs = pc.and_not(
        pc.match_substring_regex(ids, _FORMULA), pc.match_substring_regex(ids, _NUMBER)
    )
    return pc.if_else(runs, pc.utf8_replace_slice(ids, 0, 0, "'"), ids)
