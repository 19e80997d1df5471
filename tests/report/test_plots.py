import io
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import stone
from stone import Graph, StoneError, report


def rendered_texts(figure):
    figure.savefig(io.BytesIO(), format="svg")
    return [text.get_text() for axes in figure.axes for text in axes.texts]


@pytest.mark.parametrize("by", ["role", "label"])
def test_the_map_has_a_point_for_each_node(ring, by):
    graph, analysis = ring
    figure = report.plot_map(graph, analysis, by)
    groups = analysis.roles.role if by == "role" else graph.labels
    clouds = [d for axes in figure.axes for d in axes.collections if (d.get_alpha() or 1) < 1]
    sizes = [list(groups).count(group) for group in set(groups) - {-1}]
    assert sorted(len(cloud.get_offsets()) for cloud in clouds) == sorted(sizes)
    assert figure.canvas.manager is None  # pyplot would have given it a window


def test_the_bar_charts_name_their_bars(ring):
    _, analysis = ring
    description = analysis.roles.table["description"][2]
    assert f"2: {description}" in rendered_texts(report.plot_sizes(analysis))
    assert {"walks", "1.50 s"} <= set(rendered_texts(report.plot_timings({"walks": 1.5})))


def test_each_pattern_of_a_role_is_captioned(ring, invent_analysis):
    analysis = invent_analysis(ring[0], 2, lambda role: ["0-1-0", "0-1-2-0"])
    assert {"0-1-0", "0-1-2-0"} <= set(rendered_texts(report.plot_patterns(analysis, 1)))


def test_a_role_without_patterns_still_has_a_figure(ring, invent_analysis):
    analysis = invent_analysis(ring[0], 2, lambda role: ["degree above 8"])
    assert "Its anchor: at least 9 links" in rendered_texts(report.plot_patterns(analysis, 0))


def test_rows_in_a_networkx_graphs_own_order_give_the_same_pictures():
    edges = list(nx.barbell_graph(6, 5).edges)
    graph = stone.as_graph(nx.Graph(edges[::-1][3:] + edges[::-1][:3]))
    own = stone.StructuralTopics(K=3).fit_analyse(graph)
    assert not own.embeddings.index.equals(graph.ids)
    by_id = own.take(np.argsort(graph.order))
    assert report.render_report(graph, own, {}) == report.render_report(graph, by_id, {})
    for plot in report.plot_map, lambda *both: report.plot_neighbourhood(*both, 8):
        pictures = [io.BytesIO(), io.BytesIO()]
        for analysis, picture in zip((own, by_id), pictures, strict=True):
            plot(graph, analysis).savefig(picture, format="raw")
        assert pictures[0].getvalue() == pictures[1].getvalue()


def test_an_id_is_not_read_as_mathematics(invent_analysis):
    graph = Graph.from_edges(["$\\oops{$"], ["b"])
    figure = report.plot_neighbourhood(graph, invent_analysis(graph, 1), "$\\oops{$")
    assert "$\\oops{$: 1 link" in rendered_texts(figure)


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda g, a: report.plot_neighbourhood(g, a, "7"), "no node '7'"),
        (lambda g, a: report.plot_map(g.subgraph(np.arange(9)), a), "of other nodes"),
        (lambda g, a: report.plot_patterns(a, 9), "roles are 0 to 3"),
        (lambda g, a: report.plot_sizes(replace(a, roles=None)), "no roles"),
        (lambda g, a: report.plot_map(g, a, "size"), "'role' or 'label'"),
        (lambda g, a: report.plot_map(replace(g, labels=None), a, "label"), "one label a node"),
    ],
)
def test_a_plot_of_something_absent_is_refused(ring, plot, message):
    with pytest.raises(StoneError, match=message):
        plot(*ring)
