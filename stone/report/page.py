"""Choose what the report shows, and fill in its template."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stone.evaluate.titles import MEASURE_TITLES, TASK_TITLES
from stone.graph import Graph
from stone.linalg.axes import sample_rows
from stone.report import palette, wording
from stone.report.bars import size_bars, timing_bars
from stone.report.drawing import Dots, Lines
from stone.report.embedding_map import classes_of, draw_class_maps, draw_map, lay_out
from stone.report.neighbourhoods import MOST_NEIGHBOURS, draw_neighbourhoods
from stone.report.order import in_order_of, positions_of
from stone.report.patterns import draw_role_patterns
from stone.roles.analysis import NO_ROLE, Analysis, Roles

_MISFITS_LISTED, _MISFITS_DRAWN = 10, 5
_MANY_ROLES = 20  # past this, each role gets fewer and smaller drawings, to bound the page's size


def render_report(graph: Graph, analysis: Analysis, metrics: dict[str, Any]) -> str:
    """One self-contained HTML page about ``analysis``, a model's result on ``graph``.

    ``metrics`` is what a run writes to metrics.json. Any of its keys may be left out.
    """
    analysis = in_order_of(graph, analysis)
    roles = analysis.roles
    role = None if roles is None else roles.role.to_numpy()
    summary = metrics.get("graph") or graph.summary()
    layout = lay_out(analysis.embeddings, role, classes_of(graph))
    return _TEMPLATES.get_template("report.html.j2").render(
        dataset=metrics.get("dataset", "Graph"),
        model=metrics.get("model"),
        graph=graph,
        counts=wording.headline_counts(summary),
        reading_notes=wording.reading_notes(summary),
        main_map=draw_map(layout, role),
        class_maps=draw_class_maps(layout, graph),
        roles=None if roles is None else _role_sections(graph, roles),
        scores=metrics.get("scores", {}),
        notes=metrics.get("notes", []),
        timings=timing_bars(metrics.get("seconds", analysis.seconds)),
    )


def _role_sections(graph: Graph, roles: Roles) -> dict[str, Any]:
    table, role, misfit = roles.table, roles.role.to_numpy(), roles.misfit.to_numpy()
    bars = size_bars(table)
    few = len(bars) <= _MANY_ROLES
    examples = {number: table["examples"][number][: 3 if few else 1] for number in bars}
    position = positions_of(graph, [node for nodes in examples.values() for node in nodes])
    worst = [row for row in pd.Series(misfit).nlargest(_MISFITS_LISTED).index if misfit[row] > 0]
    # Nodes with the same measurements would give the same picture.
    unlike = ~roles.measurements.iloc[worst].duplicated().to_numpy()
    pictured = np.array(worst, int)[unlike][:_MISFITS_DRAWN].tolist()
    most = MOST_NEIGHBOURS if few else MOST_NEIGHBOURS // 2
    drawings = draw_neighbourhoods(graph, role, [*position.values(), *pictured], most)
    cards = [
        {
            **table.loc[number],
            "number": number,
            "bar": bar,
            "walks": draw_role_patterns(table, number, None if few else 2),
            "drawn": [(node, drawings[position[node]]) for node in examples[number]],
        }
        for number, bar in bars.items()
    ]
    misfits = [
        {
            **roles.measurements.iloc[row],
            "node": graph.ids[row],
            "role": role[row],
            "misfit": misfit[row],
            "drawing": drawings[row] if row in pictured else None,
        }
        for row in worst
    ]
    return {
        "cards": cards,
        "empty": [number for number in range(len(table)) if number not in bars],
        "isolated": int(np.count_nonzero(role == NO_ROLE)),
        "measured": [name for name in roles.measurements if name in roles.table],
        "misfits": misfits,
        "usual_misfit": np.median(misfit[sample_rows(np.arange(len(misfit)), seed=0)]),
    }


def _path_data(shape: Lines | Dots) -> str:
    """SVG path data. A dot is a line of no length with round ends, far shorter than a <circle>."""
    if isinstance(shape, Dots):
        return "".join([f"M{x:.1f} {y:.1f}h0" for x, y in shape.points.tolist()])
    point_count = shape.paths.shape[1]
    line = "M" + " ".join(["%.1f %.1f"] * point_count)
    return line * len(shape.paths) % tuple(shape.paths.ravel().tolist())


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"path_data": _path_data, "shortened": wording.shortened}
_TEMPLATES.globals |= {
    "palette": palette,
    "wording": wording,
    "task_titles": TASK_TITLES,
    "measure_titles": MEASURE_TITLES,
}
