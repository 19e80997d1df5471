"""Draw a node with its neighbours in a ring, and their other neighbours in fans beyond."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from stone.graph import Graph
from stone.report.drawing import (
    SMALLEST_TEXT,
    Dots,
    Drawing,
    Labels,
    Lines,
    Shape,
    arrowheads,
    badge,
    box_around,
    directions,
    unit,
)
from stone.report.palette import INK, LINE, MUTED, WHITE, colour_of
from stone.report.wording import counted
from stone.runtime.parallel import spans

MOST_NEIGHBOURS = 12
_MOST_IN_FAN = 8
_MOST_IN_FANS = 30
_RING, _FAN, _FRAME = 51, 26, 220  # the two steps' lengths, and the width of the picture
_RADII = (9.5, 8.2, 3.2)  # of a node 0, 1 and 2 steps away
_THINNEST, _THICKEST = 1.0, 3.4  # of the centre's own links
_OUT, _IN, _BOTH = 1, 2, 3
_WAYS = {_IN: "in", _OUT: "out", _BOTH: "both ways"}


class _Links(NamedTuple):
    """One node's links."""

    neighbours: np.ndarray  # sorted
    ways: np.ndarray | None  # when directed
    weights: np.ndarray | None  # when weighted; both ways are added up


def draw_neighbourhoods(
    graph: Graph, role: np.ndarray, centres: Sequence[int], most: int = MOST_NEIGHBOURS
) -> dict[int, Drawing]:
    """A drawing for each of the positions ``centres``, with up to ``most`` neighbours."""
    links = _links_of(graph, centres)
    rings = {centre: _ring(links[centre], most) for centre in centres}
    links |= _links_of(graph, [n for c in centres for n in links[c].neighbours[rings[c]].tolist()])
    return {centre: _draw(graph, role, links, centre, ring) for centre, ring in rings.items()}


def _links_of(graph: Graph, nodes: Sequence[int]) -> dict[int, _Links]:
    """Links in either direction. Finding the incoming ones scans every edge once."""
    weights = graph.weights
    if not graph.directed or not nodes:
        rows = {node: slice(*graph.indptr[node : node + 2]) for node in nodes}
        return {
            node: _Links(graph.indices[span], None, None if weights is None else weights[span])
            for node, span in rows.items()
        }
    # Several times faster than slicing columns out of the adjacency matrix.
    distinct, wanted = np.unique(nodes), np.zeros(graph.num_nodes, bool)
    wanted[distinct] = True
    parts = spans(len(graph.indices))
    found_in = [part.start + np.flatnonzero(wanted.take(graph.indices[part])) for part in parts]
    arriving = np.concatenate([np.arange(0), *found_in])
    leaving = np.concatenate([np.arange(*graph.indptr[node : node + 2]) for node in distinct])

    def matrix(entries: np.ndarray, incoming: bool) -> sp.csr_array:
        sources = graph.indptr[1:].searchsorted(entries.astype(graph.indptr.dtype), "right")
        own, other = (sources, graph.indices[entries])[:: -1 if incoming else 1]
        values = np.ones(len(entries), np.float32) if weights is None else weights[entries]
        shape = len(distinct), graph.num_nodes
        return sp.csr_array((values, (distinct.searchsorted(own), other)), shape=shape)

    both = matrix(leaving, False) + 1j * matrix(arriving, True)  # keeps the two directions apart
    found = {}
    for row, node in enumerate(distinct.tolist()):
        span = slice(*both.indptr[row : row + 2])
        sent, received = both.data[span].real, both.data[span].imag
        ways = np.int8(_OUT) * (sent > 0) + np.int8(_IN) * (received > 0)
        totals = None if weights is None else sent.astype(float) + received
        found[node] = _Links(both.indices[span], ways, totals)
    return found


def _ring(links: _Links, most: int) -> np.ndarray:
    """Which links to draw: some of each direction, however rare, and of those the heaviest."""
    ways = np.zeros(len(links.neighbours)) if links.ways is None else links.ways
    kinds = sorted((np.flatnonzero(ways == way) for way in np.unique(ways)), key=len)
    chosen, left = [np.zeros(0, int)], len(ways)
    for kind in kinds:
        count = min(len(kind), max(most * len(kind) // left, 2), most)
        if links.weights is None:
            chosen.append(np.array(_spread(kind, count), int))
        else:
            chosen.append(kind[np.argsort(-links.weights[kind], kind="stable")[:count]])
        most, left = most - count, left - len(kind)
    return np.concatenate(chosen)


def _targets(graph: Graph, node: int) -> np.ndarray:
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]]


def _spread(nodes: np.ndarray, most: int) -> list[int]:
    """All the nodes, or ``most`` of them at even intervals."""
    count = min(len(nodes), most)
    return nodes[np.arange(count) * len(nodes) // max(count, 1)].tolist()


def _among(nodes: Sequence[int], ordered: np.ndarray) -> np.ndarray:
    """Which of ``nodes`` a sorted list holds, without reading through a hub's."""
    keys = np.array(nodes, ordered.dtype)
    return ordered.searchsorted(keys, "right") > ordered.searchsorted(keys, "left")


def _draw(
    graph: Graph, role: np.ndarray, known: dict[int, _Links], centre: int, chosen: np.ndarray
) -> Drawing:
    own = known[centre]
    ways = np.zeros(len(chosen)) if own.ways is None else own.ways[chosen]
    ring = own.neighbours[chosen].tolist()
    neighbours = {node: known[node].neighbours for node in (centre, *ring)}
    order = np.lexsort(np.array([[-len(neighbours[n]) for n in ring], role[ring], ways]))
    nodes = [centre, *(ring[place] for place in order)]
    inner = len(nodes)
    linked = np.array([_among(nodes, neighbours[node]) for node in nodes])
    angles = _facing_right(_ring_angles(linked[1:, 1:]), ways[order])
    points = [np.zeros((1, 2)), _RING * directions(angles)]
    links = np.argwhere(np.triu(linked)).tolist()

    room = min(_MOST_IN_FAN, _MOST_IN_FANS // max(len(ring), 1))
    left_out, reach = [], []
    for place, angle in enumerate(angles, start=1):
        around = neighbours[nodes[place]]
        candidates = _spread(around, room + len(nodes))
        direct = _among(candidates, neighbours[centre])
        beyond = [n for n, near in zip(candidates, direct, strict=True) if not near and n != centre]
        fan = _spread(np.array([node for node in beyond if node not in nodes], int), room)
        drawn_already = [nodes.index(node) for node in beyond if node in nodes]
        # Neighbours that share a second neighbour close a square, unless that would crowd a hub.
        shared = drawn_already if len(around) <= room + inner else []
        turns = (np.arange(len(fan)) - (len(fan) - 1) / 2) * 0.3
        points.append(_RING * directions(angle) + _FAN * directions(angle + turns))
        links += [[place, other] for other in (*shared, *range(len(nodes), len(nodes) + len(fan)))]
        nodes += fan
        reach.append(_RING + (_FAN if fan else 5))
        left_out.append(len(around) - int(linked[place].sum()) - len(fan) - len(shared))

    placed = np.vstack(points)
    counts = np.flatnonzero(left_out)
    count_points = (np.array(reach)[counts, None] + [20, 13]) * directions(angles[counts])
    widths = _widths(own, chosen[order])
    shapes = [
        *_edges(graph, np.array(nodes), placed, np.array(links, int).reshape(-1, 2), widths),
        *_nodes(role[nodes], placed, inner),
        Labels(count_points, [_more(left_out[place]) for place in counts], SMALLEST_TEXT, MUTED),
    ]
    left, top, width, height = box_around(np.vstack([placed, count_points]), 14)
    box = (left + (width - _FRAME) / 2, top, _FRAME, height)  # one width, so that they line up
    return Drawing(shapes, box, _caption(own, len(ring)))


def _caption(links: _Links, drawn: int) -> str:
    caption = counted(len(links.neighbours), "link")
    if links.ways is not None and len(links.ways):
        counts = np.bincount(links.ways, minlength=_BOTH + 1)
        parts = [f"{counts[way]:,} {word}" for way, word in _WAYS.items() if counts[way]]
        caption += f": {', '.join(parts)}" if len(parts) > 1 else f" {_WAYS[links.ways[0]]}"
    return caption + (f" ({drawn}\N{NO-BREAK SPACE}drawn)" if drawn < len(links.neighbours) else "")


def _widths(links: _Links, chosen: np.ndarray) -> np.ndarray:
    if links.weights is None or not len(chosen):
        return np.full(len(chosen), 1.2)
    shares = links.weights[chosen] / links.weights[chosen].max()
    # Equal weights look like none at all.
    return (_THINNEST + (_THICKEST - _THINNEST) * np.sqrt(shares) * (shares.min() < 1)).round(1)


def _facing_right(angles: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Turn the ring so that links come in from the left and go out to the right."""
    if _OUT in ways:
        return angles - angles[ways == _OUT].mean()
    return angles + np.pi - angles[ways == _IN].mean() if _IN in ways else angles


def _ring_angles(linked: np.ndarray) -> np.ndarray:
    """Even spacing, with a gap where a link between opposite nodes would run under the centre."""
    count = len(linked)
    places = max(1, count + (count % 2 == 0 and linked.diagonal(count // 2).any()))
    return 2 * np.pi * (np.arange(count) - (count - 1) / 2) / places


def _more(count: int) -> str:
    return f"+{count}" if count < 1000 else f"+{count // 1000}k"


def _edges(
    graph: Graph, nodes: np.ndarray, points: np.ndarray, links: np.ndarray, widths: np.ndarray
) -> list[Shape]:
    """``widths`` are those of the centre's links, which come first."""
    own, inner = links[: len(widths)], len(widths) + 1
    styles = [(links[len(widths) :], LINE, 0.7)]
    styles += [(own[widths == width], MUTED, width) for width in np.unique(widths).tolist()]
    shapes: list[Shape] = []
    for chosen, colour, width in styles:
        shapes.append(Lines(points[chosen], colour, width))
        if graph.directed and len(chosen):
            arcs = np.vstack([chosen, chosen[:, ::-1]])
            arcs = arcs[[_among([end], _targets(graph, start))[0] for start, end in nodes[arcs]]]
            paths = points[arcs]
            radii = np.select([arcs[:, 1] == 0, arcs[:, 1] < inner], _RADII[:2], _RADII[2])
            gaps = radii + np.where(arcs[:, 1] == 0, 9, 1.5)
            paths[:, 1] -= gaps[:, None] * unit(paths[:, 1] - paths[:, 0])
            shapes.append(arrowheads(paths, colour, min(width, 1.6), 3 + 1.2 * width))
    return shapes


def _nodes(roles: np.ndarray, points: np.ndarray, inner: int) -> list[Shape]:
    outer_colours = np.array([colour_of(role) for role in roles[inner:]])
    shapes: list[Shape] = [
        Dots(points[inner:][outer_colours == colour], _RADII[2], colour)
        for colour in sorted(set(outer_colours.tolist()))
    ]
    shapes += [Dots(points[:1], _RADII[0] + 3.2, INK), Dots(points[:1], _RADII[0] + 1.6, WHITE)]
    for place in range(inner):
        shapes += badge(points[place], _RADII[min(place, 1)], roles[place])
    return shapes
