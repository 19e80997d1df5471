"""A mixture of multinomials: the limit of LDA in which each node has one topic.

Graph Anchor LDA gives the start, with more topics than are wanted. These are then merged two at a
time, with EM between, and the gaps that remain say where to stop.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from stone.topic.anchors import distinct_best
from stone.topic.lda import Topics, recover_topics
from stone.topic.mixture import fit_mixtures, normalise_rows
from stone.topic.partition import Partition, Sample, log_shares

_ANCHORS, _LEAST_START, _SPARE, _OUTLIERS = 12, 18, 8, 6  # numbers of topics
_ANCHOR_ROWS = 4000
_SEARCH_ROWS, _LEAST_ROWS = 8000, 300  # nodes that merging works on: in all, and of each topic
_MOST_POLISHED = 12  # topics; the cost grows with their square
_STEPS_BETWEEN, _POLISH_ROUNDS = 4, 3
# Gaps: below the first, two topics differ by noise. At the second they are distinct kinds of node.
_REAL, _DISTINCT, _FAR = 2.5, 15, 40
_TAIL = 1.5  # log ratio of two sizes, past which the gap that is needed grows with it
_RARE = 0.005  # of the nodes
_LEAST_GROUP = 8  # nodes; fewer are outliers, and keep a topic only if it is worth its cost
_HANDFUL = 5
_SHARP = 0.5  # below this scatter, topics are kinds of nearly identical nodes
_TIGHT = 2.3  # the most scatter that topics can have and still say what their members are like


@dataclass(frozen=True, eq=False)
class Mixture(Topics):
    """Topics of which each node has one. Its memberships are the chances of each."""

    sizes: np.ndarray  # (K,) the nodes of each topic, in the fitted sample
    temperature: np.ndarray  # (1,)

    @classmethod
    def of(
        cls, totals: np.ndarray, sizes: np.ndarray, temperature: float, peaks: np.ndarray
    ) -> Self:
        """From each topic's word totals and size, and the most of each word at one node."""
        words, frequencies = normalise_rows(totals), totals.sum(axis=0) / totals.sum()
        # The topics have moved since the start, so each is named by the word that best picks out
        # its nodes, by F1.
        holders = totals / peaks
        telling = holders / (sizes[:, None] + holders.sum(axis=0))
        anchors = distinct_best(telling) if len(sizes) <= words.shape[1] else telling.argmax(axis=1)
        learned = words.astype(np.float32, "C"), anchors, frequencies.astype(np.float32)
        return cls(*learned, sizes.astype(np.int64), np.array([temperature], np.float32))

    def infer(self, counts: np.ndarray, method: str = "em") -> np.ndarray:
        logs = log_shares(self.topic_words.astype(np.float64))
        # What all topics share decides nothing, and would only cost float32 its digits.
        logs = ((logs - logs.mean(axis=0)) / self.temperature).astype(np.float32)
        odds = logs @ counts.T + np.log(self.sizes, dtype=np.float32)[:, None]  # (K, nodes)
        odds -= odds.max(axis=0)
        np.exp(np.maximum(odds, -80, out=odds), out=odds)  # lower would be slow subnormal numbers
        return (odds / odds.sum(axis=0)).T


def many_topics(sample: Sample, K: int | str, anchors: str, seed: int) -> Partition:
    """The start: topics recovered from anchors, and more from halving them and from outliers."""
    counts = sample.counts
    topic_words = recover_topics(
        counts[:: -(-len(counts) // _ANCHOR_ROWS)], _ANCHORS, anchors, seed
    )
    weights = fit_mixtures(counts, topic_words, 6)
    # Each topic takes the nodes that have the most of it for its size, or the largest takes all.
    found = Partition(sample, (weights / np.sqrt(weights.mean(axis=0))).argmax(axis=1))
    found = found.improved(_STEPS_BETWEEN)
    wanted = _LEAST_START if isinstance(K, str) else max(_LEAST_START, K + _SPARE)
    while len(found) < wanted:
        grown = found.split(wanted - len(found)).improved(_STEPS_BETWEEN)
        if len(grown) <= len(found):
            break
        found = grown
    found = found.with_outliers_apart(_OUTLIERS).improved(_STEPS_BETWEEN)
    return found.thinned(_SEARCH_ROWS, _LEAST_ROWS)


def merged_to(found: Partition, K: int) -> Partition:
    """At most ``K`` topics. There are fewer if no more differ by more than noise."""
    return next(level for level in _levels(found, (K + 1) // 2) if len(level) <= K)


def merged_to_distinct(found: Partition) -> Partition:
    """The most topics that all have gaps between them, if those will do; or else a handful.

    A rare group that stands far apart is kept besides, and does not count towards the handful.
    """
    handful, most = None, np.clip(found.sizes.sum() // _LEAST_GROUP, 2, _HANDFUL)
    for level in _levels(found, len(found)):
        if handful is None and _count_common(level) <= most:
            handful = level
        if is_distinct(level):
            break
    return level if is_settled(level) else handful or level


def polished(found: Partition, steps: int) -> Partition:
    """Run EM, then halve each topic and merge any two, for as long as that raises the likelihood.

    Where topics shade into each other, greedy merging has several ends that are nearly as good.
    Which it reaches would hang on noise.
    """
    found = found.improved(steps)
    if not steps or len(found) > _MOST_POLISHED or is_distinct(found) or found.scatter < _SHARP:
        return found
    for _ in range(_POLISH_ROUNDS):
        rivals = []
        for number in range(len(found)):
            more = found.halved(number).improved(_STEPS_BETWEEN)
            if len(more) > len(found):
                costs = _costs(more, len(more))
                costs[number, -1] = costs[-1, number] = np.inf  # that would only undo the halving
                rivals.append(more.merged(costs).improved(3 * _STEPS_BETWEEN))
        rivals = [r for r in rivals if len(r) == len(found) and _beyond_noise(r).min() >= 1]
        best = min(rivals, key=lambda rival: rival.scatter, default=found).improved(steps)
        if best.scatter > 0.999 * found.scatter or len(best) < len(found):
            break
        found = best
    return found


def is_settled(found: Partition) -> bool:
    """Whether these topics are distinct, and tight or many enough that no more are called for."""
    enough = (
        max(found.scatter, found.scatters.mean()) <= _TIGHT or _count_common(found) >= _HANDFUL - 1
    )
    return len(found) > 1 and is_distinct(found) and enough


def is_distinct(found: Partition) -> bool:
    return bool(found.gaps.min() >= _DISTINCT)


def _count_common(found: Partition) -> int:
    rare = (found.sizes < _RARE * found.sizes.sum()) & (found.gaps.min(axis=1) >= _FAR)
    return int(np.count_nonzero(~rare))


def _beyond_noise(found: Partition) -> np.ndarray:
    """Each gap, as a multiple of what noise can open. A sliver of a crowd may be its far tail."""
    ratios = np.divide.outer(found.sizes, found.sizes)
    return found.gaps / (_REAL * np.maximum(1, np.abs(np.log(ratios)) / _TAIL))


def _costs(found: Partition, most_rare: int) -> np.ndarray:
    """Merge costs that spare the groups that are far apart, if not too many of them are rare."""
    far, costs = found.gaps >= _FAR, found.merge_costs()
    far &= np.minimum.outer(found.sizes, found.sizes) >= _LEAST_GROUP
    np.fill_diagonal(far, True)
    rare = far.all(axis=1) & (found.sizes < _RARE * found.sizes.sum())
    return (
        costs if far.all() or np.count_nonzero(rare) > most_rare else np.where(far, np.inf, costs)
    )


def _levels(found: Partition, most_rare: int) -> Iterator[Partition]:
    """Fewer and fewer topics, down to one, leaving out the levels that split nodes by noise."""
    while len(found) > 1:
        costs = _beyond_noise(found)
        if costs.min() >= 1:
            yield found
            costs = _costs(found, most_rare)
        found = found.merged(costs).improved(_STEPS_BETWEEN)
    yield found
