"""Choose what the report shows, and fill in its template."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stone.evaluate.titles import MEASURE_TITLES, TASK_TITLES
from stone.graph import Graph
from stone.report import palette, wording
from stone.report.bars import timing_bars
from stone.report.cards import MANY_ROLES, Scales, role_cards, role_names
from stone.report.cases import clauses, node_card, unusual_groups, what_changed
from stone.report.drawing import Dots, Lines
from stone.report.embedding_map import (
    classes_of,
    draw_class_maps,
    draw_map,
    largest_groups,
    lay_out,
)
from stone.report.neighbourhoods import MOST_NEIGHBOURS, draw_neighbourhoods
from stone.report.order import in_order_of, positions_of
from stone.report.ties import Ties
from stone.report.trust import prediction_summary
from stone.roles import glossary
from stone.roles.analysis import NO_ROLE, Analysis, roles_of
from stone.runtime.spool import Spool


def render_report(
    graph: Graph,
    analysis: Analysis,
    metrics: dict[str, Any],
    *,
    nodes: Sequence[Hashable] = (),
    changes: pd.DataFrame | None = None,
    predictions: pd.DataFrame | None = None,
    _embedded: Spool | None = None,  # a run's embeddings, where its analysis holds none
) -> str:
    """One self-contained HTML page about ``analysis``, a model's result on ``graph``.

    Parameters
    ----------
    metrics
        What a run writes to metrics.json. Any of its keys may be left out.
    nodes
        The ids of nodes that each get a card.
    changes
        The frame from ``analysis.changes(earlier)``.
    predictions
        The frame that a run writes to predictions.csv.
    """
    analysis = in_order_of(graph, analysis)
    roles, classes = None, classes_of(graph)
    if analysis.roles or len(nodes) or changes is not None:
        roles = _role_sections(graph, analysis, nodes, changes)
    role = None if analysis.roles is None else analysis.roles.role.to_numpy()
    layout = lay_out(analysis.embeddings, role, classes, _embedded)
    summary, scores = metrics.get("graph") or graph.summary(), metrics.get("scores", {})
    warning = analysis.roles.warning if analysis.roles else ""
    return _TEMPLATES.get_template("report.html.j2").render(
        metrics=metrics,
        graph=graph,
        counts=wording.headline_counts(summary),
        reading_notes=wording.reading_notes(summary),
        warning=warning,
        notes=[note for note in metrics.get("notes", []) if note != warning],
        main_map=draw_map(layout, role),
        class_maps=draw_class_maps(layout, graph),
        class_count=0 if classes is None else len(largest_groups(classes)),
        roles=roles,
        scores=scores,
        predicted=None if predictions is None else prediction_summary(graph, predictions, scores),
        timings=timing_bars(metrics.get("seconds", analysis.seconds)),
        explained=set(),  # the measurements that the page has explained so far
    )


def _role_sections(
    graph: Graph, analysis: Analysis, nodes: Sequence[Hashable], changes: pd.DataFrame | None
) -> dict[str, Any]:
    roles = roles_of(analysis)
    table, role, scales = roles.table, roles.role.to_numpy(), Scales(roles.table)
    cards, unusual = role_cards(table, scales), unusual_groups(roles)
    asked = [node_card(analysis, node, scales) for node in dict.fromkeys(nodes)]
    changed = None if changes is None else what_changed(changes, graph.ids)

    # All at once, since a directed graph is scanned for each batch.
    cases = [*asked, *unusual["drawn"], *(changed["drawn"] if changed else [])]
    drawn = [*(case["node"] for case in cases), *(node for card in cards for node in card["drawn"])]
    position = positions_of(graph, drawn)
    most = MOST_NEIGHBOURS if len(cards) <= MANY_ROLES else MOST_NEIGHBOURS // 2
    drawings = draw_neighbourhoods(graph, role, list(position.values()), most)
    ties = Ties.of(roles, graph.directed)
    return {
        "cards": cards,
        "names": role_names(table),
        "empty": table.index[table["size"] == 0].tolist(),
        "isolated": int(np.count_nonzero(role == NO_ROLE)),
        "measured": glossary.plainest(roles.measurements),
        "ties": ties,
        "partners": ties.partners(table["size"].to_numpy()),
        "unusual": unusual,
        "asked": asked,
        "changed": changed,
        "drawings": {node: drawings[row] for node, row in position.items()},
    }


def _path_data(shape: Lines | Dots) -> str:
    """SVG path data. A dot is a line of no length with round ends, far shorter than a <circle>."""
    if isinstance(shape, Dots):
        return "".join([f"M{x:.1f} {y:.1f}h0" for x, y in shape.points.tolist()])
    point_count = shape.paths.shape[1]
    line = "M" + " ".join(["%.1f %.1f"] * point_count)
    return line * len(shape.paths) % tuple(shape.paths.ravel().tolist())


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "path_data": _path_data,
    "clauses": clauses,
    "shortened": wording.shortened,
    "counted": wording.counted,
    "percent": wording.percent,
    "sentence": wording.sentence,
    "thousands": "{:,}".format,
}
_TEMPLATES.globals |= {
    "palette": palette,
    "wording": wording,
    "glossary": glossary,
    "task_titles": TASK_TITLES,
    "measure_titles": MEASURE_TITLES,
}
