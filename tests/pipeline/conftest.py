import pandas as pd
import pytest

from stone import preset
from stone.pipeline import stages
from stone.pipeline.job import Job


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `model=roles` in this process, in a scratch folder, on a table of edges or a file."""
    monkeypatch.chdir(tmp_path)

    def run(out, edges, dataset=(), **keys):
        if isinstance(edges, pd.DataFrame):
            edges.to_parquet(f"{out}.parquet")
            edges = f"{out}.parquet"
        dataset = {"name": "file", "edges": edges, **dict(dataset)}
        defaults = {"model": preset("roles") | {"K": 3}, "eval": "none", "threads": 1}
        return stages.run(Job(out=out, dataset=dataset, **defaults | keys))

    return run


@pytest.fixture
def edges(ring):
    """The ring, with ids that a spreadsheet would run as formulas."""
    source, target = ([f"=n{node}" for node in end] for end in ring.edges())
    return pd.DataFrame({"source": source, "target": target})
