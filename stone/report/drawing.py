"""Pictures as plain shapes, which the page writes as SVG and the plots hand to matplotlib.

Lengths are CSS pixels, and y points down.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stone.report.palette import INK, colour_of, text_on

SMALLEST_TEXT = 10.5


@dataclass(frozen=True, eq=False)
class Lines:
    paths: np.ndarray  # (lines, points on each, 2)
    colour: str
    width: float = 1


@dataclass(frozen=True, eq=False)
class Dots:
    points: np.ndarray  # (dots, 2)
    radius: float
    colour: str
    opacity: float = 1


@dataclass(frozen=True, eq=False)
class Labels:
    points: np.ndarray  # (labels, 2)
    texts: Sequence[str]
    size: float
    colour: str = INK
    align: Literal["left", "center", "right"] = "center"
    bold: bool = False


Shape = Lines | Dots | Labels


@dataclass(frozen=True, eq=False)
class Drawing:
    shapes: list[Shape]  # back to front
    box: tuple[float, float, float, float]  # left, top, width, height
    caption: str


def box_around(points: np.ndarray, margin: float) -> tuple[float, float, float, float]:
    (left, top), (width, height) = points.min(axis=0), np.ptp(points, axis=0)
    return left - margin, top - margin, width + 2 * margin, height + 2 * margin


def directions(angles: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def across(vectors: np.ndarray) -> np.ndarray:
    """Each vector turned by a right angle."""
    return vectors[..., ::-1] * [1, -1]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def arrowheads(paths: np.ndarray, colour: str, width: float, size: float) -> Lines:
    """A chevron on the last point of each path."""
    tips = paths[:, -1]
    back = size * unit(paths[:, -2] - tips)
    side = 0.55 * across(back)
    return Lines(np.stack([tips + back + side, tips, tips + back - side], axis=1), colour, width)


def badge(point: np.ndarray, radius: float, role: int) -> list[Shape]:
    """A disc with a role's colour and number, so that colour is never the only cue."""
    colour, text = colour_of(role), str(role) if role >= 0 else ""
    size = max(SMALLEST_TEXT, 1.3 * radius)
    return [
        Dots(point[None], max(radius, 0.33 * size * len(text)), colour),
        Labels(point[None], [text], size, text_on(colour), bold=True),
    ]
