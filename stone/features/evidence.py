"""What a graph's edges say about its features, beyond what chance would."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes
from stone.linalg.products import NeighbourMean
from stone.linalg.rows import blocks
from stone.nn.multiview import OWN_SHARE

_LEADING, _COMPARED = 16, 64  # components on which agreement and spread are measured
_AGREEMENT_RANGE = (0.1, 0.3)  # below it neighbours say little about a node, and above it much
_STEPS = 4
_MARGIN = 1.25  # by which an axis must beat chance


@dataclass(frozen=True)
class Evidence:
    likeness: float  # 0 where neighbours' features are unrelated, and 1 where they are alike
    standing_out: int = 0  # axes along which neighbourhoods differ more than chance allows


def weigh_evidence(
    reduced: np.ndarray, graph: Graph, sample: np.ndarray, seed: int, threads: int
) -> Evidence:
    """Compare features that are averaged over this graph with those averaged over a random one.

    ``reduced`` holds centred principal components. This is parallel analysis: averaging leaves
    more variance along some axes if neighbours share features, or if the graph has communities.
    """
    mean, linked = NeighbourMean(graph, threads), sample[graph.degrees[sample] > 0]
    own, around = reduced[linked, :_LEADING], mean(reduced[:, :_LEADING])[linked]
    agreement = (own * around).sum() / max((own * own).sum(), 1e-12)
    likeness = float(np.interp(agreement, _AGREEMENT_RANGE, (0, 1)))
    if likeness == 1 or not reduced.shape[1]:
        return Evidence(likeness)  # the count would change nothing

    real, chance = (
        principal_axes(
            covariance_of(smoothed(reduced[:, :_COMPARED], step, _STEPS, sample)), _COMPARED
        )[1]
        for step in (mean, NeighbourMean(_rewired(graph, seed), threads))
    )
    ratios = np.square(real[: len(chance)] / chance[: len(real)])
    # In a sparse graph, short cycles raise every axis alike, which describes no region of it.
    last = ratios[len(ratios) * 3 // 4 :].mean() if len(ratios) else 1
    usual = np.clip(last, 1, 1 + 3 * len(linked) / max(graph.degrees[linked].sum(), 1))
    return Evidence(likeness, int(np.count_nonzero(ratios > _MARGIN * usual)))


def smoothed(
    values: np.ndarray, mean: Callable, steps: int, rows: np.ndarray, factors: np.ndarray | int = 1
) -> np.ndarray:
    """These ``rows`` of ``factors × values``, after the untrained network's averaging."""
    parts = [values[rows, :0]]
    for columns in blocks(values.shape[1], 32):  # a few at a time, to bound memory
        part = values[:, columns] * factors
        for _ in range(steps):
            around = mean(part)
            around *= 1 - OWN_SHARE
            part *= OWN_SHARE
            part += around
        parts.append(part[rows])
    return np.hstack(parts)


def _rewired(graph: Graph, seed: int) -> Graph:
    """The same degrees, with the ends of edges paired at random. It may have loops and repeats."""
    order = np.random.default_rng(seed).permutation(len(graph.indices))
    owners = np.repeat(np.arange(graph.num_nodes, dtype=np.int32), graph.degrees)
    partners = np.empty_like(owners)
    partners[order] = owners[order][::-1]
    return replace(graph, indices=partners)
