"""What a model says about one graph."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

NO_ROLE = -1


@dataclass(frozen=True, eq=False)
class Roles:
    """The roles of a graph's nodes. Every frame but ``table`` is indexed by node id."""

    memberships: pd.DataFrame  # topic_0 …, rows on the simplex: the paper's R
    role: pd.Series  # the largest membership's number; NO_ROLE for an isolated node
    misfit: pd.Series  # from 0, fully explained by its roles, to 1
    measurements: pd.DataFrame  # degree, neighbour_degree, clustering; out_degree, in_degree
    table: pd.DataFrame  # a row a role, as ``StructuralTopics.describe`` returns it
    anchor_shares: np.ndarray  # (nodes, K): each anchor's share of the node's words

    def take(self, positions: np.ndarray) -> Self:
        """The same roles, with the nodes in the order of ``positions``."""
        frames = ("memberships", "role", "misfit", "measurements")
        taken = {name: getattr(self, name).take(positions) for name in frames}
        return replace(self, anchor_shares=self.anchor_shares[positions], **taken)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything computed for one graph in one pass."""

    embeddings: pd.DataFrame  # dim_0 …, indexed by node id
    roles: Roles | None  # None for a model without the structural view
    seconds: dict[str, float] = field(default_factory=dict)  # by stage

    def take(self, positions: np.ndarray) -> Self:
        """The same results, with the rows of every per-node frame in the order of ``positions``."""
        roles = self.roles.take(positions) if self.roles else None
        return replace(self, embeddings=self.embeddings.take(positions), roles=roles)


def node_frame(values: np.ndarray, ids: pd.Index, prefix: str) -> pd.DataFrame:
    columns = [f"{prefix}_{number}" for number in range(values.shape[1])]
    return pd.DataFrame(values, index=ids, columns=columns, copy=False)
