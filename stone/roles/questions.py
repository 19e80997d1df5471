"""Questions about single nodes: which are unusual, why one is where it is, and who is like it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from stone.errors import StoneError
from stone.graph import Graph
from stone.roles.glossary import GLOSSARY, plainest, show, show_range
from stone.roles.links import role_links
from stone.roles.misfit import UNUSUAL, Crowds
from stone.roles.reasons import Reasons, applies, look_alikes, stands_out
from stone.roles.rules import Rule, columns_of, meets, rows_of
from stone.roles.space import LIKENESS, Space, squared_distances


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One node beside its role. It prints as text."""

    node: Hashable
    role: int
    description: str  # the role's
    rule: str  # the role's
    membership: float  # of that role
    meets_rule: bool
    misfit: float
    rank: int  # 1 for the graph's most unusual node
    reason: str  # empty unless the node is unusual
    measurements: pd.DataFrame  # a row a measurement: value, usual_low, usual_high, unusual

    def __repr__(self) -> str:
        if self.role < 0:
            return f"{self.node} has no links, and so no role."
        rule = "meets" if self.meets_rule else "does not meet"
        verdict = f"unusual: {self.reason}" if self.reason else "not unusual"
        lines = [
            f"{self.node} is in role {self.role}, {self.description}.",
            f"Its membership is {self.membership:.0%}, and it {rule} the role's rule.",
            f"With a misfit of {self.misfit:.2f} (rank {self.rank:,}), it is {verdict}.",
            f"{'':26}{'this node':>12}  usual in its role",
        ]
        for name, value, low, high, unusual in self.measurements.itertuples():
            term = GLOSSARY[name]
            if term.headline or name in self.rule.split() or (unusual and term.obscurity < 2):
                usual = show_range(name, low, high) + "  *" * unusual
                lines.append(f"{term.title:<26}{show(name, value):>12}  {usual}")
        if any(line.endswith("*") for line in lines[3:]):
            lines.append("* well outside the usual range")
        return "\n".join(lines)


class Questions:
    """One graph's nodes, in the graph's order. All but ``misfit`` is worked out when asked for."""

    def __init__(
        self, graph: Graph, measurements: pd.DataFrame, role: np.ndarray, rules: list[Rule]
    ) -> None:
        self._measurements, self._role, self._rules = measurements, role, rules
        # Only the edges, so that an analysis does not keep the graph's features in memory.
        self._graph = Graph(graph.indptr, graph.indices, graph.ids, graph.weights, graph.directed)
        self._columns = columns_of(measurements)
        self.crowds = Crowds(self._columns)
        self.misfit = self.crowds.misfit(self._columns)

    @cached_property
    def links(self) -> pd.DataFrame:
        return role_links(self._graph, self._role, len(self._rules))

    @cached_property
    def unusual(self) -> pd.DataFrame:
        nodes = np.flatnonzero(self.misfit > UNUSUAL)
        nodes = nodes[np.argsort(-self.misfit[nodes], kind="stable")]
        ids = self._measurements.index[nodes]
        reasons = pd.Series(self._reasons(nodes), ids, str)
        group = look_alikes(self.crowds, rows_of(self._columns, nodes))
        # Groups that would be told in the same words, as two ends of a pair are, make one case.
        group = pd.factorize(reasons.groupby(group).transform("first"))[0]
        columns = {
            "role": self._role[nodes],
            "misfit": self.misfit[nodes],
            "reason": reasons,
            "group": group,
            "group_size": np.bincount(group)[group],
        }
        return pd.DataFrame(columns, ids)

    def explain(
        self, node: Hashable, table: pd.DataFrame, memberships: pd.DataFrame
    ) -> Explanation:
        at = position(self._measurements.index, node)
        node, role, misfit = self._measurements.index[at], int(self._role[at]), self.misfit[at]
        own = rows_of(self._columns, slice(at, at + 1))
        usual = table["usual"][role] if role >= 0 else {}
        values, rows = {name: own[name].item() for name in plainest(own)}, {}
        highs = {name: high for name, (_, high) in usual.items()}
        for name, value in values.items():
            low, high = usual.get(name, (np.nan, np.nan))
            odd = stands_out(name, value, low, high) and applies(values, name)
            rows[name] = value, low, high, odd and applies(highs, name)
        headings = ["value", "usual_low", "usual_high", "unusual"]
        return Explanation(
            node,
            role,
            table["description"][role] if role >= 0 else "isolated",
            table["rule"][role] if role >= 0 else "",
            float(memberships.iloc[position(memberships.index, node), role]),
            role >= 0 and bool(meets(self._rules[role], own)[0]),
            float(misfit),
            1 + int(np.count_nonzero(self.misfit > misfit)),
            self._reasons(np.array([at]))[0] if misfit > UNUSUAL else "",
            pd.DataFrame.from_dict(rows, "index", columns=headings).rename_axis("measurement"),
        )

    def similar(self, node: Hashable, k: int) -> pd.DataFrame:
        rows, distances = nearest(self._points, position(self._measurements.index, node), k)
        found = self._measurements.iloc[rows]
        own = pd.DataFrame({"distance": distances, "role": self._role[rows]}, found.index)
        return own.join(found)

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self._columns, self._role, len(self._rules), self.crowds)

    @cached_property
    def _points(self) -> np.ndarray:
        return Space(self.crowds.sample, LIKENESS)(self._columns)


def position(ids: pd.Index, node: Hashable) -> int:
    """Where a node is among the ids, whether it is given as 7 or as "7"."""
    key: Hashable = str(node)
    if ids.dtype.kind in "iu" and str(node).removeprefix("-").isdecimal():
        key = int(str(node))
    if ids.dtype.kind == "i" and isinstance(key, int) and key.bit_length() < 64:
        # Most graphs' ids are sorted, and hashing them all would take longer than the question.
        at = int(ids.to_numpy().searchsorted(key))
        if at < len(ids) and ids[at] == key:
            return at
    if key not in ids:
        raise StoneError(f"the graph has no node {node!r}: its ids are like {ids[:3].tolist()}")
    return int(ids.get_loc(key))


def nearest(points: np.ndarray, at: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The ``k`` other columns of ``points`` nearest to column ``at``, and their distances."""
    if not isinstance(k, Integral) or k < 1:
        raise StoneError(f"k is the number of nodes to find, so it must be 1 or more, not {k!r}")
    squares = squared_distances(points, points[:, at])
    squares[at] = -1
    last = min(k, len(squares) - 1)
    rows = np.flatnonzero(squares <= np.partition(squares, last)[last])
    rows = rows[np.argsort(squares[rows], kind="stable")[1 : last + 1]]
    return rows, np.sqrt(squares[rows])
