import numpy as np
import pytest
import scipy.sparse as sp

from stone import Graph
from stone.features import reduction, smoothing
from stone.nn.multiview import OWN_SHARE


@pytest.mark.parametrize("steps", [1, 2, 4])
@pytest.mark.parametrize("wanted", [3, 60, 390, 400])
@pytest.mark.parametrize("directed", [False, True])
def test_smoothing_some_rows_matches_the_dense_formula(steps, wanted, directed, monkeypatch):
    monkeypatch.setattr(smoothing, "_CACHED_CELLS", 1)
    rng = np.random.default_rng(0)
    ends, weights = rng.integers(400, size=(2, 600)), rng.uniform(1, 5, 600)
    graph = Graph.from_edges(*ends, weights, directed=directed, ids=np.arange(400))
    step = graph.adjacency().toarray() + np.diag(graph.degrees == 0)
    step = OWN_SHARE * np.eye(400) + (1 - OWN_SHARE) * step / step.sum(axis=1, keepdims=True)
    values, rows = rng.random((400, 40), np.float32), np.sort(rng.permutation(400)[:wanted])
    actual = smoothing.smoothed(lambda slab: values[:, slab], 40, graph, steps, rows, 2)
    expected = (np.linalg.matrix_power(step, steps) @ values)[rows]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_a_tall_sparse_sample_gives_the_axes_of_its_dense_form(monkeypatch):
    monkeypatch.setattr(reduction, "_WIDEST_COVARIANCE", 10)
    rng = np.random.default_rng(0)
    dense = (rng.random((900, 60)) < 0.1) * np.r_[0, 0.9 ** np.arange(59)]
    (ours, _, spreads), (theirs, _, expected) = (
        reduction.feature_axes(form(dense.astype(np.float32)), 8, 0, 2)
        for form in (sp.csr_array, np.array)
    )
    np.testing.assert_allclose(np.abs(ours.T @ theirs), np.eye(8), atol=1e-3)
    np.testing.assert_allclose(spreads, expected, rtol=1e-4)
    np.testing.assert_allclose(spreads, (dense @ ours).std(axis=0), rtol=1e-4)
