"""What a graph's edges say about its features, beyond what chance would."""

from dataclasses import dataclass, replace

import numpy as np

from stone.features.smoothing import smoothed, step_matrix
from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes
from stone.linalg.products import multiply

_LEADING, COMPARED = 16, 64  # components on which agreement and spread are measured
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
    linked, leading = sample[graph.degrees[sample] > 0], reduced[:, :_LEADING]
    own, around = leading[linked], multiply(step_matrix(graph)[linked], leading, threads)
    agreement = (own * around).sum() / max((own * own).sum(), 1e-12)
    likeness = float(np.interp(agreement, _AGREEMENT_RANGE, (0, 1)))
    if likeness == 1 or not reduced.shape[1]:
        return Evidence(likeness)  # the count would change nothing

    def spread(over: Graph) -> np.ndarray:
        width = min(reduced.shape[1], COMPARED)
        rows = smoothed(lambda slab: reduced[:, slab], width, over, _STEPS, sample, threads)
        return principal_axes(covariance_of(rows), COMPARED)[1]

    real, chance = spread(graph), spread(_rewired(graph, seed))
    ratios = np.square(real[: len(chance)] / chance[: len(real)])
    # In a sparse graph, short cycles raise every axis alike, which describes no region of it.
    last = ratios[len(ratios) * 3 // 4 :].mean() if len(ratios) else 1
    usual = np.clip(last, 1, 1 + 3 * len(linked) / max(graph.degrees[linked].sum(), 1))
    return Evidence(likeness, int(np.count_nonzero(ratios > _MARGIN * usual)))


def _rewired(graph: Graph, seed: int) -> Graph:
    """The same degrees, with the ends of edges paired at random. It may have loops and repeats."""
    order = np.random.default_rng(seed).permutation(len(graph.indices))
    owners = np.repeat(np.arange(graph.num_nodes, dtype=np.int32), graph.degrees)
    partners = np.empty_like(owners)
    partners[order] = owners[order][::-1]
    return replace(graph, indices=partners)
