from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from stone import Graph
from stone.report.drawing import Dots, Labels, Lines
from stone.report.embedding_map import MOST_POINTS, draw_class_maps, draw_map, lay_out
from stone.report.neighbourhoods import draw_neighbourhoods
from stone.report.palette import COLOURS, colour_of
from stone.report.patterns import draw_pattern


def of_kind(drawing, kind):
    return [shape for shape in drawing.shapes if isinstance(shape, kind)]


def texts(drawing):
    return [text for labels in of_kind(drawing, Labels) for text in labels.texts]


def dots_of(drawing, group):
    dots = [shape.points for shape in of_kind(drawing, Dots) if shape.colour == colour_of(group)]
    return np.vstack(dots)


def paths(drawing, length):
    found = [lines.paths for lines in of_kind(drawing, Lines) if lines.paths.shape[1] == length]
    return np.vstack([np.empty((0, length, 2)), *found])


def inside(points, drawing):
    corner, size = np.reshape(drawing.box, (2, 2))
    return bool(((points > corner) & (points < corner + size)).all())


@pytest.mark.parametrize(
    "walk",
    [(0, 1), (0, 1, 0, 1, 0), (0, 1, 2, 0, 3), (0, 1, 0, 2, 0, 3, 0, 4), tuple(range(20))],
)
def test_following_the_numbered_arrows_retraces_the_walk(walk):
    drawing = draw_pattern("-".join(map(str, walk)), role=1)
    steps, others, start = of_kind(drawing, Labels)
    nodes = np.vstack([start.points, others.points])
    retraced = {
        int(number): tuple(cdist(arrow, nodes).argmin(axis=1))
        for arrow, numbers in zip(paths(drawing, 2), steps.texts, strict=True)
        for number in numbers.split(",")
    }
    assert retraced == dict(enumerate(pairwise(walk), start=1))
    assert np.array_equal(dots_of(drawing, 1), nodes[:1])
    assert pdist(nodes).min() > 25
    assert inside(nodes, drawing)


def test_a_walk_that_cannot_move_is_one_node():
    drawing = draw_pattern("0", role=0)
    assert texts(drawing) == ["a"]
    assert not of_kind(drawing, Lines)


def test_a_small_neighbourhood_has_every_link_within_two_steps():
    # A triangle 0 1 2, a square 0 2 4 3, and node 5 three steps away.
    graph = Graph.from_edges([0, 0, 1, 0, 2, 3, 4], [1, 2, 2, 3, 4, 4, 5])
    drawing = draw_neighbourhoods(graph, np.arange(6), [0])[0]
    nodes = np.vstack([dots_of(drawing, role) for role in range(5)])
    links = {tuple(sorted(cdist(line, nodes).argmin(axis=1))) for line in paths(drawing, 2)}
    assert links == {(0, 1), (0, 2), (1, 2), (0, 3), (2, 4), (3, 4)}
    assert texts(drawing) == ["0", "1", "2", "3"]
    assert drawing.caption == "3 links"
    assert inside(nodes, drawing)


def test_arrowheads_point_along_directed_edges():
    graph = Graph.from_edges([0, 2, 3], [1, 0, 2], directed=True)
    drawing = draw_neighbourhoods(graph, np.arange(4), [0])[0]
    nodes = np.vstack([dots_of(drawing, role) for role in range(4)])
    assert sorted(cdist(paths(drawing, 3)[:, 1], nodes).argmin(axis=1)) == [0, 1, 2]


@pytest.mark.parametrize("directed", [False, True])
def test_a_hub_is_cut_short_with_a_count(directed):
    graph = Graph.from_edges(np.arange(1, 501), np.zeros(500, int), directed=directed)
    drawings = draw_neighbourhoods(graph, np.zeros(501, int), [0, 7])
    assert drawings[0].caption == f"500 links{' in' * directed} (12\xa0drawn)"
    assert len(paths(drawings[0], 2)) == 12
    assert f"+{500 - len(paths(drawings[7], 2))}" in texts(drawings[7])


def test_a_collectors_one_outgoing_link_is_drawn_thickest_and_to_the_right():
    senders = np.arange(2, 202)
    graph = Graph.from_edges([0, *senders], [1, *senders * 0], [9e4, *senders], directed=True)
    role = np.array([0, 1, *np.where(senders > 190, 2, 3)])
    drawing = draw_neighbourhoods(graph, role, [0])[0]
    assert drawing.caption == "201 links: 200 in, 1 out (12\xa0drawn)"
    assert texts(drawing) == ["0", "1", *"2" * 11]  # the heaviest senders
    edges = [lines for lines in of_kind(drawing, Lines) if lines.paths.shape[1] == 2]
    ((start, end),) = max(edges, key=lambda lines: lines.width).paths
    assert np.allclose(end, dots_of(drawing, 1)[0])
    assert end[0] > start[0]


def test_no_badge_hides_a_small_role():
    random = np.random.default_rng(0)
    role = np.repeat(np.arange(6), [2000, 30, 9, 3, 2, 1])
    values = random.normal(size=(6, 2))[role] + random.normal(size=(len(role), 2)) * 0.002
    layout = lay_out(pd.DataFrame(values), role)
    drawing = draw_map(layout, role)
    badges = np.vstack([labels.points for labels in of_kind(drawing, Labels)])
    assert sorted(texts(drawing)) == list("012345")
    assert cdist(badges, layout.points).min() > 12
    assert pdist(badges).min() > 20
    assert inside(badges, drawing)


def test_each_class_has_a_named_map_in_no_roles_colour():
    graph = Graph.from_edges(range(5), range(1, 6))
    graph = replace(graph, labels=np.array([0, 0, 2, 2, 2, -1]), label_names=("a", "b", "c"))
    layout = lay_out(pd.DataFrame(np.eye(6)), classes=graph.labels)
    maps = draw_class_maps(layout, graph)
    assert [drawing.caption for drawing in maps] == ["label a: 2 nodes", "label c: 3 nodes"]
    assert [len(drawing.shapes[-1].points) for drawing in maps] == [2, 3]
    assert not {shape.colour for drawing in maps for shape in drawing.shapes} & set(COLOURS)


def test_wide_embeddings_get_their_principal_axes_without_a_wide_eigenproblem(monkeypatch):
    random = np.random.default_rng(0)
    values = (random.normal(size=(300, 700)) * [30, 20, *[1] * 698] + 5).astype(np.float32)
    axes, deviations, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    widths, eigh = [], np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda m: (widths.append(len(m)), eigh(m))[1])
    layout = lay_out(pd.DataFrame(values))
    assert max(widths) < 50
    for axis in 0, 1:
        assert abs(np.corrcoef(layout.points[:, axis], axes[:, axis])[0, 1]) > 0.999
    assert f"{(deviations[:2] ** 2).sum() / (deviations**2).sum():.0%}" in layout.caption


def test_a_large_map_is_a_sample_that_keeps_rare_groups():
    values = np.random.default_rng(0).normal(size=(200_000, 3)).astype(np.float32)
    groups = np.zeros(len(values), int)
    groups[-3:], values[-3:, 0] = 1, 400
    drawing = draw_map(lay_out(pd.DataFrame(values), groups), groups)
    common, rare = of_kind(drawing, Dots)[:2]
    assert len(common.points) <= MOST_POINTS
    assert len(rare.points) == 3
    assert rare.points[:, 0].min() > common.points[:, 0].max()
    assert "of the 200,000 nodes" in drawing.caption


@pytest.mark.parametrize("values", [np.ones((50, 4)), np.arange(50.0)[:, None], np.eye(2)])
def test_flat_embeddings_still_show_each_node_inside_the_frame(values):
    drawing = draw_map(lay_out(pd.DataFrame(values)), None)
    points = dots_of(drawing, 0)
    assert len(points) == len(values)
    assert pdist(points).min() > 4
    assert inside(points, drawing)
