"""How much of the embedding goes to the network, by how much the graph says beyond chance."""

from dataclasses import dataclass

import numpy as np

from stone.features.evidence import Evidence
from stone.settings import NetworkSettings

STRUCTURE_DIMS = 32  # of the structural embedding; later ones carry little
_TIGHT_DIM = 64  # up to here dimensions are scarce
_LEAST_CONTEXT = 4
# Each pair is (when neighbours' features are unrelated, when they are alike).
_KEPT_LENGTH = (1.5, 0.2)  # the context's is one
_SMOOTHING = (6, 2)
_STRUCTURE_WEIGHT = (0.4, 1.0)  # when no axis stands out, and when half of 64 do


@dataclass(frozen=True)
class Shares:
    """The embedding is [context, kept]. Only the context comes from the network."""

    context: int
    kept_length: float = 0.0
    damping: float = 0.0  # a node's input is divided by this power of its degree plus one
    smoothing: int = 0  # steps after the network
    likeness: float = 1.0
    structure_weight: float = 1.0  # in the kept part, where a node's own features weigh one


def tightness(dim: int) -> float:
    """1 while dimensions are scarce, and less beyond.

    A wide embedding keeps unrelated nodes apart by itself, so it needs less whitening and can
    weigh own features more. Its layers also memorise edges sooner, so they train slower.
    """
    return min(1.0, _TIGHT_DIM / dim)


def is_narrow(rank: int, dim: int) -> bool:
    """Whether a table has so few columns that each node's own are kept whole."""
    return rank <= dim / 2


def spare_likeness(rank: int, dim: int, likeness: float) -> float:
    """From 0 to 1: how far a wide embedding of a wide table may lean on neighbours being alike.

    Its last linear axes hold mostly noise, which misleads a classifier that has few labels.
    """
    return 0.0 if is_narrow(rank, dim) else likeness * (1 - tightness(dim))


def region_count(rank: int, dim: int, likeness: float) -> int:
    """The dimensions that go to landmarks among smoothed features, in place of those axes."""
    return int(spare_likeness(rank, dim, likeness) * dim / 4)


def choose_shares(settings: NetworkSettings, source: str, rank: int, evidence: Evidence) -> Shares:
    """Share out the dimensions for features of this ``rank``, without looking at any label.

    Where neighbours are alike, averaging over them removes noise, and the context takes nearly
    everything. Elsewhere it gets only the axes that stand out from chance, and at most half.
    """
    dim, likeness = settings.dim, evidence.likeness
    own = settings.own_share if source == "given" else 0
    structure = settings.structure_share if settings.structure and source != "position" else 0
    length, context = float(np.interp(likeness, (0, 1), _KEPT_LENGTH)), dim
    if own:
        most = dim - int((own + structure) * dim)
        most -= min(region_count(rank, dim, likeness), most // 2)
        low, high = (np.interp(likeness, (0, 1), (n, most)) for n in (_LEAST_CONTEXT, dim / 2))
        context = min(int(np.clip(evidence.standing_out, low, high)), most, rank)
        length = max(length, min(1, length / tightness(dim) ** (2 / 3)))
        if is_narrow(rank, dim):
            context, length = min(context, (dim - rank) * 3 // 4), max(length, 1)
    elif structure and source == "given":
        context, length = dim - min(int(structure * dim), STRUCTURE_DIMS), length / 3
    elif structure:  # it is all that a node has of its own
        context, length = dim - min(int(max(structure, 1 / 3) * dim), STRUCTURE_DIMS), 0.5
    steps = settings.smoothing
    if isinstance(steps, str):
        steps = round(np.interp(likeness * (source == "given"), (0, 1), _SMOOTHING))
    damping = likeness if settings.start == "smoothing" else 0
    weight = float(np.interp(evidence.standing_out, (0, _TIGHT_DIM / 2), _STRUCTURE_WEIGHT))
    return Shares(max(context, 1), length, damping, int(steps), likeness, weight)
