import numpy as np
import pytest
import scipy.sparse as sp

import stone
from stone.linalg.products import NeighbourMean, multiply


@pytest.mark.parametrize("width", [0, 1, 2, 3, 4, 70])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_product_matches_scipys(width, threads):
    rng = np.random.default_rng(0)
    matrix = sp.random_array((1500, 40), density=0.05, format="csr", rng=rng)
    values = rng.normal(size=(40, width))
    np.testing.assert_allclose(multiply(matrix, values, threads), matrix @ values, atol=1e-5)


def test_mismatched_shapes_are_refused():
    with pytest.raises(stone.StoneError, match="column that the dense one lacks"):
        multiply(sp.eye_array(5, format="csr"), np.ones((4, 2)), 1)


def test_a_mean_follows_weights_and_a_dead_end_keeps_its_value():
    graph = stone.Graph.from_edges([0, 0], [1, 2], [1, 3], directed=True)
    assert NeighbourMean(graph, 1)(np.array([[9.0], [4], [8]])).tolist() == [[7], [4], [8]]


def test_a_mean_over_a_million_neighbours_does_not_drift():
    star = stone.Graph.from_edges(np.zeros(10**6, int), np.arange(1, 10**6 + 1))
    assert NeighbourMean(star, 1)(np.full((10**6 + 1, 1), 0.7))[0, 0] == pytest.approx(0.7)
