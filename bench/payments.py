"""Find planted laundering accounts in two months of invented payments, with default settings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

from bench.planted import reference_module
from bench.tables import markdown, spread
from stone import StructuralTopics, as_graph
from stone.roles import Analysis
from stone.roles.analysis import roles_of

SHAPES = ["fan-in", "fan-out", "cycle", "chain", "exit"]
MOST_UNUSUAL, MOST_CHANGED, SIMILAR = 300, 100, 10


def table(seeds: Sequence[int]) -> str:
    if not (planted := reference_module()):
        raise FileNotFoundError("the payments come from shared/planted.py, beside the checkout")
    found, forest = zip(*(measure(seed, *planted.payments(seed)) for seed in seeds), strict=True)

    def cell(runs: Sequence[dict[str, float]], row: str) -> str:
        digits = 2 if "precision" in row else 0
        return spread([run[row] for run in runs], digits) if row in runs[0] else "–"

    rows = [[row, cell(found, row), cell(forest, row)] for row in found[0]]
    return markdown(["", "graphstone", "Isolation Forest"], rows)


def measure(
    seed: int, may: pd.DataFrame, june: pd.DataFrame, kinds: pd.Series
) -> tuple[dict[str, float], dict[str, float]]:
    """Our figures, and Isolation Forest's for the rows that it can answer."""
    model = StructuralTopics(seed=seed)
    earlier = model.fit_analyse(as_graph(may, directed=True, weight="amount"))
    later = model.analyse(as_graph(june, directed=True, weight="amount"))
    roles, changes = roles_of(earlier), later.changes(earlier)
    stayed = changes[changes["status"] == "stayed"]

    kind = kinds[roles.role.index]
    merchants = (kind == "merchant").groupby(roles.role).mean()
    title = roles.table["description"].str.split(":").str[0]
    senders = title.str.contains("send") & ~title.str.contains("receiv") & (merchants < 0.05)
    ours = _ranked(kinds, roles.misfit, stayed["surprise"]) | {
        "accounts that keep their role from May to June, %": 100
        * (stayed["role_before"] == stayed["role_after"]).mean(),
        "payroll accounts in roles named as senders, with under 5% merchants, %": 100
        * roles.role[kind == "payroll"].map(senders).mean(),
        **{f"`similar`, precision at {SIMILAR}: {s}": _precision(earlier, kind, s) for s in SHAPES},
    }
    # Of raw or logged columns, and of 256, 4,096 or all rows a tree, these suit the forest best.
    before, after = _totals(may), _totals(june)
    oddness = _isolation(np.log1p(before), len(before), seed)
    return ours, _ranked(kinds, oddness, _isolation((after - before).dropna(), 256, seed))


def _ranked(kinds: pd.Series, oddness: pd.Series, change: pd.Series) -> dict[str, float]:
    odd, changed = kinds[oddness.nlargest(MOST_UNUSUAL).index], change.nlargest(MOST_CHANGED).index
    sizes = kinds.value_counts()
    planted = (
        f"of the {sizes[SHAPES].sum()} planted accounts, among the {MOST_UNUSUAL} most unusual"
    )
    turned = f"of the {sizes['turned']} turned accounts, among the {MOST_CHANGED} most changed"
    return {
        planted: odd.isin(SHAPES).sum(),
        **{f"… of the {sizes[shape]} {shape} accounts": (odd == shape).sum() for shape in SHAPES},
        turned: (kinds[changed] == "turned").sum(),
    }


def _precision(analysis: Analysis, kind: pd.Series, shape: str) -> float:
    """A kind with too few accounts to fill the list is scored on as many as it has."""
    accounts = kind.index[kind == shape]
    count = min(SIMILAR, len(accounts) - 1)
    return float(np.mean([analysis.similar(a, count).index.isin(accounts) for a in accounts]))


def _totals(payments: pd.DataFrame) -> pd.DataFrame:
    """Each account's number and sum of payments, out and in."""
    sides = {s: payments.groupby(s)["amount"].agg(["count", "sum"]) for s in ("source", "target")}
    return pd.concat(sides, axis=1).fillna(0)


def _isolation(columns: pd.DataFrame, rows_a_tree: int, seed: int) -> pd.Series:
    values = columns.to_numpy()
    forest = IsolationForest(max_samples=rows_a_tree, random_state=seed).fit(values)
    return pd.Series(-forest.score_samples(values), columns.index)
