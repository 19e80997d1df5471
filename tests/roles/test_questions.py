import numpy as np

import stone


def test_take_reorders_every_frame_of_nodes(ring):
    analysis = stone.StructuralTopics(K=3).fit_analyse(ring)
    order = np.random.default_rng(0).permutation(ring.num_nodes)
    taken = analysis.take(order)
    assert taken.embeddings.equals(analysis.embeddings.iloc[order])
    for name in ("memberships", "role", "misfit", "measurements"):
        assert getattr(taken.roles, name).equals(getattr(analysis.roles, name).iloc[order])
    np.testing.assert_array_equal(taken.roles.anchor_shares, analysis.roles.anchor_shares[order])
