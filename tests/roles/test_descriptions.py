import io
import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stone
from stone import Graph
from stone.roles.describe import Descriptions
from stone.roles.glossary import GLOSSARY, round_to, say
from stone.roles.measure import measure
from stone.roles.rules import Condition, find_rules, meets


def stars(count, rays, directed=False, weights=None):
    leaves = np.arange(count * rays)
    return Graph.from_edges(leaves // rays, count + leaves, weights, directed=directed)


def random_graph(seed, nodes=300, edges=900, directed=False, weighted=False):
    rng = np.random.default_rng(seed)
    ends = (nodes * rng.random((2, edges)) ** 2).astype(int)
    weights = rng.lognormal(0, 3, edges) if weighted else None
    return Graph.from_edges(*ends, weights, directed=directed, ids=np.arange(nodes))


def is_hub(table):
    return table["degree"] > 1


def titles(analysis):
    return analysis.roles.table["description"].str.split(":").str[0].tolist()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_glossary_knows_every_measurement(directed, weighted):
    graph = random_graph(0, directed=directed, weighted=weighted)
    assert set(measure(graph, threads=1)) <= set(GLOSSARY)


@given(st.integers(0, 999), st.integers(1, 9), st.booleans(), st.booleans())
def test_claims_hold_on_the_written_files_even_for_senseless_roles(
    with_roles, seed, count, directed, weighted
):
    graph = random_graph(seed, 60, 150, directed, weighted)
    dealt = np.random.default_rng(seed).integers(count, size=graph.num_nodes)
    analysis, _ = with_roles(graph, lambda table: dealt)
    roles = analysis.roles
    from_csv = pd.read_csv(io.StringIO(roles.measurements.to_csv()))
    for number, row in roles.table[roles.table["size"] > 0].iterrows():
        members = roles.role.to_numpy() == number
        for table in (roles.measurements, from_csv):
            met = table.eval(row["rule"]).to_numpy()
            assert met[members].mean() == pytest.approx(row["coverage"])
            assert members[met].mean() == pytest.approx(row["precision"])
        assert row["coverage"] >= 0.8 and row["holds"] and row["rule"].count(" and ") <= 2
        assert not set(row["examples"]) & set(roles.unusual.index)
        for name, (low, high) in row["usual"].items():
            assert roles.measurements[name][members].between(low, high).mean() >= 0.8
    words = {re.sub(r"\d", "", title) for title in titles(analysis)}
    assert len(words) >= np.sum(roles.table["size"] > 0) and roles.warning == ""


def test_a_rule_of_three_conditions_is_found_among_many_nodes():
    rng = np.random.default_rng(0)
    columns = {
        "degree": rng.integers(1, 100, 50_000),
        "clustering": rng.random(50_000, np.float32),
        "neighbour_degree": 50 * rng.random(50_000, np.float32),
        "cycles_4": rng.random(50_000, np.float32),
    }
    role = pd.DataFrame(columns).eval("degree >= 35 and clustering <= 0.4 and cycles_4 >= 0.7")
    rule = find_rules(columns, role.to_numpy(np.int64), 2)[1]
    assert set(rule) == {("degree", ">=", 35), ("clustering", "<=", 0.4), ("cycles_4", ">=", 0.7)}


def test_the_plainer_of_two_nearly_equal_measurements_is_used():
    degree = np.arange(1, 1001)
    role = (degree > 500).astype(np.int64)
    role[[3, 990]] = 1, 0
    columns = {"neighbour_cycles_6": role.astype(np.float32), "degree": degree}
    rule = find_rules(columns, role, 2)[1]
    assert [condition.column for condition in rule] == ["degree"]
    assert np.mean(meets(rule, columns) == role) > 0.99


def test_a_threshold_in_a_gap_leaves_room_for_the_next_graph(with_roles):
    _, fitted = with_roles(stars(5, 200), is_hub)
    table = with_roles(stars(5, 180), is_hub, fitted)[0].roles.table
    assert table["coverage"].tolist() == [1, 1] and table["holds"].all()


def test_names_follow_the_way_that_links_and_weight_go(with_roles):
    # Each of 20 relays gets an amount from a source, and hands it to a sink.
    first = np.arange(20)
    edges = np.r_[first, first + 20], np.r_[first + 20, first + 40]
    graph = Graph.from_edges(*edges, np.tile(first + 10, 2), directed=True)
    senders, relays, receivers = titles(with_roles(graph, lambda table: table.index // 20)[0])
    assert "only send" in senders and "only receive" in receivers
    assert "pass on what they receive" in relays


def test_a_role_is_not_named_for_what_only_its_median_member_does(with_roles):
    graph = stone.as_graph(nx.disjoint_union(nx.complete_graph(11), nx.cycle_graph(9)))
    assert "cli" not in titles(with_roles(graph)[0])[0]


def test_an_exact_word_is_softened_where_it_has_exceptions(with_roles):
    graph = nx.star_graph(30)
    graph.add_edges_from([(1, 2), (3, 4)])
    analysis, _ = with_roles(stone.as_graph(graph), lambda table: table["degree"] > 2)
    assert titles(analysis)[0].startswith("mostly leaves")


def test_one_member_that_receives_is_enough_to_lose_the_word_only(with_roles):
    graph = Graph.from_edges([*range(1, 301), 0], [0] * 300 + [1], directed=True)
    assert titles(with_roles(graph, is_hub)[0])[0] == "leaves that mostly send"


def test_roles_in_a_row_are_graded_and_a_trait_of_all_is_left_out(with_roles):
    first = np.arange(15)
    graph = Graph.from_edges(first, first // 3 * 3 + (first + 1) % 3, 10.0 ** (first // 3))
    grades = ["even less", "less", "middling", "more", "even more"]
    assert titles(with_roles(graph, lambda table: table.index // 3)[0]) == [
        f"corners of triangles with {grade} weight" for grade in grades
    ]
    grid = stone.as_graph(nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12)))
    analysis, _ = with_roles(grid, lambda table: table["neighbour_degree"] > 3.9)
    assert titles(analysis) == ["nodes with smaller neighbours", "nodes with larger neighbours"]


def test_two_roles_of_leaves_are_told_apart_by_what_they_hang_from(with_roles):
    graph = nx.disjoint_union_all([nx.star_graph(100), *[nx.star_graph(3)] * 20])

    def kind(table):
        return np.where(table["degree"] > 1, 2, table["neighbour_degree"] > 10)

    found = titles(with_roles(stone.as_graph(graph), kind)[0])
    assert found[:2] == ["other leaves", "leaves attached to hubs"]


def test_the_rule_of_a_rare_role_leaves_room_for_next_month(with_roles):
    def month(rays):
        return stone.as_graph(nx.disjoint_union(nx.cycle_graph(500), nx.star_graph(rays)))

    def centre(table):
        return table["degree"] > 2

    _, fitted = with_roles(month(8), centre)
    assert with_roles(month(6), centre, fitted)[0].roles.table["coverage"][1] == 1


def test_a_name_that_is_still_true_outlives_its_rule(with_roles):
    _, fitted = with_roles(stars(5, 900), is_hub)
    fitted.rules[1] = (Condition("degree", ">=", 800),)
    role = with_roles(stars(5, 100), is_hub, fitted)[0].roles.table.loc[1]
    assert role["holds"]
    assert role["description"] == "major hubs (the fitted rule holds for 0% here)"


def test_on_an_unlike_graph_a_false_name_is_not_shown(with_roles):
    fitted, descriptions = with_roles(stars(5, 40), is_hub)
    restored = Descriptions.restore(json.loads(json.dumps(descriptions.state())))
    assert restored == descriptions and titles(fitted) == ["leaves", "major hubs"]
    other = with_roles(stone.as_graph(nx.cycle_graph(50)), is_hub, restored)[0].roles
    assert other.table["rule"].equals(fitted.roles.table["rule"])
    assert other.table.loc[1, ["coverage", "holds"]].tolist() == [0, False]
    assert other.table.loc[1, "description"].startswith("links in chains (the fitted name does not")
    assert "unlike" in other.warning and "2 links, not 1" in other.warning


def test_a_renamed_role_does_not_take_the_name_of_another(with_roles):
    graph = stars(5, 40)
    _, fitted = with_roles(graph, is_hub)
    fitted.names[0] = fitted.names[0]._replace(title="major hubs")  # its traits still hold
    fitted.names[1] = fitted.names[1]._replace(title="leaves", traits=("leaves",))
    first, second = titles(with_roles(graph, is_hub, fitted)[0])
    assert first == "major hubs" and second.startswith("further major hubs (")


def test_a_like_graph_gets_no_warning(with_roles):
    def busy(table):
        return table["degree"] > 8

    _, fitted = with_roles(random_graph(0), busy)
    assert with_roles(random_graph(1), busy, fitted)[0].roles.warning == ""


def test_rules_on_weights_do_not_hold_where_there_are_none(with_roles):
    def second_half(table):
        return np.arange(len(table)) >= 10

    pairs = np.arange(20).reshape(10, 2).T
    _, fitted = with_roles(Graph.from_edges(*pairs, np.repeat([1, 100], 5)), second_half)
    roles = with_roles(Graph.from_edges(*pairs), second_half, fitted)[0].roles
    assert not roles.table["holds"].any() and "it has no weights" in roles.warning
    _, fitted = with_roles(Graph.from_edges(*pairs))
    weighted = Graph.from_edges(*pairs, np.arange(1, 11))
    assert "it has weights" in with_roles(weighted, descriptions=fitted)[0].roles.warning


def test_a_format_1_model_claims_only_what_was_measured(ring):
    model = stone.StructuralTopics.load(Path(__file__).parents[1] / "saved/format1/roles")
    saved = model.describe()
    assert saved["description"][0].startswith("nodes whose medians are 5 links")
    assert saved["coverage"].isna().all()
    assert model.describe(ring)["coverage"].min() >= 0.8


@given(st.floats(2**-30, 2**40, width=32))
def test_a_rounded_threshold_reads_back_as_itself(value):
    low, high = (float(round_to(value, 2, way)) for way in (np.floor, np.ceil))
    assert (float(f"{low:.10g}"), float(f"{high:.10g}")) == (low, high)
    assert low <= value * (1 + 1e-6) and value * (1 - 1e-6) <= high <= 1.1001 * low


def test_a_balance_is_said_as_a_share_of_the_weight():
    assert say("balance", 0.5) == "at least 75% of weight outgoing"
    assert say("balance", high=-1) == "no outgoing weight"
