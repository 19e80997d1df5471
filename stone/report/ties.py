"""How the roles fit together: heat maps of the edges between them, and the ties that stand out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stone.roles.analysis import Roles

MOST_ROLES = 16  # as many columns as a phone can show
ABOVE_CHANCE, _FEWEST_EDGES = 2, 10
_LEAST_PARTNER_SHARE, _MOST_PARTNERS = 0.15, 2
_TIES_OF_EACH_KIND = 4


@dataclass(frozen=True, eq=False)
class Ties:
    """Matrices by source role and target role."""

    edges: np.ndarray
    weight: np.ndarray | None
    ratio: np.ndarray
    directed: bool
    mapped: list[int]  # the roles in the heat maps

    @classmethod
    def of(cls, roles: Roles, directed: bool) -> "Ties":
        sizes, links = roles.table["size"], roles.links
        matrices = {name: links[name].unstack().to_numpy() for name in links}
        mapped = sorted(sizes[sizes > 0].nlargest(MOST_ROLES).index)
        return cls(matrices["edges"], matrices.get("weight"), matrices["ratio"], directed, mapped)

    def shares(self, matrix: np.ndarray) -> np.ndarray:
        """Each row as shares of its sum. An undirected edge within a role has two ends there."""
        ends = matrix if self.directed else matrix + np.diag(matrix.diagonal())
        totals = ends.sum(axis=1, keepdims=True)
        return ends / np.where(totals > 0, totals, 1)

    def above_chance(self) -> np.ndarray:
        return (self.ratio >= ABOVE_CHANCE) & (self.edges >= _FEWEST_EDGES)

    def partners(self, sizes: np.ndarray) -> dict[str, list[list[tuple[int, float]]]]:
        """For each direction and each role, the few roles that take most of its edges.

        A stray edge or two says nothing of a role, so it needs one for every other member.
        """
        ways = {"Its edges lead to": self.edges}
        if self.directed:
            ways = {"Incoming edges from": self.edges.T, "Outgoing edges to": self.edges}
        shares = {
            way: self.shares(edges) * (2 * edges.sum(axis=1) >= sizes)[:, None]
            for way, edges in ways.items()
        }
        return {way: [_leading(row) for row in rows] for way, rows in shares.items()}

    def notable(self) -> list[dict[str, Any]]:
        """The pairs of roles with most edges, with most weight, and furthest above chance."""
        listed = self.edges > 0 if self.directed else np.triu(self.edges > 0)
        sources, targets = np.nonzero(listed)
        pairs = pd.DataFrame({"source": sources, "target": targets, "edges": self.edges[listed]})
        pairs["share"], pairs["ratio"] = pairs["edges"] / pairs["edges"].sum(), self.ratio[listed]
        rankings = [pairs["edges"], pairs["ratio"][self.above_chance()[listed]]]
        if self.weight is not None:
            pairs["weight_share"] = self.weight[listed] / self.weight[listed].sum()
            rankings.append(pairs["weight_share"])
        chosen = sorted({row for by in rankings for row in by.nlargest(_TIES_OF_EACH_KIND).index})
        return pairs.loc[chosen].sort_values("edges", ascending=False).to_dict("records")


def _leading(shares: np.ndarray) -> list[tuple[int, float]]:
    best = np.argsort(-shares, kind="stable")[:_MOST_PARTNERS].tolist()
    least = min(_LEAST_PARTNER_SHARE, shares.max())
    return [(role, shares[role]) for role in best if shares[role] >= least > 0]
