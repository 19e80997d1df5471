"""The pairs and negative samples of Eq. 5, and the edges that a step hides from the network."""

from typing import Any

import numpy as np

from stone.graph import Graph
from stone.runtime import distributed
from stone.settings import NetworkSettings
from stone.walk import Walker

PAIRS_PER_GROUP, NEGATIVES_PER_GROUP = 64, 32
_KEY_RANGE = 2**31


def edge_keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A well-mixed odd number below 2**31 for each pair of nodes, in either order."""
    low, high = (pick(first, second).astype(np.uint64) for pick in (np.minimum, np.maximum))
    mixed = (low << np.uint64(32) | high) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return (mixed >> np.uint64(33) | np.uint64(1)).astype(np.int64)


def is_hidden(keys: Any, draw: int, share: float) -> Any:
    """Whether a draw hides each edge. It works on arrays and tensors, so both sides agree."""
    multiplier = int(np.random.default_rng(draw).integers(_KEY_RANGE)) | 1
    return (keys * multiplier) & (_KEY_RANGE - 1) < int(share * _KEY_RANGE)


class PairSampler:
    """Draws each step's nodes afresh. Ranks draw the same and keep their own groups."""

    def __init__(self, graph: Graph, walker: Walker, settings: NetworkSettings, pairs: int) -> None:
        self._walker, self._settings = walker, settings
        self.groups = -(-pairs // (PAIRS_PER_GROUP * distributed.size()))  # of this rank
        degrees = graph.degrees
        if graph.directed:
            degrees = degrees + np.bincount(graph.indices, minlength=graph.num_nodes)
        self._noise = np.cumsum(degrees**0.75)

    def draw_number(self, step: int) -> int:
        return int(self._settings.seed) << 20 | step

    def nodes(self, step: int) -> np.ndarray:
        """The step's centres, then their contexts, then the negatives group by group."""
        groups, draw = self.groups * distributed.size(), self.draw_number(step)
        centres, contexts = self._pairs(groups * PAIRS_PER_GROUP, draw)
        points = np.random.default_rng(draw).random(groups * NEGATIVES_PER_GROUP)
        negatives = np.searchsorted(self._noise, points * self._noise[-1], side="right")
        parts = [part[distributed.own_range(len(part))] for part in (centres, contexts, negatives)]
        return np.concatenate(parts, dtype=np.int64)

    def split(self, rows: Any) -> tuple[Any, Any, Any]:
        """Cut the embeddings of ``nodes`` into the three arguments of the loss."""
        pairs = self.groups * PAIRS_PER_GROUP
        centres, contexts, negatives = rows.split([pairs, pairs, len(rows) - 2 * pairs])
        return centres, contexts, negatives.view(self.groups, NEGATIVES_PER_GROUP, -1)

    def _pairs(self, count: int, draw: int) -> tuple[np.ndarray, np.ndarray]:
        settings, share = self._settings, self._settings.hidden_edges
        wanted = int(count / max(share, 0.05)) if share else count
        centres, contexts = self._walker.pairs(wanted, settings.length, settings.window, draw)
        if share:
            # The network must predict the edges that it cannot see, or it only memorises them.
            hidden = is_hidden(edge_keys(centres, contexts), draw, share)
            if hidden.any():
                centres, contexts = centres[hidden], contexts[hidden]
        return np.resize(centres, count), np.resize(contexts, count)
