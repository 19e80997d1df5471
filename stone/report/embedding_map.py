"""Draw the embeddings on their first two principal axes."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes, with_width
from stone.report.drawing import Dots, Drawing, Shape, badge, directions
from stone.report.palette import COLOURS, WHITE, colour_of
from stone.report.wording import counted, percent

MOST_POINTS = 6000
_FEWEST_OF_GROUP = 20
_MOST_BADGES = 30
_SIZE, _MARGIN = np.array([560, 380]), 14
_SPOT, _SMALLEST_PILE, _WIDEST_PILE = 3, 8, 40  # pixels, nodes, pixels
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def classes_of(graph: Graph) -> np.ndarray | None:
    """Each node's class, if the labels give it just one."""
    return graph.labels if graph.labels is not None and graph.labels.ndim == 1 else None


def class_names(graph: Graph) -> list[str]:
    """The names of the classes that have a colour of their own, unless they are just 0, 1, …"""
    names = list((graph.label_names or ())[: len(COLOURS)])
    return [] if names == [str(number) for number in range(len(names))] else names


def draw_map(embeddings: pd.DataFrame, groups: np.ndarray | None) -> Drawing:
    """Colour each node by its group, a role or a class, and number the groups at their centres."""
    rows = _sample(len(embeddings), groups)
    with threadpool_limits(1, "blas"):  # on so small a product, threads only wait for each other
        projected, kept_variance = _project(embeddings.to_numpy()[rows])
    radius = float(np.clip(75 / np.sqrt(len(rows)), 1.7, 5))
    offsets = _unpile(projected * _SIZE, radius)
    margin = _MARGIN + np.abs(offsets).max()
    points = _SIZE / 2 + projected * (_SIZE - 2 * margin) + offsets
    shapes: list[Shape] = []
    if groups is None:
        shapes.append(Dots(points, radius, colour_of(0), 0.7))
    else:
        shapes += _grouped_dots(points, groups[rows], radius)

    nodes = counted(len(embeddings), "node")
    shown = f"{len(rows):,} of the {nodes}" if len(rows) < len(embeddings) else nodes
    caption = (
        f"{shown}, on two principal axes with {percent(kept_variance)} of the variance."
        if kept_variance
        else f"{shown}, all with the same embedding."
    )
    caption += " Piles are spread out." if offsets.any() else ""
    return Drawing(shapes, (0, 0, _SIZE[0], _SIZE[1]), caption)


def _sample(count: int, groups: np.ndarray | None) -> np.ndarray:
    """A uniform sample, topped up so that the rare groups with a colour still appear."""
    if count <= MOST_POINTS:
        return np.arange(count)
    parts = [np.random.default_rng(0).choice(count, MOST_POINTS, replace=False)]
    if groups is not None:
        for group in range(min(len(COLOURS), int(groups.max()) + 1)):
            if np.count_nonzero(groups[parts[0]] == group) < _FEWEST_OF_GROUP:
                parts.append(np.flatnonzero(groups == group)[:_FEWEST_OF_GROUP])
    return np.unique(np.concatenate(parts))


def _project(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Points that span −0.5 to 0.5 on each axis, and the share of the variance on their axes."""
    covariance = covariance_of(values)
    axes, deviations = principal_axes(covariance, 2)
    points = with_width(values @ axes, 2)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    points /= np.maximum(np.ptp(points, axis=0), 1e-12)
    kept = min(1, float((deviations**2).sum() / np.trace(covariance))) if len(deviations) else 0
    return points * [1, -1], kept


def _unpile(points: np.ndarray, radius: float) -> np.ndarray:
    """Offsets that set each pile of look-alike nodes out as a sunflower, so its size shows."""
    spots = pd.Series(points[:, 0]).groupby(list((points.T / _SPOT).round()))
    rank, pile = spots.cumcount().to_numpy(), spots.transform("size").to_numpy()
    width = np.minimum(1.25 * radius * np.sqrt(pile), _WIDEST_PILE) * (pile >= _SMALLEST_PILE)
    return (width * np.sqrt((rank + 0.5) / pile))[:, None] * directions(_GOLDEN_ANGLE * rank)


def _grouped_dots(points: np.ndarray, groups: np.ndarray, radius: float) -> list[Shape]:
    numbers, sizes = np.unique(groups, return_counts=True)
    largest_first = numbers[np.argsort(-sizes, kind="stable")].tolist()
    # Grey goes at the back and small groups in front, where they are not buried.
    order = sorted(largest_first, key=lambda group: 0 <= group < len(COLOURS))
    shapes: list[Shape] = [Dots(points[groups == g], radius, colour_of(g), 0.75) for g in order]
    taken: list[np.ndarray] = []
    for group in [number for number in largest_first if number >= 0][:_MOST_BADGES]:
        members = points[groups == group]
        cost = np.linalg.norm(members - np.median(members, axis=0), axis=1)
        for other in taken:
            cost[np.linalg.norm(members - other, axis=1) < 24] += _SIZE.sum()
        taken.append(members[cost.argmin()])
        shapes += [Dots(taken[-1][None], 12, WHITE), *badge(taken[-1], 10, group)]
    return shapes
