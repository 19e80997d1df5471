import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from sklearn.exceptions import NotFittedError

import stone
from stone import Graph, GraphSTONE, StoneError, preset
from stone.evaluate.protocols import Evaluation
from stone.nn import aggregate
from stone.nn.baselines import NormalisedConv
from stone.settings import config_folder
from stone.train import blocks
from stone.train.pairs import PairSampler
from stone.walk import Walker

PRESETS = sorted({path.stem for path in (config_folder() / "model").glob("*.yaml")} - {"roles"})
NO_GPU = not torch.cuda.is_available()


def small(name="graphstone", **settings):
    return GraphSTONE(**preset(name) | {"dim": 16, "max_steps": 3, "threads": 1} | settings)


def micro_f1(model, graph):
    scores = Evaluation.of(graph).score(model.fit_transform(graph).to_numpy(), threads=1)
    return scores["classification_70"]["micro_f1"]


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_fits_and_comes_back_whole(name, communities, tmp_path):
    graph = communities.subgraph(np.arange(0, 300, 3))
    model = small(name, length=5)
    fitted = model.fit_transform(graph)
    assert fitted.shape == (100, 16) and np.isfinite(fitted.to_numpy()).all()
    assert (model.topics_ is None) == (name in ("gcn", "gat", "sage"))
    model.save(tmp_path / "m")
    # Arrays load in row order, and some BLAS kernels round differently on any other.
    assert not [key for key, array in model._state()[1].items() if not array.flags.c_contiguous]
    loaded = GraphSTONE.load(tmp_path / "m").set_params(threads=1)
    pd.testing.assert_frame_equal(loaded.transform(graph), fitted, check_exact=True)
    assert loaded.losses_ == model.losses_


@pytest.mark.parametrize("name", ["graphstone", "paper", "gcn", "gat", "sage"])
@pytest.mark.parametrize("batches", ["full", "mini"])
def test_training_lowers_the_loss_and_finds_communities(name, batches, communities):
    model = small(name, max_steps=40, batches=batches)
    assert micro_f1(model, communities) > 78  # chance is 25
    assert np.mean(model.losses_[-10:]) < np.mean(model.losses_[:10])


@pytest.mark.parametrize("batches", ["full", "mini"])
def test_a_seed_fixes_the_result_and_labels_play_no_part(batches, communities):
    state = torch.get_rng_state()
    first = small(batches=batches, threads=2).fit_transform(communities)
    again = small(batches=batches, threads=2).fit_transform(replace(communities, labels=None))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not first.equals(small(batches=batches, threads=2, seed=1).fit_transform(communities))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("name", ["graphstone", "paper", "gcn", "gat", "sage"])
def test_sampling_every_neighbour_or_working_in_chunks_changes_nothing(
    name, communities, monkeypatch
):
    weights = np.random.default_rng(0).uniform(1, 9, communities.num_edges)
    weighted = Graph.from_edges(*communities.edges(), weights, ids=communities.ids)
    graph = replace(weighted, features=communities.features)
    monkeypatch.setattr("stone.train.loop.MINI_BATCH_PAIRS", 4096)
    model = small(name, batches="full")
    whole = model.fit_transform(graph)
    sampled = small(name, batches="mini", fanout=300).fit(graph)
    np.testing.assert_allclose(sampled.losses_, model.losses_, rtol=1e-3)
    assert not np.allclose(model.transform(communities), whole, atol=0.01)
    monkeypatch.setattr(blocks, "_ENTRIES_AT_ONCE", 300)
    np.testing.assert_allclose(model.transform(graph), whole, atol=1e-4)


def test_gcn_weights_are_the_symmetric_normalisation(communities):
    neighbourhoods = blocks.Neighbourhoods(communities, "gcn", None)
    [(_, chunk)] = neighbourhoods.chunks()
    looped = communities.adjacency().toarray() + np.eye(300)
    scale = looped.sum(axis=1) ** -0.5
    conv = NormalisedConv(300, 300, weight=False, bias=False)
    for layer in (neighbourhoods.whole(hiding=False), chunk):
        actual = conv(layer.block, torch.eye(300), layer.weights)
        np.testing.assert_allclose(actual, looped * np.outer(scale, scale), atol=1e-6)


def test_the_network_never_sees_the_edges_that_it_must_predict(communities):
    sampler = PairSampler(communities, Walker(communities), GraphSTONE(), 256)
    layer = blocks.Neighbourhoods(communities, "multiview", None).whole(hiding=True)
    for step in range(3):
        weights = layer.weights_without_hidden(sampler.draw_number(step), 0.3)
        matrix = aggregate(layer.block, torch.eye(300), weights).numpy()
        centres, contexts = sampler.nodes(step)[:512].reshape(2, -1)
        assert communities.adjacency()[centres, contexts].all()
        assert not matrix[centres, contexts].any() and not matrix[contexts, centres].any()
        assert 0.2 < (weights == 0).float().mean() < 0.4
        assert set(matrix.sum(axis=1).round(4)) <= {0, 1}


def test_feature_units_and_storage_do_not_matter(communities):
    age = np.random.default_rng(0).normal(40, 9, (300, 1))
    table = np.hstack([communities.features.toarray(), age]).astype(np.float32)
    units = np.r_[np.full(100, 1024), np.ones(100), 2.0**-20].astype(np.float32)
    plain = small().fit_transform(replace(communities, features=table))
    rescaled = small().fit_transform(stone.as_graph(communities, features=table * units))
    np.testing.assert_allclose(rescaled, plain, atol=0.01)


def test_own_features_survive_when_neighbours_say_nothing(communities):
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=300)
    features = (rng.normal(size=(300, 30)) + 4 * np.eye(30)[labels]).astype(np.float32)
    assert micro_f1(small(dim=64), replace(communities, features=features, labels=labels)) > 90


def test_mismatched_features_are_refused_and_reordered_ones_are_matched(ring):
    table = pd.DataFrame(np.random.default_rng(0).random((460, 3)), columns=["a", "b", "c"])
    model = small()
    fitted = model.fit_transform(stone.as_graph(ring, features=table))
    reordered = model.transform(stone.as_graph(ring, features=table[["c", "a", "b"]].assign(d=1)))
    np.testing.assert_allclose(reordered, fitted, atol=1e-5)
    for features, message in [
        (None, "has none"),
        (table[["a", "b"]], "lacks the feature 'c'"),
        (table.to_numpy()[:, :2], "3 node features and this graph has 2"),
    ]:
        with pytest.raises(StoneError, match=message):
            model.transform(stone.as_graph(ring, features=features))
    with pytest.raises(StoneError, match="without node features"):
        small().fit(ring).transform(stone.as_graph(ring, features=table))


DEGENERATE = {
    "one edge": nx.path_graph(2),
    "star": nx.star_graph(40),
    "clique": nx.complete_graph(9),
    "path": nx.path_graph(400),
    "cycle": nx.cycle_graph(30),
    "mostly isolated": nx.compose(nx.empty_graph(30), nx.path_graph(3)),
}


@pytest.mark.parametrize("shape", DEGENERATE)
@pytest.mark.parametrize("name", ["graphstone", "paper", "gat"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("features", [None, 0.0, 7.0])
def test_degenerate_graphs_give_finite_results(shape, name, directed, features):
    nodes = len(DEGENERATE[shape])
    graph = Graph.from_edges(
        *np.transpose(DEGENERATE[shape].edges), directed=directed, ids=np.arange(nodes)
    )
    if features is not None:
        graph = stone.as_graph(graph, features=np.full((nodes, 4), features))
    model = small(name, max_steps=2)
    analysis = model.fit_analyse(graph)
    assert np.isfinite(analysis.embeddings.to_numpy()).all()
    assert name == "gat" or np.allclose(analysis.roles.memberships.sum(axis=1), 1)
    edgeless = graph.without_edges(np.ones(graph.num_edges, bool))
    assert np.isfinite(model.transform(edgeless).to_numpy()).all()


def test_a_saved_model_gives_the_same_embeddings_in_a_new_process(ring, tmp_path):
    model = GraphSTONE(max_steps=3)
    fitted = model.fit_transform(ring)
    model.save(tmp_path / "m")
    script = (
        "import stone; "
        "stone.GraphSTONE.load('m').transform(stone.load_dataset('ring')).to_parquet('e')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "e"), fitted, check_exact=True)


def test_a_job_too_large_for_memory_is_refused_with_an_estimate(ring, monkeypatch):
    monkeypatch.setattr("stone.runtime.limits.available_memory", lambda: 10**7)
    with pytest.raises(StoneError, match=r"needs about [\d.]+ [MG]B.*lower `dim`"):
        GraphSTONE(dim=4096).fit(ring)


@pytest.mark.skipif(not NO_GPU, reason="needs a machine without a GPU")
def test_asking_for_a_missing_gpu_fails_at_once(ring):
    with pytest.raises(StoneError, match="device=cuda cannot"):
        small(device="cuda").fit(ring)


@pytest.mark.parametrize("name", ["graphstone", "paper"])
@pytest.mark.parametrize("batches", ["full", "mini"])
@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(NO_GPU, reason="needs a GPU"))]
)
def test_training_through_torch_products_matches_dgl(
    name, batches, device, communities, monkeypatch
):
    expected = small(name, batches=batches, device="cpu").fit(communities)
    monkeypatch.setattr("stone.nn.aggregation._MOST_REPEATED", 0)
    actual = small(name, batches=batches, device=device).fit(communities)
    np.testing.assert_allclose(actual.losses_, expected.losses_, rtol=1e-3)
    np.testing.assert_allclose(
        actual.transform(communities), expected.transform(communities), atol=0.05
    )


def test_the_default_beats_the_papers_figures_on_cora(public_data):
    public_data("cora")
    assert micro_f1(GraphSTONE(seed=5), stone.load_dataset("cora")) > 87


@pytest.mark.parametrize("columns", [1, 40])
def test_the_size_of_a_mostly_zero_feature_survives(communities, columns):
    rng = np.random.default_rng(0)
    large = rng.random(300) < 0.25
    amounts = np.where(large, 1000, rng.random(300) < 0.25)[:, None] * np.ones(columns)
    graph = stone.as_graph(communities, features=amounts, labels=large.astype(int))
    assert micro_f1(small(), graph) > 97


@pytest.mark.parametrize("name", ["graphstone", "paper"])
def test_a_million_sparse_columns_cost_only_those_in_use(communities, name):
    narrow = communities.features
    wide = sp.csr_array((narrow.data, narrow.indices * 5000, narrow.indptr), (300, 10**6))
    model = small(name).fit(replace(communities, features=wide))
    expected = small(name).fit_transform(communities)
    np.testing.assert_allclose(
        model.transform(replace(communities, features=wide)), expected, atol=1e-4
    )


def test_weights_forty_orders_apart_train_in_mini_batches():
    graph = Graph.from_edges([0] * 60, range(1, 61), [1e20] + [1e-21] * 59)
    assert np.isfinite(small(batches="mini").fit_transform(graph).to_numpy()).all()


def test_a_changed_setting_or_an_unfinished_fit_cannot_be_used(ring, tmp_path, monkeypatch):
    model = small(seed=np.int32(3000)).fit(ring).set_params(layers=1)
    for use in (lambda: model.transform(ring), lambda: model.save(tmp_path / "m")):
        with pytest.raises(StoneError, match="layers was 2 in fitting"):
            use()
    with pytest.raises(StoneError, match="has 0 nodes"):
        model.set_params(layers=2).transform(nx.Graph())
    monkeypatch.setattr("stone.train.encoders.train", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.fit(ring)
    with pytest.raises(NotFittedError):
        model.transform(ring)


@pytest.mark.parametrize(
    ("name", "setting", "has_features", "warns"),
    [
        ("gcn", {"num_walks": 7}, True, True),
        ("gcn", {"num_walks": 7}, False, False),
        ("graphstone", {"num_walks": 7}, True, False),
        ("graphstone", {"fanout": 7}, True, True),
        ("graphstone", {"own_share": 0.3}, False, True),
        ("graphstone", {"own_share": 0.3}, True, False),
    ],
)
def test_a_setting_that_this_graph_leaves_idle_is_named(
    name, setting, has_features, warns, communities, caplog
):
    graph = communities if has_features else replace(communities, features=None)
    GraphSTONE(**preset(name) | setting | {"max_steps": 1}).fit(graph)
    assert (f"`{next(iter(setting))}` has no effect" in caplog.text) == warns


@pytest.mark.parametrize("shape", DEGENERATE)
@pytest.mark.parametrize(
    "settings",
    [{"features": "position"}, {"dim": 1}, {"dim": 2, "own_share": 0.45}, {"dim": 300}],
    ids=str,
)
def test_positions_and_extreme_widths_suit_degenerate_graphs(shape, settings):
    nodes = len(DEGENERATE[shape])
    graph = Graph.from_edges(*np.transpose(DEGENERATE[shape].edges), ids=np.arange(nodes))
    graph = stone.as_graph(graph, features=np.random.default_rng(0).random((nodes, 3)))
    model = small(max_steps=1, **settings)
    embeddings = model.fit_transform(graph).to_numpy()
    assert embeddings.shape == (nodes, model.dim) and np.abs(embeddings).max() < 100


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_memory_estimate_is_within_a_factor_of_two_of_the_peak():
    script = """
import re, numpy as np, stone, stone.train.model
def size(key):
    return 1024 * int(re.search(key + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
rng, nodes = np.random.default_rng(0), 20_000
graph = stone.Graph.from_edges(*rng.integers(nodes, size=(2, 5 * nodes)), ids=np.arange(nodes))
graph = stone.as_graph(graph, features=rng.random((nodes, 600), np.float32))
model = stone.GraphSTONE(K=3, max_steps=2, threads=1).fit(stone.load_dataset("ring", n=2))
stone.train.model.require_memory = lambda estimate, *words: print(estimate)
before = size("VmRSS")
model.fit(graph)
print(size("VmHWM") - before)
"""
    estimate, peak = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    assert 0.5 < estimate / peak < 2


def test_a_wide_embedding_of_few_inputs_needs_no_wide_network(ring):
    model = GraphSTONE(dim=4096, max_steps=2, features="degrees")
    assert model.fit_transform(ring).shape == (460, 4096)
    assert sum(array.size for array in model._state()[1].values()) < 10**6
