"""Nodes divided among topics, one topic a node, and the moves that improve such a division."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from stone.linalg.rows import blocks
from stone.runtime.parallel import map_ahead
from stone.topic.mixture import normalise_rows

_HOTTEST, _COLDEST, _HEAT_OF_SCATTER = 0.36, 0.01, 0.55
_TOPIC_COST = 70  # nats; keeps a handful of odd nodes from outranking a real group
_SIZE_DISCOUNT, _GAP_BONUS = 0.62, 0.7  # exponents in the cost of a merge
_FEW = 4  # nodes; a group this small has its gaps halved
_SETTLED = 0.0005  # of the nodes
_POWER_STEPS = 6
_ROWS_IN_CACHE = 256
_CELLS_PER_TASK, _TILE = 2**20, 96  # enough to be worth a thread, in whole tiles of a BLAS kernel


@dataclass(frozen=True, eq=False)
class Sample:
    """The nodes that a mixture is fitted on."""

    counts: np.ndarray  # (nodes, V) float32
    noise: float  # the scatter that sampling alone gives to identical nodes
    weights: np.ndarray  # (nodes,) how many nodes each stands for
    threads: int = 1

    @cached_property
    def best_fits(self) -> np.ndarray:
        """The log-likelihood of each node under a topic of its own."""
        parts = blocks(len(self.counts), _ROWS_IN_CACHE)
        return np.concatenate([_log_likelihood(self.counts[part]) for part in parts])


class Partition:
    """Each node's topic, and the word totals of each topic. No topic is empty."""

    def __init__(self, sample: Sample, topic: np.ndarray, before: Partition | None = None) -> None:
        """Given the partition ``before``, only the nodes that have moved since are counted."""
        self.sample, self.topic, self.sizes = sample, topic, np.bincount(topic, sample.weights)
        if before is None:
            self.totals = _sum_rows(sample.counts, topic, sample.weights, len(self.sizes))  # (K, V)
        else:
            moved = np.flatnonzero(topic != before.topic)
            width, weights = max(len(self.sizes), len(before)), sample.weights[moved]
            flows = np.zeros((width, len(moved)))
            flows[topic[moved], np.arange(len(moved))] = weights
            flows[before.topic[moved], np.arange(len(moved))] = -weights
            totals = np.zeros((width, sample.counts.shape[1]))
            totals[: len(before)] = before.totals
            for part in blocks(len(moved), _ROWS_IN_CACHE):
                totals += flows[:, part] @ sample.counts[moved[part]].astype(np.float64)
            self.totals = np.maximum(totals[: len(self.sizes)], 0)
        if not (used := self.sizes > 0).all():
            self.topic = (np.cumsum(used) - 1)[topic]
            self.sizes, self.totals = self.sizes[used], self.totals[used]

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def scatter(self) -> float:
        """The mean divergence of a node from its topic."""
        lost = self.sample.best_fits @ self.sample.weights - np.vdot(self.totals, self._logs)
        return max(0.0, float(lost / self.sizes.sum()))

    @property
    def scatters(self) -> np.ndarray:
        """``scatter`` within each topic."""
        return self._sum_by_topic(self.sample.best_fits - self._own_fits) / self.sizes

    @property
    def temperature(self) -> float:
        """Divides the log-likelihoods, so that tight topics are told apart by less."""
        return float(np.clip(_HEAT_OF_SCATTER * self.scatter, _COLDEST, _HOTTEST))

    @cached_property
    def separations(self) -> np.ndarray:
        """Fisher's ratio for every two topics, along the log-odds between them: (K, K).

        Cutting a bell curve in two gives 7, and an even spread 12. More than that means a gap.
        """
        odds = (self._fits - self._own_fits).T.astype(np.float64, "C")
        means = self._sum_by_topic(odds) / self.sizes[:, None]
        variances = self._sum_by_topic(odds**2) / self.sizes[:, None] - means**2
        apart = np.maximum(-(means + means.T), 1e-9)
        ratios = apart / (np.maximum(variances + variances.T, 0) / (2 * apart) + self.sample.noise)
        np.fill_diagonal(ratios, np.inf)
        return ratios

    @cached_property
    def gaps(self) -> np.ndarray:
        """``separations``, less what a group of very few nodes can show by chance."""
        smaller = np.minimum.outer(self.sizes, self.sizes)
        return self.separations * smaller / (smaller + _FEW)

    def merge_costs(self) -> np.ndarray:
        """What joining each two topics would lose: (K, K).

        Likelihood alone would rather halve a large, even crowd than keep a small group that stands
        apart. So the loss is set against the cost of saying which node is in which.
        """
        alone = _log_likelihood(self.totals)
        pairs, joined = np.triu_indices(len(self)), np.empty((len(self), len(self)))
        joined[pairs] = joined.T[pairs] = _log_likelihood(
            self.totals[pairs[0]] + self.totals[pairs[1]]
        )
        own, both = self.sizes * np.log(self.sizes), self.sizes[:, None] + self.sizes
        entropy = both * np.log(both) - own - own[:, None]
        loss = np.maximum(alone[:, None] + alone - joined, 1e-12)
        return loss / (entropy + _TOPIC_COST) ** _SIZE_DISCOUNT * self.separations**_GAP_BONUS

    def improved(self, steps: int) -> Partition:
        """Classification EM, until hardly a node moves."""
        found = self
        for _ in range(steps):
            topic = found._likeliest(found._fits)
            if np.count_nonzero(topic != found.topic) <= _SETTLED * len(topic):
                break
            found = Partition(self.sample, topic, found)
        return found

    def thinned(self, rows: int, least: int) -> Partition:
        """The same topics on about ``rows`` weighted nodes, with ``least`` or all of each topic."""
        chances = np.maximum(rows / len(self.topic), least / self.sizes)
        # Each node's draw is fixed, so nearly the same topics keep nearly the same nodes.
        kept = np.random.default_rng(0).random(len(self.topic)) < chances[self.topic]
        topic = self.topic[kept]
        weights = self.sizes[topic] / np.bincount(topic)[topic]
        return Partition(
            replace(self.sample, counts=self.sample.counts[kept], weights=weights), topic
        )

    def spread_over(self, sample: Sample) -> Partition:
        """Give every node of another sample its likeliest topic."""
        return Partition(sample, self._likeliest(self._fits_of(sample)))

    def merged(self, costs: np.ndarray) -> Partition:
        """Join the two topics that cost the least."""
        first, second = np.unravel_index(costs.argmin(), costs.shape)
        return Partition(self.sample, np.where(self.topic == second, first, self.topic), self)

    def split(self, most: int) -> Partition:
        """Halve up to ``most`` topics: those that gain the most by it."""
        members = [np.flatnonzero(self.topic == number) for number in range(len(self))]
        halves, gains = zip(*(_halve(self.sample.counts[rows]) for rows in members), strict=True)
        topic = self.topic.copy()
        for rank, number in enumerate(np.argsort(np.negative(gains), kind="stable")[:most]):
            if gains[number] >= max(max(gains) / 3, 1e-3):
                topic[members[number][halves[number]]] = len(self) + rank
        return Partition(self.sample, topic, self)

    def halved(self, number: int) -> Partition:
        members = self.topic == number
        members[members] = _halve(self.sample.counts[members])[0]
        return self.with_apart(members)

    def with_apart(self, nodes: np.ndarray) -> Partition:
        """Give the nodes of a boolean mask a topic of their own."""
        return Partition(self.sample, np.where(nodes, len(self), self.topic), self)

    def with_outliers_apart(self, most: int) -> Partition:
        """Start a topic at each of the worst-fitting nodes, so that no rare group is missed."""
        topic, fits, counts = self.topic.copy(), self._own_fits.copy(), self.sample.counts
        for number in range(len(self), len(self) + most):
            worst = counts[[(self.sample.best_fits - fits).argmax()]]
            new_fits = counts @ log_shares(worst)[0]
            closer = new_fits > fits + self.sample.noise
            topic[closer], fits[closer] = number, new_fits[closer]
        return Partition(self.sample, topic, self)

    @cached_property
    def _fits(self) -> np.ndarray:
        return self._fits_of(self.sample)

    def _fits_of(self, sample: Sample) -> np.ndarray:
        """(K, nodes): each node's log-likelihood under each topic."""
        logs, (nodes, width) = self._logs.T.astype(np.float32), sample.counts.shape
        fits = np.empty((len(self), nodes), np.float32)

        def fill(part: slice) -> None:
            fits[:, part] = (sample.counts[part] @ logs).T

        # The parts do not depend on the threads, so neither does the rounding.
        size = -(-nodes // (_TILE * max(1, nodes * width // _CELLS_PER_TASK))) * _TILE
        list(map_ahead(fill, blocks(nodes, size), sample.threads))
        return fits

    @cached_property
    def _logs(self) -> np.ndarray:
        return log_shares(self.totals)

    def _likeliest(self, fits: np.ndarray) -> np.ndarray:
        scores = fits + (self.temperature * np.log(self.sizes)).astype(np.float32)[:, None]
        # An argmax, which numpy is slow to take over so few topics.
        ranks = np.arange(len(self), 0, -1, dtype=np.min_scalar_type(len(self)))[:, None]
        return len(self) - ((scores == scores.max(axis=0)) * ranks).max(axis=0).astype(np.intp)

    @cached_property
    def _own_fits(self) -> np.ndarray:
        return self._fits.take(self.topic * len(self.topic) + np.arange(len(self.topic)))

    def _sum_by_topic(self, values: np.ndarray) -> np.ndarray:
        return self._members @ values

    @cached_property
    def _members(self) -> sp.csc_array:
        columns = self.sample.weights, self.topic, np.arange(len(self.topic) + 1)
        return sp.csc_array(columns, (len(self), len(self.topic)))


def _sum_rows(counts: np.ndarray, topic: np.ndarray, weights: np.ndarray, K: int) -> np.ndarray:
    totals = np.zeros((K, counts.shape[1]))
    for part in blocks(len(topic), 4 * _ROWS_IN_CACHE):
        columns = weights[part], topic[part], np.arange(part.stop - part.start + 1)
        totals += sp.csc_array(columns, (K, part.stop - part.start)) @ counts[part]
    return totals


def log_shares(counts: np.ndarray) -> np.ndarray:
    return np.log(normalise_rows(counts) + 1e-12)


def _log_likelihood(counts: np.ndarray) -> np.ndarray:
    """Of each row of counts, under its own frequencies."""
    return np.einsum("ij,ij->i", counts, log_shares(counts))


def _halve(counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Cut across the main axis of the rows. Returns one side, and the gain."""
    mean = counts.mean(axis=0) + np.float32(1e-9)
    centred = (counts - mean) / np.sqrt(mean)
    axis = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(_POWER_STEPS):
        axis = (centred @ axis) @ centred
        axis /= max(np.linalg.norm(axis), 1e-20)
    along = centred @ axis
    side = along > 0
    return side, float(along.var() * np.sqrt(len(counts))) * (0 < side.sum() < len(side))
