"""Words rooted at the node: each says that one of its measurements is above or below a mark.

The marks of a measurement stand at fixed steps, such as each doubling of the degree. A node that
lies near a mark has some of both its words. So two nodes differ in as many words as there are
marks between them, however far apart they are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from stone.roles.measure import CYCLE_LENGTHS, Columns

_SOFTNESS = 0.9  # steps, over which a node passes from one of a mark's words to the other
_LEAST = 0.01  # of each word, so that no single mark rules a role out
_WEIGHT_SPREAD = 2  # the most steps in a standard deviation of total weights
_WEIGHT_RANGE = 2.0**20  # totals further than this from the unit count as the furthest


@dataclass(frozen=True)
class Scale:
    """Turns a measurement into steps, and back."""

    to_steps: Callable[[np.ndarray], np.ndarray]
    from_steps: Callable[[np.ndarray], np.ndarray]


def _doublings(per_step: float = 1, shift: float = 0, least: float = 1) -> Scale:
    return Scale(
        lambda values: np.log2(np.maximum(values + shift, least)) / per_step,
        lambda steps: 2 ** (steps * per_step) - shift,
    )


def _roots(per_step: float, shift: float = 0) -> Scale:
    """The root evens out the sampling noise of a share, and ``shift`` damps it near zero."""
    return Scale(
        lambda values: (np.sqrt(values + shift) - shift**0.5) / per_step,
        lambda steps: (steps * per_step + shift**0.5) ** 2 - shift,
    )


def _linear(per_step: float) -> Scale:
    return Scale(lambda values: values / per_step, lambda steps: steps * per_step)


_DEGREE, _COUNT, _SHARE = _doublings(), _doublings(shift=1), _linear(0.25)
_WEIGHT, _CLUSTERING, _CYCLES = _doublings(least=0), _roots(0.25), _roots(0.25, shift=0.01)


@dataclass(frozen=True)
class Family:
    """The words of one measurement. Each of its marks counts ``weight`` words at every node."""

    scale: Scale
    weight: float
    side: str | None = None  # "out" or "in": it is known only as far as links go that way


@cache
def families(directed: bool) -> dict[str, Family]:
    """Saved models hold only their marks, so a change here needs a new format."""
    # Where links have directions, those say more than their number or their cycles do.
    size, shape = (0.4, 0.6) if directed else (1, 1)
    known = {
        "degree": Family(_DEGREE, 2 * size),
        "neighbour_degree": Family(_DEGREE, 0.3 * size),
        "two_step_degree": Family(_DEGREE, 0.3 * size),
        "neighbour_spread": Family(_doublings(0.5), 0.3 * size),
        "clustering": Family(_CLUSTERING, 0.9 * shape),
        "neighbour_clustering": Family(_CLUSTERING, 0.4 * shape),
        "triangles": Family(_doublings(2, shift=1), 0.2 * shape),
        "weight": Family(_WEIGHT, 2),
        "evenness": Family(_SHARE, 0.2),
        "balance": Family(_linear(0.5), 1),
    }
    for steps in CYCLE_LENGTHS:
        known[f"cycles_{steps}"] = Family(_CYCLES, 1.4 * shape)
        known[f"neighbour_cycles_{steps}"] = Family(_CYCLES, 0.45 * shape)
    for kind in ("out", "in", "mutual"):
        known[f"{kind}_share"] = Family(_SHARE, 0.8)
    for side, other_end, way in ("out", "target", "down"), ("in", "source", "up"):
        known[f"{side}_degree"] = Family(_COUNT, 0.45)
        known[f"{side}_weight"] = Family(_WEIGHT, 1, side)
        known[f"{side}_evenness"] = Family(_SHARE, 0.2, side)
        known[f"{other_end}_degree"] = Family(_DEGREE, 0.15, side)
        known[f"{other_end}_out_share"] = Family(_SHARE, 1.6, side)
        known[f"{other_end}_in_share"] = Family(_SHARE, 1.6, side)
        known[f"steps_{way}"] = Family(_linear(1), 3.5, side)
    return known


@dataclass(frozen=True, eq=False)
class RootedWords:
    """The vocabulary: every mark's "above" word, and then every mark's "below" word."""

    marks: dict[str, list[float]]  # of each measurement, in steps
    weight_unit: float  # a usual total weight in the fitted graph
    weight_step: float  # doublings of weight between two marks
    directed: bool

    @classmethod
    def fit(cls, sample: Columns) -> "RootedWords":
        """Keep the marks that lie among the values of these nodes."""
        totals = [values[values > 0] for name, values in sample.items() if name.endswith("weight")]
        logs = np.log2(np.concatenate(totals or [np.ones(1)]))
        # Weights can span so many powers of ten that they would drown everything else.
        step = max(1.0, float(logs.std()) / _WEIGHT_SPREAD)
        words = cls({}, float(2 ** logs.mean()), step, "in_degree" in sample)
        for name, family in words._families.items():
            if name in sample:
                steps = words._steps(sample, name)
                steps = steps[sample[f"{family.side}_degree"] > 0] if family.side else steps
                if family.scale is _DEGREE and not family.side:
                    steps = np.append(steps, [0, 1])  # down to one link, so that pairs stand out
                if len(steps) and np.ptp(steps) > 1e-3:
                    marks = np.arange(np.floor(steps.min()), np.ceil(steps.max())) + 0.5
                    words.marks[name] = marks.tolist()
        return words

    def names(self) -> list[str]:
        return [
            f"{name} {relation} {value:.3g}"
            for relation in ("above", "below")
            for name in self.marks
            for value in self._values(name)
        ]

    def count(self, measured: Columns) -> np.ndarray:
        """The (nodes, words) float32 counts. A measurement that the graph lacks has no words."""
        degrees = np.maximum(measured["degree"], 1)
        counts = np.zeros((2, sum(map(len, self.marks.values())), len(degrees)), np.float32)
        start = 0
        for name, marks in self.marks.items():
            family, (above, below) = self._families[name], counts[:, start : start + len(marks)]
            start += len(marks)
            if name not in measured:
                continue
            np.subtract(self._steps(measured, name), np.array(marks, "f4")[:, None], out=above)
            np.tanh(above / np.float32(_SOFTNESS), out=above)
            above *= (0.5 - _LEAST) * family.weight
            half: Any = np.float32(family.weight / 2)
            if family.side:
                share = np.divide(measured[f"{family.side}_degree"], degrees, dtype=np.float32)
                known = 2 * _LEAST + (1 - 2 * _LEAST) * share**0.75
                above *= known
                half = half * known
            np.subtract(half, above, out=below)
            above += half
        return counts.reshape(-1, len(degrees)).T

    def contrasts(self, counts: np.ndarray) -> np.ndarray:
        """Each mark's "above" less its "below", scaled so that distances are the model's."""
        above, below = np.hsplit(counts, 2)
        return (above - below) / np.sqrt(self.fullest[: above.shape[1]])

    @cached_property
    def fullest(self) -> np.ndarray:
        """The most that a node can have of each word."""
        weights = [self._families[name].weight for name, marks in self.marks.items() for _ in marks]
        return np.array(2 * weights, np.float32)

    @property  # kept on the instance, its functions could not be pickled
    def _families(self) -> dict[str, Family]:
        return families(self.directed)

    def _steps(self, measured: Columns, name: str) -> np.ndarray:
        values, scale = measured[name], self._families[name].scale
        if scale is _WEIGHT:
            values = (values / self.weight_unit) ** (1 / self.weight_step)
            values = np.clip(values, 1 / _WEIGHT_RANGE, _WEIGHT_RANGE)
        return scale.to_steps(values.astype(np.float32))

    def _values(self, name: str) -> np.ndarray:
        scale = self._families[name].scale
        values = scale.from_steps(np.array(self.marks[name]))
        return values**self.weight_step * self.weight_unit if scale is _WEIGHT else values
