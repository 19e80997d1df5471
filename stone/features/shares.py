"""How the embedding's dimensions are shared among context, own features and structure."""

from dataclasses import dataclass

import numpy as np

from stone.settings import NetworkSettings

STRUCTURE_INPUTS = 16  # dimensions of the structural embedding that the structural view reads
STRUCTURE_DIMS = 32  # the most that carry much information
LEAST_CONTEXT = 8
TIGHT_DIM = 64  # up to here dimensions are scarce

# Neighbours' agreement at or below which they say little about a node, and above which much.
AGREEMENT_RANGE = (0.1, 0.3)
# Each pair is (when neighbours disagree, when they agree). Context has weight one.
OWN_WEIGHTS = (1.0, 0.2)
STRUCTURE_WEIGHTS = (0.5, 0.04)
SHARE_FACTORS = (2.0, 1.0)


@dataclass(frozen=True)
class Shares:
    """The embedding is [context, own, structure]. Only the context comes from the network."""

    context: int
    own: int = 0
    structure: int = 0
    own_weight: float = 0.0
    structure_weight: float = 0.0


def tightness(dim: int) -> float:
    """1 while dimensions are scarce, and less beyond.

    A wide embedding keeps unrelated nodes apart by itself, so it needs less whitening and can
    weigh own features more. Its layers also move further on each Adam step.
    """
    return min(1.0, TIGHT_DIM / dim)


def choose_shares(
    settings: NetworkSettings, rank: int, agreement: float | None, given: bool
) -> Shares:
    """Share out the dimensions for features of this ``rank``, without looking at any label.

    The less neighbours' features agree, the more room and weight a node's own features and
    structure get. Structure also takes the room that missing or narrow features leave.
    """

    # Stand-in features say nothing of how alike neighbours are, and unreduced ones go unmeasured.
    alike = 0.0 if not given else 1.0 if agreement is None else agreement

    def between(ends: tuple[float, float]) -> float:
        return float(np.interp(alike, AGREEMENT_RANGE, ends))

    dim, factor = settings.dim, between(SHARE_FACTORS)
    own = min(rank, int(min(factor * settings.own_share, 0.45) * dim)) if given else 0
    if own and rank <= dim / 2:
        own = rank  # a narrow table is kept whole
    structure = 0
    if settings.structure and settings.structure_share:
        structure = int(min(factor * settings.structure_share, 0.45) * dim)
        spare = dim - own - max(rank, LEAST_CONTEXT) if given else dim // 2
        structure = min(max(structure, spare), STRUCTURE_DIMS)
    weights = min(1, between(OWN_WEIGHTS) / tightness(dim) ** 0.5), between(STRUCTURE_WEIGHTS)
    return Shares(dim - own - structure, own, structure, *weights)
