import numpy as np
import pandas as pd
import pytest

from stone.roles.analysis import Analysis
from stone.roles.describe import Descriptions
from stone.roles.measure import measure


@pytest.fixture(scope="session")
def with_roles():
    """Return a function that analyses a graph whose roles are given, as a function of its table."""

    def analyse(graph, roles_of=lambda table: 0, descriptions=None):
        table = pd.DataFrame(measure(graph, threads=1), graph.ids)
        role = np.where(table["degree"] > 0, roles_of(table), -1).astype(np.int64)
        count = len(descriptions.rules) if descriptions else max(role.max() + 1, 1)
        descriptions = descriptions or Descriptions.fit(table, role, count)
        memberships = np.eye(count, dtype=np.float32)[role]
        words = pd.DataFrame({"anchor": "", "patterns": [[]] * count})
        roles = descriptions.apply(graph, table, role, memberships, memberships, words)
        return Analysis(table, roles), descriptions

    return analyse
