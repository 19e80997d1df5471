import copy
import subprocess
import sys
from functools import partial

import pytest
import torch
from torch.nn import functional

from stone import StoneError
from stone.nn import MultiViewGCN, SkipGramLoss, TopicConv, aggregate, aggregation, topic_weights
from stone.nn.backend import dgl
from stone.nn.baselines import ProjectFirst, baseline_encoder
from stone.nn.linear_view import LinearView
from stone.nn.projection import project

NODES = 12


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        yield


@pytest.fixture(params=["whole", "block"])
def graph(request):
    """A directed graph with its edges out of order. Node 0 receives nothing."""
    targets, sources = (torch.rand(NODES - 1, NODES) < 0.4).nonzero().T
    order = torch.randperm(len(sources))
    whole = dgl.graph((sources[order], targets[order] + 1), num_nodes=NODES)
    if request.param == "whole":
        return whole
    return dgl.to_block(dgl.in_subgraph(whole, torch.arange(5)), torch.arange(5))


def as_matrix(graph, weights):
    sources, targets = graph.edges()
    empty = torch.zeros(graph.num_dst_nodes(), graph.num_src_nodes())
    return empty.index_put((targets, sources), weights)


def assert_same_values_and_gradients(actual, expected, leaves):
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)
    direction = torch.randn_like(expected)
    ours, theirs = (torch.autograd.grad(out, leaves, direction) for out in (actual, expected))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("most_repeated", [10**6, 0], ids=["dgl", "product"])
@pytest.mark.parametrize("width", [1, 5, 16, 37])
def test_both_aggregations_match_a_dense_product(graph, most_repeated, width, monkeypatch):
    monkeypatch.setattr(aggregation, "_MOST_REPEATED", most_repeated)
    x = torch.randn(graph.num_src_nodes(), width, requires_grad=True)
    weights = torch.rand(graph.num_edges(), requires_grad=True)
    expected = as_matrix(graph, weights) @ x
    assert_same_values_and_gradients(aggregate(graph, x, weights), expected, [x, weights])


def test_topic_weights_follow_equation_3(graph):
    topics = torch.rand(graph.num_src_nodes(), 3).softmax(dim=1)
    given = torch.rand(graph.num_edges())
    raw = as_matrix(graph, given) * (topics[: graph.num_dst_nodes()] @ topics.T)
    expected = (raw / raw.sum(dim=1, keepdim=True)).nan_to_num()
    torch.testing.assert_close(as_matrix(graph, topic_weights(graph, topics, given)), expected)


def test_a_node_unlike_all_its_neighbours_weighs_them_equally():
    graph = dgl.graph(([1, 2, 0, 2], [0, 0, 1, 1]))
    topics = torch.tensor([[1.0, 0], [0, 1], [0, 1]])
    assert topic_weights(graph, topics).tolist() == [0.5, 0.5, 0, 1]


def dense_conv(conv, matrix, x):
    if conv.aggregator == "mean":
        matrix = matrix / (matrix > 0).sum(dim=1, keepdim=True).clamp(min=1)
    return x[: len(matrix)] @ conv.own + matrix @ x @ conv.neighbour + conv.bias


@pytest.mark.parametrize("form", ["dense", "sparse", "pair", "sparse pair"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: dgl.nn.GraphConv(7, 4, norm="none", allow_zero_in_degree=True),
        lambda: dgl.nn.SAGEConv(7, 4, "mean"),
        lambda: dgl.nn.GATConv(7, 2, 2, allow_zero_in_degree=True),
    ],
    ids=["gcn", "sage", "gat"],
)
@pytest.mark.filterwarnings("ignore:Sparse")
def test_projecting_first_leaves_a_dgl_layers_result_as_it_was(graph, build, form):
    conv, weights, x = build(), torch.rand(graph.num_edges()), torch.randn(graph.num_src_nodes(), 7)
    feats = [x, x[: graph.num_dst_nodes()]]
    feats = [part.to_sparse_csr() for part in feats] if "sparse" in form else feats
    actual = ProjectFirst(copy.deepcopy(conv))(
        graph, tuple(feats) if "pair" in form else feats[0], weights
    )
    torch.testing.assert_close(actual, conv(graph, x, edge_weight=weights))


@pytest.mark.parametrize("aggregator", ["sum", "mean"])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("width", [2, 9])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_the_convolution_matches_its_dense_formula(graph, aggregator, sparse, width):
    conv, weights = TopicConv(4, width, aggregator), torch.rand(graph.num_edges())
    torch.nn.init.normal_(conv.own)
    x = torch.randn(graph.num_src_nodes(), 4, requires_grad=not sparse)
    actual = conv(graph, x.to_sparse_csr() if sparse else x, weights)
    leaves = [*conv.parameters(), *([] if sparse else [x])]
    assert_same_values_and_gradients(actual, dense_conv(conv, as_matrix(graph, weights), x), leaves)


@pytest.mark.parametrize("repaired", [False, True])
def test_the_multi_view_network_follows_equation_4(repaired):
    graph = dgl.graph(tuple((torch.rand(NODES, NODES) < 0.4).nonzero().T), num_nodes=NODES)
    weights, feats = torch.rand(graph.num_edges()), [torch.randn(NODES, 6), torch.randn(NODES, 3)]
    network = MultiViewGCN([6, 3], 7, 4, scale_views=repaired, skip=repaired)
    matrix, views = as_matrix(graph, weights), []
    for view, x in zip(network.views, feats, strict=True):
        first, second = view.layers
        hidden = dense_conv(second, matrix, dense_conv(first, matrix, x).relu())
        views.append(functional.normalize(hidden) if repaired else hidden)
    expected = network.fusion(torch.cat(views, dim=1).tanh()) + repaired * views[0]
    actual = network(graph, feats, weights)
    assert_same_values_and_gradients(actual, expected, list(network.parameters()))


@pytest.mark.parametrize(("temperature", "margin"), [(None, 0), (0.5, 0.3)])
def test_the_loss_follows_equation_5(temperature, margin):
    leaves = [torch.randn(shape, requires_grad=True) for shape in [(6, 4), (6, 4), (2, 5, 4)]]
    centres, contexts, negatives = leaves

    def score(a, b):
        return a @ b if temperature is None else (torch.cosine_similarity(a, b, 0) - margin) / 0.5

    total = 0
    for pair in range(6):
        total -= score(centres[pair], contexts[pair]).sigmoid().log()
        total -= (
            sum((-score(centres[pair], n)).sigmoid().log() for n in negatives[pair // 3]) * 8 / 5
        )
    actual = SkipGramLoss(8, temperature, margin)(*leaves)
    assert_same_values_and_gradients(actual, total / 6, leaves)


def test_dgl_works_after_the_users_own_import_failed():
    script = """
import contextlib, os
os.environ["DGLBACKEND"] = "pytorch"
with contextlib.suppress(Exception):
    import dgl
import torch
from stone.nn.backend import dgl
print(dgl.nn.SAGEConv(2, 3, "mean")(dgl.graph(([0], [1])), torch.ones(2, 2)).shape)
"""
    assert "[2, 3]" in subprocess.check_output([sys.executable, "-c", script], text=True)


@pytest.mark.parametrize("change", ["add", "swap"])
def test_sums_follow_a_graph_that_has_changed(change, monkeypatch):
    monkeypatch.setattr(aggregation, "_MOST_REPEATED", 0)
    graph, x = dgl.graph(([0, 1, 2], [1, 2, 0])), torch.randn(3, 2, requires_grad=True)
    aggregate(graph, x, torch.ones(3)).sum().backward()
    before = as_matrix(graph, torch.ones(3)) @ x, aggregate(graph, x, torch.ones(3))
    graph.add_edges([0], [2])
    if change == "swap":
        graph.remove_edges(torch.tensor([1]))
    weights = torch.rand(graph.num_edges())
    expected = as_matrix(graph, weights) @ x
    assert_same_values_and_gradients(aggregate(graph, x, weights), expected, [x])
    assert_same_values_and_gradients(*before, [x])


@pytest.mark.parametrize("change", ["values", "pattern"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_gradients_follow_sparse_features_that_have_changed(change):
    x, weight = torch.eye(3).to_sparse_csr(), torch.randn(3, 2, requires_grad=True)
    project(x, weight).sum().backward()
    if change == "values":
        x.values().numpy()[:] = [2, 3, 4]
    else:
        x.copy_(torch.eye(3).flip(0).to_sparse_csr())
    assert_same_values_and_gradients(project(x, weight), x.to_dense() @ weight, [weight])


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_features_can_be_learned():
    x = torch.ones(3, 3, requires_grad=True)
    project(x.to_sparse_csr(), torch.ones(3, 2)).sum().backward()
    assert x.grad.tolist() == [[2] * 3] * 3


def test_an_unknown_aggregator_or_baseline_is_refused():
    with pytest.raises(StoneError, match="sum or mean, got 'max'"):
        TopicConv(4, 8, aggregator="max")
    with pytest.raises(StoneError, match="gcn, gat or sage, got 'gin'"):
        baseline_encoder("gin", 4, 4, 4, 2)


@pytest.mark.parametrize("aggregator", ["sum", "mean"])
def test_without_weights_neighbours_count_equally(graph, aggregator):
    conv, x = TopicConv(4, 3, aggregator), torch.randn(graph.num_src_nodes(), 4)
    equal = topic_weights(graph, torch.ones(len(x), 1))
    torch.testing.assert_close(conv(graph, x), conv(graph, x, equal))


@pytest.mark.parametrize(
    "build",
    [
        lambda: MultiViewGCN([7], 5, 4),
        lambda: MultiViewGCN([7], 5, 4, start_smoothed=True),
        *(partial(baseline_encoder, kind, 7, 4, 4, 2) for kind in ("gcn", "gat", "sage")),
    ],
)
def test_resetting_forgets_all_training(build):
    graph = dgl.add_self_loop(dgl.graph(([0, 1, 2], [1, 2, 0])))
    fresh, trained, x = build(), build(), torch.randn(3, 7)
    with torch.no_grad():
        for parameter in trained.parameters():
            parameter += 100
    for network in (fresh, trained):
        torch.default_generator.manual_seed(1)
        network.reset_parameters()
    torch.testing.assert_close(trained(graph, [x]), fresh(graph, [x]))


@pytest.mark.parametrize("aggregator", ["sum", "mean"])
@pytest.mark.parametrize("sampled", [False, True])
def test_a_linear_view_equals_its_layers_run_in_turn(aggregator, sampled):
    graph = dgl.graph(tuple((torch.rand(NODES, NODES) < 0.3).nonzero().T), num_nodes=NODES)
    last = dgl.to_block(dgl.in_subgraph(graph, torch.arange(NODES - 1)), torch.arange(NODES))
    graphs, weights = [graph] * 2, [torch.rand(graph.num_edges())] * 2
    if sampled:
        graphs[1], weights[1] = last, torch.rand(last.num_edges())
    view = LinearView([TopicConv(5, 2, aggregator), TopicConv(2, 2, aggregator)])
    for parameter in view.parameters():
        torch.nn.init.normal_(parameter)
    x, rows = torch.randn(NODES, 5), torch.tensor([7, 0, 3])
    expected = view.layers[1](graphs[1], view.layers[0](graph, x, weights[0]), weights[1])[rows]
    actual = view(graphs, x, weights, rows)
    assert_same_values_and_gradients(actual, expected, list(view.parameters()))


def test_a_wide_network_that_adopts_a_narrow_one_agrees_with_it_on_its_columns():
    graph = dgl.graph(tuple((torch.rand(NODES, NODES) < 0.4).nonzero().T), num_nodes=NODES)
    narrow, wide = (MultiViewGCN([n + 1, 3], 2, n, start_smoothed=True) for n in (4, 7))
    for parameter in narrow.parameters():
        torch.nn.init.normal_(parameter)
    wide.adopt(narrow)
    x, structure = torch.randn(NODES, 4), torch.randn(NODES, 3)
    expected = functional.pad(narrow(graph, [functional.pad(x, (0, 1)), structure]), (0, 3))
    torch.testing.assert_close(wide(graph, [functional.pad(x, (0, 4)), structure]), expected)
