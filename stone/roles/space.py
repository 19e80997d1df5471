"""Place nodes in a space where distance means "of a different shape", from their measurements.

Shares count as they are. Sizes count by their logarithm, in units of how widely they vary in this
graph, so that the far end of a heavy tail is no stranger than it should be. Weight counts per link,
so that a large node is like a small one that does the same thing less often.
"""

from collections.abc import Mapping

import numpy as np

from stone.roles.glossary import GLOSSARY
from stone.roles.rules import Columns, rows_of
from stone.runtime.parallel import spans

# How much each measurement counts in telling whether a node is unusual.
SHAPE = {
    "degree": 1.0,
    "neighbour_degree": 0.7,
    "two_step_degree": 0.3,
    "clustering": 3.0,
    "neighbour_clustering": 1.0,
    "cycles_4": 2.0,
    "cycles_5": 1.2,
    "cycles_6": 1.2,
    "out_share": 2.8,
    "mutual_share": 2.0,
    "target_degree": 0.3,
    "source_degree": 0.3,
    "target_out_share": 0.5,
    "source_in_share": 0.5,
    "weight_per_link": 1.0,
    "out_weight_per_link": 1.0,
    "in_weight_per_link": 1.0,
    "passed_weight": 0.8,
    "balance": 1.5,
    "evenness": 0.5,
    "out_evenness": 0.5,
    "in_evenness": 0.5,
}
# To be alike, nodes must also be of a size.
LIKENESS = (
    SHAPE
    | dict.fromkeys(("weight", "out_weight", "in_weight", "passed_weight"), 3.0)
    | dict.fromkeys(("out_degree", "in_degree"), 2.0)
)
_COUNTS = ("degree", "out_degree", "in_degree")  # zero is one less than one, so one is added
_LEAST_SPREAD = 0.35  # of a logarithm: a size that barely varies is not blown up


def with_ratios(columns: Columns) -> Columns:
    """Add the weight per link and the weight passed on, where the graph has weights."""
    ratios = {
        f"{way}weight_per_link": columns[f"{way}weight"] / np.maximum(columns[f"{way}degree"], 1)
        for way in ("", "out_", "in_")
        if f"{way}weight" in columns
    }
    if "balance" in columns:
        ratios["passed_weight"] = np.minimum(columns["out_weight"], columns["in_weight"])
    return columns | ratios


class Space:
    """Turns measurements into coordinates, on the scales of a sample of the graph's nodes."""

    def __init__(self, sample: Columns, importance: Mapping[str, float]) -> None:
        sample = with_ratios(sample)
        self.axes = [name for name in importance if name in sample]
        self._importance = importance
        self._scales = {
            name: _log_scale(sample[name] + (name in _COUNTS))
            for name in self.axes
            if GLOSSARY[name].kind in ("links", "weight")
        }

    def __call__(self, columns: Columns) -> np.ndarray:
        """(axes, nodes) float32."""
        points = np.empty((len(self.axes), len(columns["degree"])), np.float32)
        for span in spans(points.shape[1]):
            part = with_ratios(rows_of(columns, span))
            for name, row in zip(self.axes, points, strict=True):
                row[span] = self._importance[name] * self._coordinate(name, part)
        return points

    def _coordinate(self, name: str, columns: Columns) -> np.ndarray:
        values, degree = columns[name], columns["degree"]
        if name in self._scales:
            middle, spread = self._scales[name]
            ratios = (values + 1 if name in _COUNTS else values) / middle
            # A size that does not apply, such as that of no sources, counts as ordinary. So does
            # passing on little, which is the next thing to passing on nothing.
            ratios[ratios <= (1 if name == "passed_weight" else 0)] = 1
            return np.log(ratios) / spread
        # One triangle, or one two-way link, says little about a node with very few links.
        if name == "clustering":
            return values * (1 - 4 / (degree * (degree - np.float32(1)) + 4))
        if name == "mutual_share":
            return values * degree / (degree + 2)
        if name == "out_share":
            return values + columns["mutual_share"] / 2
        return np.sqrt(values) if name.startswith("cycles") else values


def _log_scale(sizes: np.ndarray) -> tuple[float, float]:
    """The median of the positive sizes, and the spread of their logarithms or of their tail."""
    logs = np.sort(np.log(sizes[sizes > 0], dtype=np.float64))
    if not len(logs):
        return 1.0, 1.0
    tail = logs[int(0.95 * len(logs)) :]
    spread = max(logs.std(), 3 * (tail.mean() - tail[0]), _LEAST_SPREAD)
    return float(np.exp(logs[len(logs) // 2])), float(spread)


def squared_distances(points: np.ndarray, point: np.ndarray) -> np.ndarray:
    """From each column of ``points`` to ``point``. Equal columns get exactly equal distances."""
    total = np.zeros(points.shape[1], np.float32)
    for span in spans(len(total)):
        for row, value in zip(points[:, span], point, strict=True):
            total[span] += np.square(row - value)
    return total
