"""Fit roles to rooted words. The mixture knows only words; what is peculiar to graphs is here."""

import numpy as np

from stone.linalg.axes import SAMPLE_SIZE, sample_rows
from stone.linalg.rows import blocks
from stone.roles.measure import Columns
from stone.roles.rooted import RootedWords
from stone.roles.rules import positions_where, rows_of
from stone.runtime.threads import resolve_threads
from stone.settings import TopicSettings
from stone.topic import grouping
from stone.topic.partition import Partition, Sample

_EXTREMES = 30  # nodes of each kind that a random sample would likely miss
_MANY_PAIRS = 0.3  # of the linked nodes; so many take one of the K roles in any case
_NEARLY_ALL, _MOST, _FEW = 0.9, 0.7, 0.01  # of the nodes
_HUBS = 20
_ROWS_AT_ONCE = 2000  # whose counts are transposed within the cache
_GIANT = 16  # times the median degree of its role
_HEAVY_TAIL, _HUB, _ABOVE_ORDINARY = 8, 4, 2  # times the median degree


def fitting_sample(measured: Columns, candidates: np.ndarray, seed: int) -> np.ndarray:
    """A random sample of the candidates, with the largest hubs and the tightest cliques."""
    if len(candidates) <= SAMPLE_SIZE:
        return candidates
    chosen = [sample_rows(candidates, seed)]
    for values in measured.values():
        chosen.append(candidates[np.argpartition(values[candidates], -_EXTREMES)[-_EXTREMES:]])
    return np.unique(np.concatenate(chosen))


def fit_rooted(measured: Columns, settings: TopicSettings) -> tuple[RootedWords, grouping.Mixture]:
    """Every rank has all the measurements, and so finds the same roles by itself."""
    linked = measured["degree"] > 0
    # Two nodes joined only to each other say nothing about the rest, so they must not move it.
    paired = (measured["degree"] == 1) & (measured["neighbour_degree"] == 1)
    paired &= (linked & ~paired).any()
    others = positions_where(linked & ~paired)
    # A fixed draw: the roles of a large graph should not depend on luck either.
    nodes = fitting_sample({n: measured[n] for n in ("degree", "triangles")}, others, seed=0)
    sampled = rows_of(measured, nodes)
    words = RootedWords.fit(sampled)
    noise = max(0.1, 10 / settings.num_walks)
    counts = np.empty((len(nodes), len(words.fullest)), np.float32)
    for part in blocks(len(nodes), _ROWS_AT_ONCE):
        counts[part] = words.count(rows_of(sampled, part))
    sample = Sample(counts, noise, np.ones(len(nodes)), resolve_threads(settings.threads))
    found, spare = _divide(sample, sampled["degree"], settings, paired.sum() / linked.sum())

    totals, sizes = found.totals, found.sizes
    if spare and paired.any():
        pairs = words.count(rows_of(measured, sample_rows(positions_where(paired), seed=0)))
        sizes = np.append(sizes, np.ceil(paired.sum() * len(nodes) / len(others)))
        totals = np.vstack([totals, sizes[-1] * pairs.mean(axis=0)])
    return words, grouping.Mixture.of(totals, sizes, found.temperature, words.fullest)


def _divide(
    sample: Sample, degrees: np.ndarray, settings: TopicSettings, paired: float
) -> tuple[Partition, bool]:
    """The nodes' roles, and whether there is room for one more, for a ``paired`` share."""
    K, steps = settings.K, settings.refine_steps
    start = grouping.many_topics(sample, K, settings.anchors, settings.seed)
    if isinstance(K, str):
        found = grouping.polished(grouping.merged_to_distinct(start), steps)
        found = found.spread_over(sample).improved(steps)
        return _with_junctions_apart(_with_hubs_apart(found, degrees), degrees), True
    found = grouping.polished(grouping.merged_to(start, K), steps)
    if paired and len(found) == K > 1:
        fewer = grouping.polished(grouping.merged_to(found, K - 1), steps)
        if paired >= _MANY_PAIRS or (
            grouping.is_settled(fewer) and not grouping.is_distinct(found)
        ):
            found = fewer
    return found.spread_over(sample).improved(steps), len(found) < K


def _with_hubs_apart(found: Partition, degrees: np.ndarray) -> Partition:
    """Hubs are too few to move the likelihood, but calling one an ordinary node would be false."""
    median = np.median(degrees)
    if degrees.max() < _HEAVY_TAIL * median:
        return found
    for hub in np.argsort(-degrees, kind="stable")[:_HUBS]:
        members = found.topic == found.topic[hub]
        usual = np.median(degrees[members])
        least = _HUB * (median if usual < _ABOVE_ORDINARY * median else usual)
        lost = usual < _HUB * median or degrees[hub] >= _GIANT * usual
        if lost and degrees[hub] >= least:
            found = found.with_apart(members & (degrees >= least)).improved(1)
    return found


def _with_junctions_apart(found: Partition, degrees: np.ndarray) -> Partition:
    """Where most nodes have one degree, as on a road map, one link more is a kind of its own."""
    members, usual = found.topic == found.sizes.argmax(), np.median(degrees)
    junctions = members & (degrees > usual)
    if members.mean() < _NEARLY_ALL or np.mean(degrees == usual) < _MOST or junctions.mean() < _FEW:
        return found
    return found.with_apart(junctions).improved(1)
