"""The report's drawings as matplotlib figures. pyplot and its global state are never used."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from stone.errors import StoneError
from stone.graph import Graph
from stone.report.bars import draw_bars, size_bars, timing_bars
from stone.report.cards import word_in_words
from stone.report.drawing import Dots, Drawing, Labels, Lines
from stone.report.embedding_map import classes_of, draw_class_maps, draw_map, lay_out
from stone.report.neighbourhoods import draw_neighbourhoods
from stone.report.order import in_order_of, positions_of
from stone.report.palette import MUTED
from stone.report.patterns import draw_role_patterns
from stone.report.wording import shortened
from stone.roles.analysis import Analysis, Roles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARGIN, _CAPTION, _LETTER = 12, 22, 6.6
_MOST_IN_ROW = 4


def plot_map(graph: Graph, analysis: Analysis, by: Literal["role", "label"] = "role") -> Figure:
    """The embeddings on two principal axes: coloured by role, or a small map for each class."""
    if by not in ("role", "label"):
        raise StoneError(f"by must be 'role' or 'label', not {by!r}")
    if by == "label" and classes_of(graph) is None:
        raise StoneError("a map by label needs a graph with one label a node: use by='role'")
    analysis = in_order_of(graph, analysis)
    role = None if analysis.roles is None else analysis.roles.role.to_numpy()
    layout = lay_out(analysis.embeddings, role, classes_of(graph))
    return _figure(
        [draw_map(layout, role)] if by == "role" else draw_class_maps(layout, graph), 1.6
    )


def plot_sizes(analysis: Analysis) -> Figure:
    """A bar for each role that has members, with its description."""
    bars = size_bars(_roles(analysis).table)
    numbered = [replace(bar, name=f"{role}: {bar.name}") for role, bar in bars.items()]
    return _figure([draw_bars(numbered, "Nodes in each role")], zoom=1.2)


def plot_patterns(analysis: Analysis, role: int) -> Figure:
    """One role's anchor and telling patterns as small graphs, or its anchor if it has no walks."""
    table = _roles(analysis).table
    if role not in table.index:
        raise StoneError(f"there is no role {role!r}: the roles are 0 to {len(table) - 1}")
    drawings = draw_role_patterns(table, role)
    if not drawings:
        lines = [f"No walk sets role {role} apart."]
        if anchor := table["anchor"][role]:
            lines.append(f"Its anchor: {word_in_words(anchor)}")
        points = np.array([[0, 10 + 20 * row] for row in range(len(lines))])
        width = _LETTER * max(map(len, lines))
        drawings = [Drawing([Labels(points, lines, 11)], (-width / 2, 0, width, 40), "")]
    return _figure(drawings, zoom=1.6)


def plot_neighbourhood(graph: Graph, analysis: Analysis, node: Any) -> Figure:
    """The node with id ``node`` and those up to two steps from it, coloured by role."""
    role = _roles(in_order_of(graph, analysis)).role.to_numpy()
    position = positions_of(graph, [node]).get(node)
    if position is None:
        raise StoneError(f"the graph has no node {node!r}: its ids look like {graph.ids[0]!r}")
    drawing = draw_neighbourhoods(graph, role, [position])[position]
    return _figure([replace(drawing, caption=f"{shortened(node)}: {drawing.caption}")], zoom=2)


def plot_timings(seconds: dict[str, float]) -> Figure:
    """A bar for each stage, from ``analysis.seconds`` or the ``seconds`` of metrics.json."""
    return _figure([draw_bars(timing_bars(seconds), "Time in each stage")], zoom=1.2)


def _roles(analysis: Analysis) -> Roles:
    if analysis.roles is None:
        raise StoneError("this model has no roles to plot: only plot_map and plot_timings apply")
    return analysis.roles


def _figure(drawings: list[Drawing], zoom: float) -> Figure:
    """Drawings in rows at one scale, each above its caption."""
    from matplotlib.figure import Figure  # slow to import, and the page does without it

    width = max(max(d.box[2], _LETTER * len(d.caption)) for d in drawings) + 2 * _MARGIN
    height = max(drawing.box[3] for drawing in drawings) + 2 * _MARGIN + _CAPTION
    columns, rows = min(len(drawings), _MOST_IN_ROW), -(-len(drawings) // _MOST_IN_ROW)
    figure = Figure(figsize=(zoom * columns * width / 96, zoom * rows * height / 96))
    grid = figure.add_gridspec(rows, columns, left=0, right=1, bottom=0, top=1, wspace=0, hspace=0)
    points_per_pixel = zoom * 72 / 96
    for place, drawing in enumerate(drawings):
        left, top, box_width, box_height = drawing.box
        x, bottom = left + box_width / 2, top + (box_height + height + _CAPTION) / 2
        axes = figure.add_subplot(grid[place])
        axes.set(xlim=(x - width / 2, x + width / 2), ylim=(bottom, bottom - height))
        axes.set_axis_off()
        caption = Labels(np.array([[x, bottom - _CAPTION]]), [drawing.caption], 11, MUTED)
        for depth, shape in enumerate([*drawing.shapes, caption]):
            _paint(axes, shape, points_per_pixel, depth)
    return figure


def _paint(axes: Axes, shape: Lines | Dots | Labels, scale: float, depth: int) -> None:
    from matplotlib.collections import LineCollection

    common: dict[str, Any] = {"color": shape.colour, "zorder": depth}
    if isinstance(shape, Lines):
        lines = LineCollection(list(shape.paths), linewidths=shape.width * scale, **common)
        axes.add_collection(lines, autolim=False)
    elif isinstance(shape, Dots):
        area = (2 * shape.radius * scale) ** 2
        x, y = shape.points.T
        axes.scatter(x, y, s=area, alpha=shape.opacity, linewidths=0, **common)
    else:
        common |= {"size": shape.size * scale, "weight": "bold" if shape.bold else "normal"}
        common |= {"parse_math": False, "usetex": False}  # an id may hold "$"
        for (x, y), text in zip(shape.points, shape.texts, strict=True):
            axes.text(x, y, text, ha=shape.align, va="center_baseline", **common)
