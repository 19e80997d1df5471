"""Say why a node is unusual, and gather the unusual nodes that look alike."""

from itertools import product

import numpy as np

from stone.roles.glossary import GLOSSARY, quantity, say_in_figures
from stone.roles.misfit import Crowds
from stone.roles.rules import Columns, Ranges, members_by_role, rows_of, some, usual_ranges
from stone.roles.space import squared_distances, with_ratios

ALSO = ". Also, "  # a bare full stop between two numbers would read as a decimal point
_MOST_CLAUSES = 2
_WORTH_A_CLAUSE = 0.06  # of the largest squared difference from the nearest crowd
# A group reaches this share of its first node's distance from the nearest crowd, up to a limit.
_ALIKE, _WIDEST = 0.7, 1.3
# The measurements by which an axis can be told, plainest first, each with the way that it runs.
_TOLD_BY = {
    "two_step_degree": {"neighbour_degree": 1, "two_step_degree": 1},
    "out_share": {"in_degree": -1, "out_degree": 1, "out_share": 1, "in_share": -1},
    **{
        f"{way}weight_per_link": {f"{way}weight": 1, f"{way}weight_per_link": 1}
        for way in ("", "out_", "in_")
    },
}
# Once the first is told, the others would repeat it.
_IMPLIES = {
    "passed_weight": ("out_weight", "in_weight"),
    "out_weight": ("passed_weight",),
    "in_weight": ("passed_weight",),
    "in_degree": ("degree",),
    "out_degree": ("degree",),
    "neighbour_degree": ("two_step_degree", "target_degree", "source_degree"),
    "two_step_degree": ("neighbour_degree",),
}


class Reasons:
    """Compares a node with its role or, where that shows nothing, with the nearest crowd or all."""

    def __init__(self, columns: Columns, role: np.ndarray, count: int, crowds: Crowds) -> None:
        self._columns, self._role, self._crowds = columns, role, crowds
        self._members = [(len(own), some(own)) for own in members_by_role(role, count)]
        self._smallest = max(crowds.size / 2, 10)
        self._usual = usual_ranges(with_ratios(crowds.sample))
        self._plainness = 0.6 ** np.array([GLOSSARY[axis].obscurity for axis in crowds.space.axes])

    def __call__(self, nodes: np.ndarray) -> list[str]:
        own = rows_of(self._columns, nodes)
        points = self._crowds.space(own)
        nearest = self._crowds.nearest(points)
        differences = points.T - self._crowds.centres[nearest]
        values = {name: column.tolist() for name, column in with_ratios(own).items()}
        roles = self._role[nodes]
        of_role = {number: self._usual_in_role(number) for number in np.unique(roles)}
        of_crowd = {number: self._usual_in_crowd(number) for number in np.unique(nearest)}
        return [
            self._reason(
                {name: values[name][row] for name in values},
                differences[row],
                {
                    "this role usually has": of_role[roles[row]],
                    "similar ordinary nodes usually have": of_crowd[nearest[row]],
                    "most nodes have": self._usual,
                },
            )
            for row in range(len(nodes))
        ]

    def _usual_in_role(self, number: int) -> Ranges:
        size, members = self._members[number]
        if size < self._smallest:  # a rare group is no standard for its own members
            return {}
        return usual_ranges(with_ratios(rows_of(self._columns, members)))

    def _usual_in_crowd(self, number: int) -> Ranges:
        # Wide tails, as the crowd may be only 8 nodes, with the unusual one among them.
        members = rows_of(self._crowds.sample, self._crowds.members[number])
        return usual_ranges(with_ratios(members), tail=0.15)

    def _reason(
        self, node: dict[str, float], difference: np.ndarray, standards: dict[str, Ranges]
    ) -> str:
        if node["degree"] == 1 and node["neighbour_degree"] < 1.01:
            return "one of an isolated pair: its only neighbour has no other link"
        clauses: list[str] = []
        told: set[str] = set()
        squares = np.square(difference) * self._plainness
        axes = self._crowds.space.axes
        order = [i for i in np.argsort(-squares, kind="stable").tolist() if applies(node, axes[i])]
        for axis in order:
            minor = squares[axis] < _WORTH_A_CLAUSE * squares[order[0]]
            if len(clauses) == _MOST_CLAUSES or (clauses and minor):
                break
            ways = _TOLD_BY.get(axes[axis], {axes[axis]: 1})
            for who, name in product(standards, ways):
                value, (low, high) = node[name], standards[who].get(name, (np.nan, np.nan))
                agrees = (ways[name] * difference[axis] > 0) == (value > high)
                if agrees and stands_out(name, value, low, high):
                    # Many links are many in one direction or the other, but few may be news.
                    repeats = "degree" in told and "degree" in _IMPLIES.get(name, ())
                    if name not in told and not (repeats and value > node["degree"] / 2):
                        clauses.append(f"{_said(node, name)}; {who} {quantity(name, low, high)}")
                        told.update((name, *_IMPLIES.get(name, ())))
                    break
        if not clauses:
            return "a rare combination: " + ", ".join(_said(node, axes[i]) for i in order[:3])
        return ALSO.join(clauses)


def applies(node: dict[str, float], name: str) -> bool:
    """A mean over no links is stored as zero, but says nothing."""
    for way, side in ("out", "target"), ("in", "source"):
        if name.startswith((side, f"{way}_evenness", f"{way}_weight_per_link")):
            return node[f"{way}_degree"] > 0
    return node["degree"] > 0 or name.removeprefix("in_").removeprefix("out_") in (
        "degree",
        "weight",
    )


def _said(node: dict[str, float], name: str) -> str:
    return say_in_figures(name, node[name], node[name])


def stands_out(name: str, value: float, low: float, high: float) -> bool:
    """Whether a value is clearly outside a usual range, and not just past its end."""
    if GLOSSARY[name].kind in ("links", "weight"):
        slack = GLOSSARY[name].kind == "links" and high == 0  # one link is not far from none
        return value > 1.5 * high + slack or value < low / 1.5
    return value > high + 0.1 or value < low - 0.1


def look_alikes(crowds: Crowds, unusual: Columns) -> np.ndarray:
    """A group number for each node. The first node not yet in a group starts the next."""
    points = crowds.space(unusual)
    far = np.linalg.norm(points.T - crowds.centres[crowds.nearest(points)], axis=1)
    reach = np.minimum(_ALIKE * far, _WIDEST) ** 2
    groups, left, number = np.empty(len(reach), np.int64), np.arange(len(reach)), 0
    while len(left):
        near = squared_distances(points, points[:, 0]) <= reach[left[0]]
        groups[left[near]], number = number, number + 1
        points, left = points[:, ~near], left[~near]
    return groups
