import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

import stone
from stone import Graph
from stone.report import render_report


class Page(HTMLParser):
    """A page as a browser reads it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], [], []
        self.feed(re.sub(r"<style>.*</style>", "", html, flags=re.DOTALL))
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.pieces.append(data)


def test_the_page_shows_every_role_and_the_worst_misfit(ring):
    graph, analysis = ring
    page = Page(render_report(graph, analysis, {}))
    assert "nodes 460 edges 660" in page.text
    for role in analysis.roles.table.itertuples():
        assert f"{role.Index} {role.description} {role.size} nodes" in page.text
        assert f"anchor {role.anchor}" in page.text
        assert role.patterns[0] in page.pieces
        assert re.search(rf"\b{role.examples[0]} \d+ link", page.text)
    worst = analysis.roles.misfit.idxmax()
    row = f"{worst} {analysis.roles.role[worst]} {analysis.roles.misfit[worst]:.2f}"
    assert row in page.text


def test_the_page_shows_scores_notes_and_timings(ring):
    graph, analysis = ring
    metrics = {
        "graph": graph.summary() | {"self_loops_dropped": 1200, "unused_columns": ["when", "why"]},
        "scores": {"classification_30": {"micro_f1": 87.14, "micro_f1_std": 0.4}},
        "notes": ["Links were not scored."],
        "seconds": {"walks": 0.25, "training": 1234.0},
    }
    text = Page(render_report(graph, analysis, metrics)).text
    assert "30% of labels micro-F1 87.1 ± 0.4 Links were not scored." in text
    assert "walks 0.25 s training 1,234 s" in text
    assert "self loops dropped: 1,200 unused columns: when, why" in text


@pytest.mark.parametrize("labelled", [True, False])
def test_a_model_without_roles_gets_one_map_and_no_role_sections(ring, labelled):
    graph, analysis = ring
    graph = graph if labelled else replace(graph, labels=None, label_names=None)
    page = Page(render_report(graph, replace(analysis, roles=None, seconds={}), {}))
    assert page.tags.count("svg") == (len(set(graph.labels) - {-1}) if labelled else 1)
    assert "role" not in page.text


def test_the_page_refers_to_nothing_outside_itself(ring):
    html = render_report(*ring, {})
    attributes = Page(html).attributes
    targets = {f"#{value}" for name, value in attributes if name == "id"}
    assert {value for name, value in attributes if name in ("href", "src")} == targets
    assert not re.search(r"url\(|@import|://", html)


def test_ids_and_names_stay_text(invent_analysis):
    ids = ["<script>x()</script>", '"><img src=x>', "{{ 7 * 7 }}", "a&amp;b", "007", "Zoë"]
    graph = Graph.from_edges(ids[:-1], ids[1:]).with_notes(unused_columns=["<u>"])
    graph = replace(graph, labels=np.zeros(6, int), label_names=("<s>",))
    metrics = {"dataset": "</title><i>\udce9.csv", "model": "<q>", "notes": ["<em>"]}
    page = Page(render_report(graph, invent_analysis(graph, 2), metrics).encode().decode())
    assert not {"script", "img", "u", "s", "i", "q", "em"} & set(page.tags)
    assert {*ids, "<s>: 6 nodes", "</title><i>\\udce9.csv"} <= set(page.pieces)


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
    html = render_report(graph, stone.StructuralTopics(K=5).fit_analyse(graph), {})
    assert not re.search(r"(?<![a-z])(nan|inf)(?![a-gi-z])", html)
    assert re.search(r"no node mainly belongs to: .*4\.", html)
    assert ("isolated: 6 nodes" in html) == (name == "isolated nodes")


def test_words_that_are_not_walks_are_listed_and_not_drawn(invent_analysis):
    graph = DEGENERATE["one edge"]
    analysis = invent_analysis(graph, 1, lambda role: ["degree 3", "node 00ab"])
    assert "Telling words: degree 3, node 00ab" in Page(render_report(graph, analysis, {})).text


def test_rendering_loads_no_slow_library():
    script = """
import sys, stone
graph = stone.load_dataset("ring")
stone.report.render_report(graph, stone.StructuralTopics(K=3).fit_analyse(graph), {})
print(sorted({"matplotlib", "torch", "dgl"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
