"""Models saved by earlier formats must give the results that they gave then."""

from pathlib import Path

import numpy as np
import pytest

import stone
from stone.runtime.store import FORMAT_VERSION

FOLDERS = sorted((Path(__file__).parent / "saved").glob("format*/*/"))


def small_graph():
    ring = stone.load_dataset("ring", n=2)
    counts = np.arange(46)[:, None] % [3, 4, 5] == 0
    return stone.as_graph(ring, features=np.column_stack([counts, np.sin(np.arange(46))]))


def flows():
    """The same graph with directions and weights, for the models whose names say so."""
    graph = small_graph()
    weights = 1 + np.arange(graph.num_edges) % 7
    directed = stone.Graph.from_edges(*graph.edges(), weights, directed=True)
    return stone.as_graph(directed, features=graph.features)


def results_of(folder):
    kind = stone.StructuralTopics if folder.name.startswith("roles") else stone.GraphSTONE
    analysis = kind.load(folder).analyse(flows() if "flows" in folder.name else small_graph())
    return np.hstack(
        [analysis.embeddings, *([analysis.roles.memberships] if analysis.roles else [])]
    )


def test_the_current_format_has_saved_examples():
    assert f"format{FORMAT_VERSION}" in {folder.parent.name for folder in FOLDERS}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_saved_model_still_gives_its_results(folder):
    np.testing.assert_allclose(results_of(folder), np.load(folder.with_suffix(".npy")), atol=2e-3)
