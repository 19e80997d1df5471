"""The single nodes that the page shows: the unusual, those asked for and the most changed."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from stone.report.cards import Scales
from stone.roles.analysis import Analysis, Roles
from stone.roles.glossary import GLOSSARY
from stone.roles.questions import position
from stone.roles.reasons import ALSO

_GROUPS_DRAWN, _GROUPS_LISTED = 8, 30
_CHANGES_DRAWN, _CHANGES_LISTED = 4, 20
_NAMED = 5  # of a longer list of nodes


def clauses(reason: str) -> list[tuple[str, str | None]]:
    """The sentences of a reason, each with the measurement that it is about.

    >>> clauses("3 triangles; this role usually has 0. Also, no two-way links")
    [('3 triangles; this role usually has 0', 'triangles'), ('no two-way links', 'mutual_share')]
    """
    sentences = reason.split(ALSO) if reason else []
    return [(text, _measurement_of(text.partition(";")[0])) for text in sentences]


def _measurement_of(claim: str) -> str | None:
    for name, term in GLOSSARY.items():
        phrase = term.phrase.format(r"-?\d\S*", s="s?")
        if claim == term.none or re.fullmatch(phrase, claim):
            return name
    return None


def unusual_groups(roles: Roles) -> dict[str, Any]:
    """The first groups of look-alikes, each told by its most unusual member."""
    unusual = roles.unusual
    groups = [
        {
            **members.iloc[0],
            "node": members.index[0],
            "others": members.index[1 : _NAMED + 1].tolist(),
        }
        for _, members in unusual[unusual["group"] < _GROUPS_LISTED].groupby("group")
    ]
    return {
        "nodes": len(unusual),
        "groups": unusual["group"].nunique(),
        "by_role": unusual["role"].value_counts().to_dict(),
        "drawn": groups[:_GROUPS_DRAWN],
        "listed": groups[_GROUPS_DRAWN:],
    }


def node_card(analysis: Analysis, node: Hashable, scales: Scales) -> dict[str, Any]:
    """One node beside its role's usual ranges, and the nodes most like it."""
    told = analysis.explain(node)
    card: dict[str, Any] = vars(told) | {"rows": [], "similar": []}
    if told.role < 0:
        return card
    for name in scales.shown(told.rule, *(about for _, about in clauses(told.reason))):
        value, low, high, unusual = told.measurements.loc[name]
        card["rows"].append(
            (scales.range(name, low, high), value, scales.place(name, value), unusual)
        )
    return card | {"similar": list(analysis.similar(node, _NAMED)["role"].items())}


def what_changed(changes: pd.DataFrame, ids: pd.Index) -> dict[str, Any]:
    """``changes`` is as ``Analysis.changes`` returns it, and ``ids`` are the later graph's."""
    status, before, after = changes["status"], changes["role_before"], changes["role_after"]
    stayed = (status == "stayed").to_numpy()
    counts = {"before": before.value_counts(), "after": after.value_counts()}
    sizes = pd.DataFrame(counts).fillna(0).astype(np.int64).sort_index()
    first = changes.head(_CHANGES_LISTED)
    # The two graphs' ids are compared as text if those of just one are numbers.
    most = [
        {**row, "node": ids[position(ids, node)]}
        for node, row in first[first["reason"] != ""].iterrows()
    ]
    moved = {way: changes.index[status == way] for way in ("came", "went")}
    return {
        "stayed": int(stayed.sum()),
        "kept": int((before[stayed] == after[stayed]).sum()),
        "moved": {way: (len(nodes), nodes[:_NAMED].tolist()) for way, nodes in moved.items()},
        "sizes": list(sizes.itertuples()),
        "drawn": most[:_CHANGES_DRAWN],
        "listed": most[_CHANGES_DRAWN:],
    }
