import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stone
from stone import Graph
from stone.report import render_report
from stone.report.cards import word_in_words
from stone.report.cases import clauses
from stone.report.ties import Ties
from stone.report.wording import percent, sentence
from stone.roles.glossary import GLOSSARY, say, show_range


def test_a_card_leads_with_the_name_the_rule_and_the_usual_ranges(read, trade):
    graph, analysis = trade
    page = read(render_report(graph, analysis, {}))
    for role in analysis.roles.table.itertuples():
        card = page.within(f"role-{role.Index}")
        name = role.description.partition(":")[0]
        assert card.lower().startswith(f"{role.Index} {name} {role.size} node")
        assert f"Rule: {role.rule_text}. True of {percent(role.coverage)} of the members" in card
        assert f"incoming weight {show_range('in_weight', *role.usual['in_weight'])}" in card
        assert card.index("usual") < card.index("anchor")
        assert sum(name in card for name in ("loops of 6", "evenness", "two steps away")) < 3
    shops = page.within("role-1")
    assert "Incoming edges from 100% 0 " in shops
    assert "Outgoing edges" not in shops


def test_a_measurement_is_explained_once_where_it_first_appears(read, trade):
    page = read(render_report(*trade, {}))
    meaning = GLOSSARY["in_weight"].explanation
    assert meaning in page.within("role-0")
    assert page.within("roles").count(meaning) == 1


def test_every_measurement_is_recognised_in_a_reason():
    for name in GLOSSARY:
        reason = f"{say(name, 1, 1)}; this role usually has 0. Also, {say(name, 0.25, 0.25)}"
        assert [about for _, about in clauses(reason)] == [name, name]


@pytest.mark.parametrize(
    ("word", "words"),
    [
        ("cycles_4 below 0.1", "under 10% of walks closing a loop of 4"),
        ("degree below 1.41", "at most 1 link"),
        ("in_weight above 1e+04", "incoming weight of over 10,000"),
        ("0-1-2-1-3", "doubles back further out"),
        ("0-1-0-2-3-4-0", "goes round a square through the start"),
        ("0-1-2-3", "goes 3 steps away"),
        ("degree 4 (own)", "degree 4 (own)"),
    ],
)
def test_an_anchor_is_put_in_plain_words(word, words):
    assert words in word_in_words(word)


def test_the_heat_map_runs_from_each_row_to_each_column(read, trade):
    graph, analysis = trade
    ties = Ties.of(analysis.roles, directed=True)
    shares = ties.shares(ties.edges)
    assert shares[0, 1] > 0.9
    assert shares[2, 0] == 1
    assert not shares[1].any()
    largest = ties.notable()[0]
    assert (largest["source"], largest["target"], largest["edges"]) == (0, 1, 1200)
    section = read(render_report(graph, analysis, {})).within("ties")
    assert re.search(r"0 [^→]* → 1 [^→]* 1,200 edges", section)
    assert "Share of the weight" in section


def test_a_stray_edge_does_not_make_a_role_a_receiver(read, invent_analysis):
    graph = Graph.from_edges([*range(1, 21), 0], [*[0] * 20, 1], directed=True)
    analysis = invent_analysis(graph, 2, role=(graph.ids == 0).astype(int))
    senders = read(render_report(graph, analysis, {})).within("role-0")
    assert "Outgoing edges to 100% 1" in senders
    assert "Incoming edges" not in senders


def test_an_undirected_edge_within_a_role_counts_at_both_ends(invent_analysis):
    graph = Graph.from_edges([0, 0, 2], [2, 1, 3])  # the even nodes are role 0
    ties = Ties.of(invent_analysis(graph, 2).roles, directed=False)
    assert ties.shares(ties.edges).tolist() == [[0.5, 0.5], [1, 0]]
    assert [tie["edges"] for tie in ties.notable()] == [2, 1]


def test_unusual_nodes_come_in_groups_with_a_reason_and_are_never_examples(read, trade):
    graph, analysis = trade
    page, unusual = read(render_report(graph, analysis, {})), analysis.roles.unusual
    mule = unusual[unusual.index.str.startswith("mule")].iloc[0]
    assert f"{mule.name} and 2 like it {sentence(mule.reason.split('. ')[0])}." in page.text
    assert not set(unusual.index) & set(page.within("roles").replace(",", " ").split())


def test_a_role_of_unusual_nodes_says_so_in_place_of_examples(read, trade, invent_analysis):
    graph, _ = trade
    analysis = invent_analysis(graph, 2, role=graph.ids.str.startswith("mule").astype(int))
    card = read(render_report(graph, analysis, {})).within("role-1")
    assert "Unusual members 3 of 3" in card
    assert "mule" not in card


def test_a_node_that_was_asked_for_gets_one_card(read, trade):
    graph, analysis = trade
    asked = read(render_report(graph, analysis, {}, nodes=["mule0", "c7", "mule0"])).within("asked")
    assert asked.count("Most like it") == 2
    mule, customer = asked.split(" c7 role ")
    assert "Unusual: number" in mule
    assert "incoming links 30 1 " in mule
    assert "mule1" in mule
    assert "Not unusual" in customer
    with pytest.raises(stone.StoneError, match="no node 'nobody'"):
        render_report(graph, analysis, {}, nodes=["nobody"])


def test_changes_show_sizes_the_most_changed_and_who_came_and_went(read, invent_analysis):
    ring = np.arange(60), (np.arange(60) + 1) % 60
    before = Graph.from_edges([*map(str, ring[0]), "gone"], [*map(str, ring[1]), "0"])
    after = Graph.from_edges([*ring[0], *[7] * 21], [*ring[1], *range(20, 40), 99])
    earlier = invent_analysis(before, 2, role=np.zeros(61, int))
    later = invent_analysis(after, 2, role=(after.ids == 7).astype(int))
    html = render_report(after, later, {"since": "<may>"}, changes=later.changes(earlier))
    section = read(html).within("changes")
    assert "since <may> Of the 60 nodes in both graphs, 98% kept their role." in section
    assert re.search(r"61 60 −1 1 .* 0 1 \+1 New: 1 node. .* 99 ?. Gone: 1 node. .* gone", section)
    assert re.search(r" 7 Links from 2 to 23\..*? From 0 to 1 ", section)

    refitted = {"changes": {"same_model": False}}
    section = read(render_report(after, later, refitted, changes=later.changes(earlier))).text
    assert "Links from 2 to 23" in section
    assert not re.search("kept their role|before now|From 0 to", section)


@pytest.mark.parametrize(
    ("score", "verdict"),
    [
        (91.2, "right for 91% of the nodes. Always guessing the commonest label is right for 35%."),
        (30.0, "about as good as a guess"),
        (None, "not tested in this run"),
    ],
)
def test_predictions_stand_beside_how_far_to_trust_them(read, ring, score, verdict):
    predictions = pd.DataFrame({"label": ["<b>", "<b>", "T"], "probability": [0.95, 0.5, 0.99]})
    metrics = {"scores": {"classification_70": {"micro_f1": score, "auc": 77}}} if score else {}
    section = read(render_report(*ring, metrics, predictions=predictions)).within("labels")
    assert verdict in section
    assert ("good as a guess" in section) == (score == 30)
    assert ("right order 77% of the time" in section) == bool(score)
    assert "90% or more: 2. predicted label nodes <b> 2 T 1" in section


def test_a_graph_unlike_the_fitted_one_gets_one_warning_at_the_top(read, ring):
    model = stone.StructuralTopics(K=3).fit(ring[0])
    graph = Graph.from_edges(*np.triu_indices(40, 1))
    analysis = model.analyse(graph)
    text = read(render_report(graph, analysis, {"notes": [analysis.roles.warning]})).text
    assert text.count("unlike the one that the model was fitted on") == 1
    assert text.index("Take care") < text.index("of node")
    assert "Take care" not in render_report(*ring, {})


@pytest.mark.parametrize("lacking", ["weights", "edges"])
def test_a_loaded_rule_may_name_what_the_graph_lacks(read, lacking):
    weights = np.repeat([1.0, 1000.0], 100)
    pairs = Graph.from_edges(np.arange(200), np.arange(200, 400), weights)
    model = stone.StructuralTopics(K=2).fit(pairs)
    assert model.describe()["rule"].str.contains("weight").all()
    graph = replace(pairs, weights=None)
    graph = graph.without_edges(np.full(200, lacking == "edges"))
    text = read(render_report(graph, model.analyse(graph), {}, nodes=[0])).text
    assert "Take care" in text
    assert ("It has no links" in text) == (lacking == "edges")


def test_only_the_files_that_were_written_are_named(read, ring):
    text = read(render_report(*ring, {"files": ["roles.csv", "report.html"]})).text
    assert "roles.csv has the role of every node." in text
    assert "role_links.csv" not in text
    assert ".csv" not in read(render_report(*ring, {})).text


def test_the_page_shows_scores_notes_and_timings(read, ring):
    graph, analysis = ring
    metrics = {
        "graph": graph.summary() | {"self_loops_dropped": 1200, "unused_columns": ["when", "why"]},
        "scores": {"classification_30": {"micro_f1": 87.14, "micro_f1_std": 0.4}},
        "notes": ["Links were not scored."],
        "seconds": {"walks": 0.25, "training": 1234.0},
    }
    text = read(render_report(graph, analysis, metrics)).text
    assert "30% of labels micro-F1 87.1 ± 0.4 Notes Links were not scored." in text
    assert "walks 0.25 s training 1,234 s" in text
    assert "Self loops dropped: 1,200 Unused columns: when, why" in text


@pytest.mark.parametrize("labelled", [True, False])
def test_a_model_without_roles_gets_one_map_and_no_role_sections(read, ring, labelled):
    graph, analysis = ring
    graph = graph if labelled else replace(graph, labels=None, label_names=None)
    page = read(render_report(graph, replace(analysis, roles=None, seconds={}), {}))
    assert page.tags.count("svg") == 1 + 3 * labelled
    assert "role" not in page.text


def test_the_page_refers_to_nothing_outside_itself(read, ring):
    html = render_report(*ring, {})
    attributes = read(html).attributes
    targets = {f"#{value}" for name, value in attributes if name == "id"}
    assert {value for name, value in attributes if name in ("href", "src")} == targets
    assert not re.search(r"url\(|@import|://", html)


def test_ids_and_names_stay_text(read, invent_analysis):
    ids = ["<script>x()</script>", '"><img src=x>', "{{ 7 * 7 }}", "a&amp;b", "007", "Zoë"]
    graph = Graph.from_edges(ids[:-1], ids[1:]).with_notes(unused_columns=["<u>"])
    graph = replace(graph, labels=np.zeros(6, int), label_names=("<s>",))
    metrics = {"dataset": "</title><kbd>\udce9.csv", "model": "<q>", "notes": ["<em>"]}
    analysis = invent_analysis(graph, 2)
    asked = {
        "nodes": ids,
        "changes": analysis.changes(invent_analysis(graph.subgraph([0, 1, 2]), 2)),
    }
    page = read(render_report(graph, analysis, metrics, **asked).encode().decode())
    assert not {"script", "img", "u", "s", "kbd", "q", "em"} & set(page.tags)
    assert {*ids, "label <s>: 6 nodes", "</title><kbd>\\udce9.csv"} <= set(page.pieces)


def test_the_most_demanding_page_stays_under_5_mb(invent_analysis):
    random = np.random.default_rng(0)
    n, K = 7000, 200
    ids = np.array([f"{node:04}" + "<\x01" * 500 for node in range(n)], object)
    ends = np.hstack([np.indices((K, K)).reshape(2, -1), random.integers(n, size=(2, 40_000))])
    graph = Graph.from_edges(*ids[ends], directed=True, ids=ids)
    graph = replace(graph, labels=np.arange(n)).with_notes(unused_columns=ids.tolist())
    longest = ["-".join(map(str, [*range(19), last])) for last in (19, 0, 1, 2)]
    html = render_report(graph, invent_analysis(graph, K, lambda role: longest), {})
    assert html.count("<article") == K
    assert len(html.encode()) < 5_000_000


DEGENERATE = {
    "one edge": Graph.from_edges([0], [1]),
    "one arc": Graph.from_edges([0], [1], directed=True),
    "star": Graph.from_edges([0] * 30, range(1, 31)),
    "clique": Graph.from_edges(*np.triu_indices(6, 1)),
    "cycle": Graph.from_edges(np.arange(30), (np.arange(30) + 1) % 30),
    "isolated nodes": Graph.from_edges([0, 1], [1, 2], ids=range(9)),
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_graphs_give_a_finite_page_that_names_the_empty_roles(name):
    graph = DEGENERATE[name]
    analysis = stone.StructuralTopics(K=5).fit_analyse(graph)
    html = render_report(graph, analysis, {}, nodes=graph.ids[-1:])
    assert not re.search(r"(?<![a-z])(nan|inf)(?![a-gi-z])", html)
    assert ("No node belongs mainly to" in html) == (analysis.roles.table["size"] == 0).any()
    assert ("isolated: 6 nodes" in html) == (name == "isolated nodes")


def test_words_that_are_not_walks_are_listed_and_not_drawn(read, invent_analysis):
    graph = DEGENERATE["one edge"]
    analysis = invent_analysis(graph, 1, lambda role: ["degree above 3", "node 00ab"])
    assert (
        "telling traits: at least 4 links, node 00ab"
        in read(render_report(graph, analysis, {})).text
    )


def test_rendering_loads_no_slow_library():
    script = """
import sys, stone
graph = stone.load_dataset("ring")
stone.report.render_report(graph, stone.StructuralTopics(K=3).fit_analyse(graph), {})
print(sorted({"matplotlib", "torch", "dgl"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
