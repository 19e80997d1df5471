"""Draw an anonymous walk as the small graph that it traces."""

import re
from itertools import pairwise
from string import ascii_lowercase

import numpy as np
import pandas as pd

from stone.report.drawing import (
    SMALLEST_TEXT,
    Dots,
    Drawing,
    Labels,
    Lines,
    Shape,
    across,
    arrowheads,
    box_around,
    unit,
)
from stone.report.palette import FAINT, INK, MUTED, colour_of, text_on
from stone.report.wording import counted

_STEP = 52  # the length of an edge
_RADIUS = 8.5
_LAYOUT_ROUNDS = 30


def is_pattern(word: str) -> bool:
    """Words about measurements, and those of the ablations, are not walks and have no picture."""
    return re.fullmatch(r"0(-\d+)*", word) is not None


def pattern_in_words(pattern: str) -> str:
    """The most telling thing that a walk does.

    >>> pattern_in_words("0-1-2-3-1"), pattern_in_words("0-1-0-2-0")
    ('goes round a triangle nearby', 'keeps coming back to the start')
    """
    walk, path = pattern.split("-"), list[str]()
    for node in walk:
        if node in path:
            length = len(path) - path.index(node)
            if length > 2:
                shape = {3: "triangle", 4: "square"}.get(length, f"loop of {length}")
                return f"goes round a {shape} {'through the start' if node == '0' else 'nearby'}"
            del path[-length:]
        path.append(node)
    if len(walk) == 1:
        return "cannot leave the start"
    if (visits := walk.count("0")) > 1:
        return "comes back to the start" if visits == 2 else "keeps coming back to the start"
    if path == walk:
        return f"goes {counted(len(walk) - 1, 'step')} away"
    return "doubles back further out"


def draw_role_patterns(table: pd.DataFrame, role: int, most: int | None = None) -> list[Drawing]:
    """A role's anchor and telling patterns, as far as they are walks."""
    words = dict.fromkeys([table["anchor"][role], *table["patterns"][role]])
    return [draw_pattern(word, role) for word in list(filter(is_pattern, words))[:most]]


def draw_pattern(pattern: str, role: int) -> Drawing:
    """The start has the role's colour, and each arrow has the numbers of the steps along it.

    Nodes get letters, since a number on a node is its role in every other drawing.
    """
    walk = [int(node) for node in pattern.split("-")]
    steps: dict[tuple[int, int], list[int]] = {}
    for number, arc in enumerate(pairwise(walk), start=1):
        steps.setdefault(arc, []).append(number)
    points = _layout(max(walk) + 1, list(steps))
    colour, names = colour_of(role), ascii_lowercase[: len(points)]
    shapes: list[Shape] = [
        *(_arrows(points, steps) if steps else []),
        Dots(points[1:], _RADIUS, FAINT),
        Dots(points[:1], _RADIUS + 1, colour),
        Labels(points[1:], names[1:], SMALLEST_TEXT),
        Labels(points[:1], names[:1], SMALLEST_TEXT, text_on(colour), bold=True),
    ]
    written = np.vstack([shape.points for shape in shapes if isinstance(shape, Labels)])
    return Drawing(shapes, box_around(written, 13), pattern)


def _arrows(points: np.ndarray, steps: dict[tuple[int, int], list[int]]) -> list[Shape]:
    starts, ends = points[np.array(list(steps)).T]
    along = unit(ends - starts)
    middles, side = (starts + ends) / 2, across(along)
    # A step and its return run side by side. A lone step has its number on the outside.
    paired = np.array([(end, start) in steps for start, end in steps])
    inward = ((middles - points.mean(axis=0)) * side).sum(axis=1) < -1e-6
    side[inward & ~paired] *= -1
    shift, gap = 3.2 * side * paired[:, None], (_RADIUS + 2.5) * along
    paths = np.stack([starts + gap + shift, ends - gap + shift], axis=1)

    texts = [_step_list(numbers) for numbers in steps.values()]
    clearance = np.array([[4.5 + 2.5 * len(text), 8] for text in texts])
    return [
        Lines(paths, MUTED, 1.2),
        arrowheads(paths, MUTED, 1.2, 4.2),
        Labels(middles + shift + side * clearance, texts, SMALLEST_TEXT, INK, bold=True),
    ]


def _step_list(numbers: list[int]) -> str:
    return ",".join(map(str, numbers)) if len(numbers) < 4 else f"{numbers[0]}…{numbers[-1]}"


def _layout(size: int, arcs: list[tuple[int, int]]) -> np.ndarray:
    """Stress majorisation from a circle, turned to lie flat with the start on the left."""
    if size == 1:
        return np.zeros((1, 2))
    hops = np.full((size, size), np.inf)
    for start, end in arcs:
        hops[start, end] = hops[end, start] = 1
    for node in range(size):
        hops = np.minimum(hops, hops[:, [node]] + hops[node])
    lengths = _STEP * hops**0.8  # below 1, so that a long path curls up
    weights = (1 - np.eye(size)) / hops**2
    solve = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True, rtol=1e-9)

    pulls = weights * lengths
    points = np.exp(2j * np.pi * np.arange(size) / size)  # x + iy
    for _ in range(_LAYOUT_ROUNDS):
        apart = points[:, None] - points
        points = solve @ (pulls * apart / (np.abs(apart) + 1e-9)).sum(axis=1)
    points *= np.exp(-0.5j * np.angle((points**2).sum().round(3)))
    placed = np.column_stack([points.real, points.imag])
    return placed * [-1 if placed[0, 0] > 0 else 1, -1 if placed[0, 1] < 0 else 1]
