import doctest
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import stone
from stone import Graph, StoneError
from stone.roles.analysis import Analysis


def letters(seed, relays=(), unit=1):
    """4,000 people write to offices of very different sizes. Each relay passes on a heavy load."""
    rng = np.random.default_rng(seed)
    popularity = 1 / np.arange(1, 301)
    source = np.repeat(np.arange(4000), 1 + rng.poisson(4, 4000))
    target = 4000 + rng.choice(300, len(source), p=popularity / popularity.sum())
    rows = [np.column_stack([source, target, rng.lognormal(0, 0.7, len(source))])]
    for relay in relays:
        rows += [[writer, relay, 8] for writer in rng.choice(4000, 20)] + [[relay, 4000, 160]]
    source, target, weights = np.vstack(rows).T
    return Graph.from_edges(source.astype(int), target.astype(int), weights * unit, directed=True)


def by_kind(table):
    return (table["out_degree"] == 0) + 2 * (table.index >= 5000)


RELAYS = range(5000, 5015)


@pytest.fixture(scope="module")
def mail(with_roles):
    return with_roles(letters(0, RELAYS), by_kind)[0]


def test_take_reorders_every_frame_of_nodes(ring):
    analysis = stone.StructuralTopics(K=3).fit_analyse(ring)
    order = np.random.default_rng(0).permutation(ring.num_nodes)
    taken = analysis.take(order)
    assert taken.embeddings.equals(analysis.embeddings.iloc[order])
    for name in ("memberships", "role", "misfit", "measurements"):
        assert getattr(taken.roles, name).equals(getattr(analysis.roles, name).iloc[order])
    np.testing.assert_array_equal(taken.roles.anchor_shares, analysis.roles.anchor_shares[order])
    assert taken.roles.links.equals(analysis.roles.links)
    assert repr(taken.explain(7)) == repr(analysis.explain(7))
    assert taken.changes(analysis)["surprise"].max() == 0


def test_look_alikes_with_a_role_of_their_own_rank_above_the_ends_of_a_heavy_tail(mail):
    roles = mail.roles
    assert set(roles.misfit.nlargest(15).index) == set(RELAYS)
    assert roles.misfit.between(0, 1).all() and roles.measurements["degree"].max() > 2000
    first = roles.unusual.iloc[:15]
    assert (first["group"] == 0).all() and (first["group_size"] == 15).all()
    assert not first["reason"].str.contains("this role").any()
    assert roles.table["examples"][2] == []


def test_the_unit_of_weight_changes_no_misfit(mail, with_roles):
    other = with_roles(letters(0, RELAYS, unit=1e-6), by_kind)[0]
    np.testing.assert_allclose(other.roles.misfit, mail.roles.misfit, atol=1e-3)


def test_a_reason_sets_the_node_beside_its_role(with_roles):
    graph = nx.cycle_graph(2000)
    graph.add_edges_from((2000, node) for node in range(0, 2000, 20))
    graph.add_node(2001)
    analysis, _ = with_roles(stone.as_graph(graph))
    assert analysis.roles.unusual["reason"].to_dict() == {
        2000: "100 links; this role usually has 2"
    }
    hub = analysis.explain("2000")
    assert (hub.node, hub.rank, hub.role) == (2000, 1, 0)
    assert hub.measurements.loc["degree"].tolist() == [100, 2, 2, True]
    assert "it is unusual: 100 links" in str(hub) and "not unusual" in str(analysis.explain(5))
    assert analysis.roles.misfit[2001] == 0 and "no links" in str(analysis.explain(2001))


def test_the_two_ends_of_isolated_pairs_are_one_case(with_roles):
    graph = nx.barabasi_albert_graph(2000, 4, seed=0).to_directed()
    graph.add_edges_from([(2000, 2001), (2002, 2003)])
    unusual = with_roles(stone.as_graph(graph, directed=True))[0].roles.unusual
    pairs = unusual.loc[range(2000, 2004)]
    assert pairs["group"].nunique() == 1 and pairs["reason"].str.contains("isolated pair").all()


def test_a_reason_does_not_count_the_same_links_twice(with_roles):
    ring = np.arange(2000)
    edges = np.r_[ring, [2000] * 200], np.r_[(ring + 1) % 2000, ring[::10]]
    reason = with_roles(Graph.from_edges(*edges, directed=True))[0].explain(2000).reason
    assert reason.count("200 ") == 1


def test_a_change_is_not_told_by_a_mean_over_no_links(with_roles):
    before = nx.star_graph(40)
    after = nx.restricted_view(before, [], [(0, 1)]).copy()
    earlier, later = (with_roles(stone.as_graph(graph))[0] for graph in (before, after))
    assert later.changes(earlier)["reason"][1] == "links from 1 to 0"


@pytest.mark.parametrize("shape", [nx.complete_graph(8), nx.complete_bipartite_graph(5, 5)])
def test_a_rare_shape_of_ordinary_degree_comes_first_in_a_scale_free_graph(with_roles, shape):
    graph = nx.disjoint_union(nx.barabasi_albert_graph(5000, 4, seed=0), shape)
    graph.add_edge(100, 5000)
    misfit = with_roles(stone.as_graph(graph))[0].roles.misfit
    assert np.sum(misfit.nlargest(len(shape)).index >= 5000) >= len(shape) - 1


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.cycle_graph(50), nx.complete_graph(30)])
def test_where_all_nodes_are_alike_none_is_unusual(with_roles, graph):
    analysis, _ = with_roles(stone.as_graph(graph))
    assert analysis.roles.unusual.empty
    assert len(analysis.similar(0, k=100)) == len(graph) - 1


def test_similar_nodes_are_of_the_same_kind_and_nearest_first(mail):
    found = mail.similar(5003, k=15)
    assert set(found.index[:14]) == set(RELAYS) - {5003}
    assert found["distance"].is_monotonic_increasing and (found["role"][:14] == 2).all()


def test_an_analysis_can_be_sent_to_another_process_after_answering(mail):
    answer = str(mail.explain(5003))
    assert str(pickle.loads(pickle.dumps(mail)).explain(5003)) == answer


def test_a_model_without_roles_compares_embeddings():
    analysis = Analysis(pd.DataFrame([[0.0, 0], [3, 4], [1, 0]], ["a", "b", "c"]), None)
    assert analysis.similar("a")["distance"].to_dict() == {"c": 1, "b": 5}
    with pytest.raises(StoneError, match="no roles"):
        analysis.explain("a")


@pytest.mark.parametrize("node", [9999, "seven", 7.5, "-", 10**30, None])
def test_an_unknown_node_is_named(mail, node):
    with pytest.raises(StoneError, match=f"has no node {node!r}"):
        mail.explain(node)


def test_an_id_that_is_text_stays_text(with_roles):
    analysis, _ = with_roles(Graph.from_edges(["007", "7"], ["7", "x"]))
    assert analysis.explain(7).node == "7" and analysis.explain("007").node == "007"
    with pytest.raises(StoneError, match="1 or more"):
        analysis.similar("x", k=0)


@pytest.mark.parametrize("directed", [False, True])
def test_links_count_each_edge_once_and_compare_it_with_chance(with_roles, directed):
    graph = Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3], [1, 2, 4, 8], directed=directed)
    links = with_roles(graph, lambda table: table.index >= 2)[0].roles.links
    back = 0 if directed else 1
    assert links["edges"].unstack().to_numpy().tolist() == [[1, 2], [2 * back, 1]]
    assert links["weight"].tolist() == [1, 6, 6 * back, 8]
    assert links["ratio"].tolist() == pytest.approx(
        [4 / 3, 8 / 9, 0, 4 / 3] if directed else [1] * 4
    )


def test_the_most_changed_are_those_that_took_up_something_new(with_roles, tmp_path):
    turned = [3, 30, 300, 3000]
    earlier, fitted = with_roles(letters(1, [5000]), by_kind)
    later, _ = with_roles(letters(2, [*turned, 5001]), by_kind, fitted)
    changes = later.changes(earlier)
    assert set(changes.index[:4]) == set(turned)
    assert changes["reason"][:4].str.contains("incoming links from 0 to (?:19|20)").all()
    assert changes["surprise"].dropna().is_monotonic_decreasing
    moved = changes.loc[[5001, 5000], ["status", "role_before", "role_after"]]
    assert moved.fillna(-9).to_numpy().tolist() == [["came", -9, 2], ["went", 2, -9]]
    assert later.role_sizes(earlier).iloc[2, 1:].tolist() == [1, 1, 0, 1, 1]

    rows = earlier.roles.measurements.assign(role=earlier.roles.role).reset_index()
    rows.to_parquet(tmp_path / "roles.parquet")
    assert later.changes(pd.read_parquet(tmp_path / "roles.parquet")).equals(changes)


def test_one_id_that_is_no_number_does_not_make_every_node_new(with_roles):
    earlier, _ = with_roles(Graph.from_edges([1, 2], [2, 3]))
    later, _ = with_roles(Graph.from_edges(["1", "2"], ["2", "x"]))
    status = later.changes(earlier)["status"].to_dict()
    assert status == {"1": "stayed", "2": "stayed", "x": "came", "3": "went"}


def test_graphs_with_no_node_in_common_only_come_and_go(with_roles):
    earlier, later = (with_roles(Graph.from_edges([n], [n + 1], [2.0]))[0] for n in (0, 5))
    assert later.changes(earlier)["status"].tolist() == ["came", "came", "went", "went"]


def test_what_cannot_be_compared_is_refused(mail, with_roles):
    undirected, _ = with_roles(Graph.from_edges([1], [2]))
    for earlier, cause in [
        (undirected, "directed"),
        (mail.roles.role.to_frame(), "no measurements"),
        ("runs/may", "roles.parquet"),
    ]:
        with pytest.raises(StoneError, match=cause):
            mail.changes(earlier)


def test_the_page_of_questions_shows_real_output():
    page = (Path(__file__).parents[2] / "docs" / "questions.md").read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(page.replace("```", ""), {}, "page", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert failed == 0 and tried > 10
