"""What a model says about one graph."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from stone.errors import StoneError
from stone.roles.changes import as_earlier, node_changes, size_changes
from stone.roles.questions import Explanation, Questions, nearest, position

NO_ROLE = -1


@dataclass(frozen=True, eq=False)
class Roles:
    """The roles of a graph's nodes. Every frame but ``table`` and ``links`` is indexed by node."""

    memberships: pd.DataFrame  # topic_0 …, rows on the simplex: the paper's R
    role: pd.Series  # the largest membership's number; NO_ROLE for an isolated node
    misfit: pd.Series  # from 0, just like many other nodes, to 1; above 0.5 is unusual
    measurements: pd.DataFrame  # stone.roles.glossary explains the columns
    table: pd.DataFrame  # a row a role, as ``StructuralTopics.describe`` returns it
    anchor_shares: np.ndarray  # (nodes, K): each anchor's share of the node's words
    warning: str  # says how the graph is unlike the fitted one; empty if it is not
    _questions: Questions = field(repr=False)

    @property
    def unusual(self) -> pd.DataFrame:
        """The nodes whose misfit is above 0.5, the most unusual first.

        The columns are ``role``, ``misfit``, ``reason``, ``group`` and ``group_size``. Nodes that
        look alike share a group, so ``unusual.drop_duplicates("group")`` lists the distinct cases.
        """
        return self._questions.unusual

    @property
    def links(self) -> pd.DataFrame:
        """A row for each pair of ``source_role`` and ``target_role``.

        The columns are ``edges``, their ``ratio`` to chance and, in a weighted graph, their total
        ``weight``. ``links["ratio"].unstack()`` is a matrix, symmetric for an undirected graph.
        """
        return self._questions.links

    def take(self, positions: np.ndarray) -> Self:
        """The same roles, with the nodes in the order of ``positions``."""
        frames = ("memberships", "role", "misfit", "measurements")
        taken = {name: getattr(self, name).take(positions) for name in frames}
        return replace(self, anchor_shares=self.anchor_shares[positions], **taken)


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything computed for one graph in one pass, and the questions that it can answer.

    Examples
    --------
    >>> import stone
    >>> analysis = stone.StructuralTopics(K=3).fit_analyse(stone.load_dataset("ring"))
    >>> leaf = analysis.roles.measurements["degree"].idxmin()
    >>> analysis.explain(leaf).reason
    ''
    >>> analysis.similar(leaf, k=3)["degree"].tolist()
    [1, 1, 1]
    """

    embeddings: pd.DataFrame  # dim_0 …, indexed by node id
    roles: Roles | None  # None for a model without the structural view
    seconds: dict[str, float] = field(default_factory=dict)  # by stage

    def explain(self, node: Hashable) -> Explanation:
        """A node's role, its measurements beside the role's usual ones, and what is unusual."""
        roles = roles_of(self)
        return roles._questions.explain(node, roles.table, roles.memberships)

    def similar(self, node: Hashable, k: int = 10) -> pd.DataFrame:
        """The ``k`` other nodes whose measurements are most like this one's, nearest first.

        The columns are ``distance``, ``role`` and the measurements. A model without roles compares
        embeddings instead, and gives only the distance.
        """
        if self.roles:
            return self.roles._questions.similar(node, k)
        ids = self.embeddings.index
        rows, distances = nearest(self.embeddings.to_numpy().T, position(ids, node), k)
        return pd.DataFrame({"distance": distances}, ids[rows])

    def changes(self, earlier: Analysis | Roles | pd.DataFrame) -> pd.DataFrame:
        """A row a node: the most changed first, then those that came, then those that went.

        ``earlier`` may be the frame read from a run's ``roles.parquet``. The columns are ``status``
        ("stayed", "came" or "went"), ``role_before``, ``role_after``, ``surprise`` (from 0 to 1)
        and, for the first 1,000 rows, ``reason``. The order rests on measurements alone, but the
        two roles compare only if one model gave both.
        """
        return node_changes(_node_table(earlier), _node_table(self))

    def role_sizes(self, earlier: Analysis | Roles | pd.DataFrame) -> pd.DataFrame:
        """A row a role: its ``description``, and its size ``before`` and ``after``.

        ``kept`` counts the nodes that have it both times, ``came`` those that are new to the graph
        and ``went`` those that left the graph. One model must have given both sets of roles.
        """
        table = roles_of(self).table
        sizes = size_changes(_node_table(earlier), _node_table(self), len(table))
        return table[["description"]].reindex(sizes.index, fill_value="").join(sizes)

    def take(self, positions: np.ndarray) -> Self:
        """The same results, with the rows of every per-node frame in the order of ``positions``."""
        roles = self.roles.take(positions) if self.roles else None
        return replace(self, embeddings=self.embeddings.take(positions), roles=roles)


def roles_of(analysis: Analysis) -> Roles:
    if analysis.roles is None:
        raise StoneError("this model has no structural view, so it has no roles")
    return analysis.roles


def node_frame(values: np.ndarray, ids: pd.Index, prefix: str) -> pd.DataFrame:
    columns = [f"{prefix}_{number}" for number in range(values.shape[1])]
    return pd.DataFrame(values, index=ids, columns=columns, copy=False)


def _node_table(results: Analysis | Roles | pd.DataFrame) -> pd.DataFrame:
    if isinstance(results, pd.DataFrame):
        return as_earlier(results)
    if not isinstance(results, Analysis | Roles):
        raise StoneError(
            f"cannot compare with a {type(results).__name__}: pass the earlier graph's analysis, "
            "or the frame read from its roles.parquet"
        )
    roles = roles_of(results) if isinstance(results, Analysis) else results
    return roles.measurements.assign(role=roles.role)
