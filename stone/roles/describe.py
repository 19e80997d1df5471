"""Put roles into words, from measurements of their members."""

from collections import Counter

import numpy as np
import pandas as pd

from stone.linalg.axes import sample_rows
from stone.roles.analysis import NO_ROLE

EXAMPLES = 5
TELLING_PATTERNS = 3


def role_statistics(
    role: np.ndarray, memberships: np.ndarray, measurements: pd.DataFrame
) -> pd.DataFrame:
    """A row a role: its size and share, its members' median measurements, and examples."""
    rows = []
    for number in range(memberships.shape[1]):
        members = np.flatnonzero(role == number)
        sample = sample_rows(members, seed=0)
        measured = measurements.iloc[sample]
        medians = measured.median()
        # An example is both clearly of this role and typical of it.
        oddness = np.abs(np.log1p(measured) - np.log1p(medians)).sum(axis=1).to_numpy()
        best = np.argsort(oddness - 2 * memberships[sample, number], kind="stable")[:EXAMPLES]
        examples = measured.index[best].tolist()
        share = len(members) / len(role)
        rows.append({"size": len(members), "share": share, **medians, "examples": examples})
    return pd.DataFrame(rows).rename_axis("role")


def descriptions(role: np.ndarray, statistics: pd.DataFrame, degrees: np.ndarray) -> list[str]:
    """One phrase a role. Roles that would share a phrase also get their figures."""
    typical = float(np.median(degrees[role != NO_ROLE]))
    rows = [row for _, row in statistics.iterrows()]
    phrases = [_phrase(row, typical) if row["size"] else "" for row in rows]
    repeats = Counter(phrases)
    return [
        f"{phrase} (degree {row.degree:,.0f}, neighbours' degree {row.neighbour_degree:,.1f})"
        if phrase and repeats[phrase] > 1
        else phrase or "no node belongs mainly to this role"
        for phrase, row in zip(phrases, rows, strict=True)
    ]


def telling_words(topic_words: np.ndarray, frequencies: np.ndarray) -> list[np.ndarray]:
    """For each topic, the words that add most to its divergence from the whole graph."""
    topic_words = topic_words / np.maximum(topic_words.sum(axis=1, keepdims=True), 1e-12)
    gains = topic_words * np.log((topic_words + 1e-12) / (frequencies / frequencies.sum()))
    best = np.argsort(-gains, axis=1, kind="stable")[:, :TELLING_PATTERNS]
    # The first always stays, so that a topic no different from the graph still shows a pattern.
    return [row[: max(1, np.sum(gain[row] > 0))] for row, gain in zip(best, gains, strict=True)]


def _phrase(role: pd.Series, typical: float) -> str:
    hub_degree = max(3 * typical, 6)
    degree, around = role["degree"], role["neighbour_degree"]
    clustered = role["clustering"] >= 0.5
    if degree < 1.5:
        if around < 1.5:
            return "ends of isolated pairs"
        if around < 2.5:
            return "ends of chains"
        subject = "leaves"
    elif degree >= hub_degree:
        subject = "hubs in dense clusters" if clustered else "hubs"
    elif clustered:
        subject = "members of dense clusters" if degree >= 3 else "corners of triangles"
    elif degree < 2.5:
        subject = "links in chains" if around < 2.5 else "two-edge connectors"
    elif degree >= 1.5 * typical:
        subject = "well-connected nodes"
    else:
        subject = "sparsely connected nodes" if degree <= typical / 1.5 else "mid-sized nodes"

    if "in_degree" in role:
        if role["out_degree"] >= 3 * role["in_degree"]:
            subject = "mostly sending " + subject
        elif role["in_degree"] >= 3 * role["out_degree"]:
            subject = "mostly receiving " + subject
    if around < 1.75:
        return f"{subject} whose neighbours are leaves"
    if around <= degree / 1.5:
        return f"{subject} whose neighbours have fewer links"
    if degree >= hub_degree:
        return f"{subject} linked to other hubs"
    if around >= max(hub_degree, 3 * degree):
        return f"{subject} attached to hubs"
    if around >= 1.5 * degree:
        return f"{subject} next to better-connected nodes"
    return f"{subject} among their like" if "nodes" in subject else subject
