"""Describe roles by claims that are checked on the graph at hand."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from stone.graph import Graph
from stone.roles.analysis import Roles, node_frame
from stone.roles.glossary import GLOSSARY, plainest, say, show
from stone.roles.misfit import UNUSUAL
from stone.roles.names import STILL_HOLDS, Name, find_names, rule_in_words
from stone.roles.questions import Questions
from stone.roles.rules import (
    Columns,
    Condition,
    Rule,
    columns_of,
    count_by_group,
    expression,
    find_rules,
    meets,
    members_by_role,
    positions_where,
    rows_of,
    some,
    usual_ranges,
)

EXAMPLES = 5
_MEDIANS = ("degree", "neighbour_degree", "clustering", "out_degree", "in_degree")
_EMPTY = "no node belongs mainly to this role"


@dataclass(frozen=True)
class Descriptions:
    """Each role's rule and name, and enough of the fitted graph to know an unlike one."""

    rules: list[Rule]
    names: list[Name]
    shares: list[float]  # each role's, of the linked nodes
    quartiles: dict[str, list[float]]  # of the headline measurements

    @classmethod
    def fit(cls, measurements: pd.DataFrame, role: np.ndarray, count: int) -> Self:
        columns = columns_of(measurements)
        rules, quartiles = find_rules(columns, role, count), _quartiles(columns)
        samples = [rows_of(columns, some(members)) for members in members_by_role(role, count)]
        names = find_names(samples, rules, quartiles["degree"][1])
        return cls(rules, names, _shares(role, count).tolist(), quartiles)

    def state(self) -> dict[str, Any] | None:
        return vars(self) if self.rules else None

    @classmethod
    def restore(cls, state: dict[str, Any] | None) -> Self:
        """Undo ``state``. With None, rules and names are found anew on each graph."""
        if state is None:
            return cls([], [], [], {})
        rules = [tuple(Condition(*condition) for condition in rule) for rule in state["rules"]]
        names = [Name(title, tuple(traits)) for title, traits in state["names"]]
        return cls(rules, names, state["shares"], state["quartiles"])

    def apply(
        self,
        graph: Graph,
        measurements: pd.DataFrame,
        role: np.ndarray,
        memberships: np.ndarray,
        anchor_shares: np.ndarray,
        words: pd.DataFrame,
    ) -> Roles:
        """All that is said about a graph's roles. ``words`` has each one's anchor and patterns."""
        count, ids = memberships.shape[1], measurements.index
        known = self if self.rules else self.fit(measurements, role, count)
        questions = Questions(graph, measurements, role, known.rules)
        columns, groups = columns_of(measurements), members_by_role(role, count)
        sampled, quartiles = [some(members) for members in groups], _quartiles(columns)
        samples = [rows_of(columns, rows) for rows in sampled]

        rows = []
        for number, (rule, members) in enumerate(zip(known.rules, groups, strict=True)):
            met, own = meets(rule, columns), sampled[number]
            right = np.count_nonzero(met[members])
            clear = own[met[own] & (questions.misfit[own] <= UNUSUAL)]
            clear = clear if len(clear) else own[questions.misfit[own] <= UNUSUAL]
            points = questions.crowds.space(rows_of(columns, clear))
            rows.append(
                {
                    "size": len(members),
                    "share": len(members) / len(role),
                    **{n: _median(columns[n], members) for n in _MEDIANS if n in columns},
                    "examples": ids[clear[_typical(points, memberships[clear, number])]].tolist(),
                    "rule": expression(rule),
                    "rule_text": rule_in_words(rule),
                    "coverage": right / len(members) if len(members) else np.nan,
                    "precision": right / max(int(np.count_nonzero(met)), 1),
                    "usual": usual_ranges(samples[number]) if len(members) else {},
                }
            )
        table = pd.DataFrame(rows).rename_axis("role")
        wording = known._wording(table, samples, quartiles["degree"][1])
        table = wording[["description"]].join([words, table, wording["holds"]]).rename_axis("role")
        return Roles(
            node_frame(memberships, ids, "topic"),
            pd.Series(role, ids, name="role"),
            pd.Series(questions.misfit, ids, name="misfit"),
            measurements,
            table,
            anchor_shares,
            known._warning(table, _shares(role, count), quartiles),
            questions,
        )

    def _wording(self, table: pd.DataFrame, samples: list[Columns], typical: float) -> pd.DataFrame:
        """Each role's description, and whether its fitted name holds on these members."""
        holds = [
            not size or (bool(name.title) and name.holds(members, typical, coverage))
            for name, members, size, coverage in zip(
                self.names, samples, table["size"], table["coverage"], strict=True
            )
        ]
        true_names = self.names if all(holds) else find_names(samples, self.rules, typical)
        rows, taken = [], {name.title for name, true in zip(self.names, holds, strict=True) if true}
        for number, (title, _) in enumerate(self.names):
            true_title, coverage = true_names[number].title, table["coverage"][number]
            still = holds[number] or title == true_title
            if not still:
                other = "further " * (true_title in taken)
                text = f"{other}{true_title} (the fitted name does not hold here)"
            elif coverage < STILL_HOLDS:
                text = f"{title} (the fitted rule holds for {coverage:.0%} here)"
            else:
                text = f"{title}: {table['rule_text'][number]}" if title else _EMPTY
            rows.append({"description": text, "holds": still})
        return pd.DataFrame(rows)

    def _warning(
        self, table: pd.DataFrame, shares: np.ndarray, quartiles: dict[str, list[float]]
    ) -> str:
        signs = []
        # Both graphs are directed or neither is, so only the weights can be missing.
        if self.quartiles.keys() - quartiles.keys():
            signs.append("it has no weights, or all are equal")
        elif quartiles.keys() - self.quartiles.keys():
            signs.append("it has weights, which the roles know nothing of")
        for name in plainest(self.quartiles.keys() & quartiles.keys()):
            fitted = self.quartiles[name]
            if _apart(name, fitted, quartiles[name]) or _apart(name, quartiles[name], fitted):
                now = quartiles[name][1]
                signs.append(
                    f"its median node has {say(name, now, now)}, not {show(name, fitted[1])}"
                )
        signs = signs[:2]
        if (moved := np.abs(shares - self.shares).sum() / 2) > 0.3:
            signs.append(f"the roles' sizes differ by {moved:.0%} of the nodes")
        if (misnamed := shares[~table["holds"] | (table["coverage"] < STILL_HOLDS)].sum()) > 0.1:
            signs.append(f"{misnamed:.0%} of its nodes are in roles whose name or rule fails")
        if not signs:
            return ""
        return (
            f"This graph is unlike the one that the model was fitted on: {'; '.join(signs)}. "
            "Its roles may mislead, so consider fitting a model to it."
        )


def table_from_format_1(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Format 1 never checked its names. What it did measure were medians, so say those."""
    unknown = {"rule": "", "rule_text": "", "coverage": np.nan, "precision": np.nan, "usual": {}}

    def medians(row: dict[str, Any]) -> str:
        said = (say(name, row[name], row[name]) for name in plainest(row))
        return f"nodes whose medians are {', '.join(said)}" if row["size"] else _EMPTY

    return [row | unknown | {"description": medians(row), "holds": True} for row in rows]


def _shares(role: np.ndarray, count: int) -> np.ndarray:
    sizes = count_by_group(role, count)
    return sizes / max(sizes.sum(), 1)


def _quartiles(columns: Columns) -> dict[str, list[float]]:
    linked = some(positions_where(columns["degree"] > 0), 20_000)
    rows = linked if len(linked) else slice(None)
    return {
        name: np.quantile(columns[name][rows], [0.25, 0.5, 0.75]).tolist()
        for name in plainest(columns)
        if GLOSSARY[name].headline
    }


def _apart(name: str, quartiles: list[float], others: list[float]) -> bool:
    """Whether the median of one graph is well outside the middle half of another."""
    slack = {"share": 0.1, "links": 0.5}.get(GLOSSARY[name].kind, 0)
    return not others[0] / 1.25 - slack <= quartiles[1] <= others[2] * 1.25 + slack


def _median(values: np.ndarray, rows: np.ndarray) -> float:
    return float(np.median(values[rows], overwrite_input=True)) if len(rows) else np.nan


def _typical(points: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """An example is both clearly of its role and near the middle of it."""
    if not len(membership):
        return np.arange(0)
    oddness = np.abs(points - np.median(points, axis=1, keepdims=True)).sum(axis=0)
    return np.argsort(oddness - 2 * membership, kind="stable")[:EXAMPLES]
