"""Draw the embeddings on their first two principal axes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes, with_width
from stone.report.drawing import Dots, Drawing, Lines, Shape, badge, directions
from stone.report.palette import COLOURS, INK, MUTED, NO_GROUP, WHITE, colour_of
from stone.report.wording import counted, percent, shortened
from stone.roles.rules import count_by_group
from stone.runtime.spool import Spool
from stone.runtime.threads import one_blas_thread

MOST_POINTS = 6000
MOST_CLASSES = 12
_FEWEST_OF_GROUP = 20
_MOST_BADGES = 30
# About as wide as a phone, so that the page enlarges the badges and hardly ever shrinks them.
_SIZE, _MARGIN = np.array([400, 310]), 14
_CLASS_SCALE = 0.4
_BADGE = 9.5
_SPOT, _SMALLEST_PILE, _WIDEST_PILE = 2.5, 8, 24  # pixels, nodes, pixels
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_WIDEST_EXACT, _SKETCH, _SKETCH_ROUNDS = 256, 16, 2


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a sample of the nodes lies on the map."""

    rows: np.ndarray
    points: np.ndarray
    radius: float
    caption: str


def classes_of(graph: Graph) -> np.ndarray | None:
    """Each node's class, if the labels give it just one."""
    return graph.labels if graph.labels is not None and graph.labels.ndim == 1 else None


def largest_groups(groups: np.ndarray, most: int | None = None) -> list[int]:
    """The numbers of the largest roles or classes, largest first."""
    sizes = count_by_group(groups, int(groups.max(initial=-1)) + 1)
    return [n for n in np.argsort(-sizes, kind="stable")[:most].tolist() if sizes[n]]


def lay_out(
    embeddings: pd.DataFrame,
    role: np.ndarray | None = None,
    classes: np.ndarray | None = None,
    spool: Spool | None = None,
) -> Layout:
    """One layout serves the map by role and those by class, so that they can be compared."""
    rows = _sample(len(embeddings), [(role, _MOST_BADGES), (classes, MOST_CLASSES)])
    with one_blas_thread():
        projected, kept_variance = _project((spool or embeddings.to_numpy())[rows])
    radius = float(np.clip(55 / np.sqrt(len(rows)), 1.3, 4))
    offsets = _unpile(projected * _SIZE, radius)
    margin = _MARGIN + np.abs(offsets).max()
    points = _SIZE / 2 + projected * (_SIZE - 2 * margin) + offsets

    nodes = counted(len(embeddings), "node")
    shown = f"{len(rows):,} of the {nodes}" if len(rows) < len(embeddings) else nodes
    caption = (
        f"{shown}. This flat view keeps {percent(kept_variance)} of their variation."
        if kept_variance
        else f"{shown}, all alike."
    )
    return Layout(
        rows, points, radius, caption + (" Dots on one spot are spread out." * bool(offsets.any()))
    )


def draw_map(layout: Layout, role: np.ndarray | None) -> Drawing:
    """Colour each node by its role, and number the roles."""
    if role is None:
        shapes: list[Shape] = [Dots(layout.points, layout.radius, colour_of(0), 0.7)]
    else:
        shapes = _dots_by_role(layout.points, role[layout.rows], layout.radius)
    return Drawing(shapes, (0, 0, _SIZE[0], _SIZE[1]), layout.caption)


def draw_class_maps(layout: Layout, graph: Graph) -> list[Drawing]:
    """A small map for each of the largest classes, in black on grey: colours stand for roles."""
    classes = classes_of(graph)
    if classes is None:
        return []
    points, radius = _CLASS_SCALE * layout.points, max(1, 0.55 * layout.radius)
    backdrop = Dots(np.unique((points / 1.5).round(), axis=0) * 1.5, radius, NO_GROUP)
    width, height = _CLASS_SCALE * _SIZE
    return [
        Drawing(
            [backdrop, Dots(points[classes[layout.rows] == number], radius, INK, 0.8)],
            (0, 0, width, height),
            f"label {shortened(graph.label_names[number] if graph.label_names else number)}: "
            + counted(int(np.count_nonzero(classes == number)), "node"),
        )
        for number in sorted(largest_groups(classes, MOST_CLASSES))
    ]


def _sample(count: int, groupings: list[tuple[np.ndarray | None, int]]) -> np.ndarray:
    """A uniform sample, topped up so that the rare groups that will be marked still appear."""
    if count <= MOST_POINTS:
        return np.arange(count)
    parts = [np.random.default_rng(0).choice(count, MOST_POINTS, replace=False)]
    for groups, most in groupings:
        if groups is not None:
            for group in largest_groups(groups, most):
                if np.count_nonzero(groups[parts[0]] == group) < _FEWEST_OF_GROUP:
                    parts.append(np.flatnonzero(groups == group)[:_FEWEST_OF_GROUP])
    return np.unique(np.concatenate(parts))


def _project(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Points that span −0.5 to 0.5 on each axis, and the share of the variance on their axes."""
    values = values - values.mean(axis=0, dtype=np.float64).astype(values.dtype)
    variance = np.einsum("ij,ij->i", values, values).mean(dtype=np.float64)
    if values.shape[1] > _WIDEST_EXACT:
        values = values @ _leading_subspace(values)
    axes, deviations = principal_axes(covariance_of(values), 2)
    points = with_width(values @ axes, 2)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    points /= np.maximum(np.ptp(points, axis=0), 1e-12)
    kept = min(1, float((deviations**2).sum() / variance)) if len(deviations) else 0
    return points * [1, -1], kept


def _leading_subspace(centred: np.ndarray) -> np.ndarray:
    """Subspace iteration: linear in the width, where the covariance's eigenvectors are cubic."""
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], _SKETCH)).astype(centred.dtype)
    for _ in range(_SKETCH_ROUNDS):
        basis = np.linalg.qr(((centred @ basis).T @ centred).T).Q
    return basis


def _unpile(points: np.ndarray, radius: float) -> np.ndarray:
    """Offsets that set each pile of look-alike nodes out as a sunflower, so its size shows."""
    spots = pd.Series(points[:, 0]).groupby(list((points.T / _SPOT).round()))
    rank, pile = spots.cumcount().to_numpy(), spots.transform("size").to_numpy()
    width = np.minimum(1.25 * radius * np.sqrt(pile), _WIDEST_PILE) * (pile >= _SMALLEST_PILE)
    return (width * np.sqrt((rank + 0.5) / pile))[:, None] * directions(_GOLDEN_ANGLE * rank)


def _dots_by_role(points: np.ndarray, role: np.ndarray, radius: float) -> list[Shape]:
    numbers, places, sizes = np.unique(role, return_inverse=True, return_counts=True)
    largest_first = numbers[np.argsort(-sizes, kind="stable")].tolist()
    # Grey goes at the back and small roles in front, where they are not buried.
    order = sorted(largest_first, key=lambda number: 0 <= number < len(COLOURS))
    dots: list[Shape] = [Dots(points[role == n], radius, colour_of(n), 0.75) for n in order]
    badges: list[Shape] = []
    leaders: list[np.ndarray] = []  # each runs from a role's middle to its badge
    for number in reversed(largest_groups(role, _MOST_BADGES)):
        members = points[role == number]
        middle = members[np.linalg.norm(members - np.median(members, axis=0), axis=1).argmin()]
        spot = _clear_spot(middle, points, 1 / sizes[places], leaders)
        leaders.append(np.array([middle, spot]))
        dots.append(Lines(leaders[-1][None], MUTED, 0.8))
        badges += [Dots(spot[None], _BADGE + 1.2, WHITE), *badge(spot, _BADGE, number)]
    return dots + badges


def _clear_spot(
    near: np.ndarray, points: np.ndarray, shares: np.ndarray, leaders: list[np.ndarray]
) -> np.ndarray:
    """Where a badge hides least. Each point counts for its share of its role."""
    reach = np.repeat([20, 30, 42, 56, 72], 12)
    spots = near + reach[:, None] * directions(np.arange(len(reach)) * np.pi / 6 - np.pi / 3)
    spots = np.clip(spots, _BADGE + 2, _SIZE - _BADGE - 2)
    centres = spots @ [1, 1j]
    hidden = np.abs(centres[:, None] - points @ [1, 1j]) < _BADGE + 4
    cost = hidden @ shares + reach / 1500
    lines = np.linspace(near @ [1, 1j], centres, 9)
    for start, badge_at in (leader @ [1, 1j] for leader in leaders):
        cost += 10 * (np.abs(centres - badge_at) < 2 * _BADGE + 3)
        # A line that runs under another role's badge would seem to be that role's.
        cost += 0.2 * (np.abs(lines - badge_at) < _BADGE + 2).any(axis=0)
        cost += 0.2 * (np.abs(np.linspace([start], badge_at, 9) - centres) < _BADGE + 2).any(axis=0)
    return spots[cost.argmin()]
