"""The short anonymous walks that set each role apart."""

import numpy as np

from stone import walk
from stone.graph import Graph
from stone.linalg.rows import dense
from stone.roles.words import word_name
from stone.settings import TopicSettings

_STEPS, _WALKS, _MEMBERS = 4, 200, 200
_SHOWN = 3
_STARTS_AT = 0.8  # of the members, at least
_TIMES_AS_OFTEN = 1.5  # as among the other nodes, at least


def telling_patterns(
    graph: Graph, members: list[np.ndarray], settings: TopicSettings
) -> list[list[str]]:
    """For each role, the patterns that start at most members, and more often than elsewhere."""
    samples = [rows[:: max(1, -(-len(rows) // _MEMBERS))] for rows in members]
    walker = walk.Walker(graph, settings.seed, settings.threads)
    found = walker.count(np.concatenate(samples), _WALKS, min(_STEPS, settings.length))
    counts = np.split(dense(found.counts), np.cumsum([len(rows) for rows in samples[:-1]]))
    sizes = np.array([len(rows) for rows in members])
    rates = np.array([rows.sum(axis=0) / max(len(rows), 1) for rows in counts], np.float64)

    telling = []
    for own, size, rate in zip(counts, sizes, rates, strict=True):
        others = sizes.sum() - size
        elsewhere = np.maximum(sizes @ rates - size * rate, 0) / max(others, 1)
        ratio = (rate + 1) / (elsewhere + 1)
        shown = (np.count_nonzero(own, axis=0) >= _STARTS_AT * len(own)) & (others > 0)
        shown &= ratio >= _TIMES_AS_OFTEN
        best = [i for i in np.argsort(-rate * np.log(ratio), kind="stable") if shown[i]][:_SHOWN]
        telling.append([word_name("patterns", int(found.patterns[i])) for i in best])
    return telling
