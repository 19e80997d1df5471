"""What the embedding keeps beside the network's output, which averaging would erase."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from stone.base import prefixed, under
from stone.features.shares import Shares, is_narrow
from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes, unit_rows, with_width
from stone.linalg.products import multiply, step_chances
from stone.linalg.rows import blocks

Parts = dict[str, np.ndarray]  # each (nodes, columns)

_HOP_WEIGHTS = {"first": 0.6, "incoming": 0.6, "second": 0.5}  # against a node's own features
_LEAST_COSINE = 0.3  # a node answers only to the landmarks that are nearer than this
_LANDMARK_ROUNDS = 3
_ROWS_AT_ONCE = 2**13


def gather_parts(
    own: np.ndarray | None,
    structure: np.ndarray | None,
    graph: Graph,
    heard: Graph,
    hops: bool,
    threads: int,
) -> Parts:
    """A node's own features, their mean at each hop, and its structure, whichever there are.

    ``heard`` is the graph that the network runs on. If that drops the directions of ``graph``,
    the first hop keeps them: out-neighbours and in-neighbours get a mean each.
    """
    parts = {"own": own, "structure": structure}
    if own is not None and hops:
        step = _steps(heard)
        parts["first"] = first = multiply(step, own, threads)
        parts["second"] = multiply(step, first, threads)
        if graph.directed and not heard.directed:
            incoming = sp.csr_array(graph.adjacency().T)
            turned = Graph(incoming.indptr, incoming.indices, graph.ids, incoming.data, True)
            parts["first"] = multiply(_steps(graph), own, threads)
            parts["incoming"] = multiply(_steps(turned), own, threads)
    return {name: parts[name] for name in sorted(parts) if parts[name] is not None}  # type: ignore[misc]


@dataclass(frozen=True, eq=False)
class KeptMap:
    """One linear map of all the parts, then a non-linear layer in the dimensions that remain."""

    axes: Parts  # for each part, (its columns, outputs)
    offset: np.ndarray  # (outputs,), subtracted
    whiteners: Parts  # for each part, if there are landmarks
    landmarks: np.ndarray  # (count, whitened columns), each of length one
    spare: np.ndarray  # (2, count): the landmarks' mean responses, and their factors

    @property
    def reads_hops(self) -> bool:
        return "first" in self.axes

    def __call__(self, parts: Parts) -> np.ndarray:
        count, linear = len(next(iter(parts.values()))), len(self.offset)
        kept = np.empty((count, linear + len(self.landmarks)), np.float32)
        for rows in blocks(count, _ROWS_AT_ONCE):
            block = {name: part[rows] for name, part in parts.items()}
            kept[rows, :linear] = sum(block[n] @ self.axes[n] for n in block) - self.offset
            if len(self.landmarks):
                responses = _responses(_directions(block, self.whiteners), self.landmarks)
                kept[rows, linear:] = (responses - self.spare[0]) * self.spare[1]
        return kept

    @classmethod
    def linear(cls, axes: Parts, offset: np.ndarray) -> "KeptMap":
        return cls(axes, offset, {}, np.empty((0, 0), np.float32), np.empty((2, 0), np.float32))

    def arrays(self) -> dict[str, np.ndarray]:
        plain = {"offset": self.offset, "landmarks": self.landmarks, "spare": self.spare}
        return plain | prefixed("axes", self.axes) | prefixed("whiteners", self.whiteners)

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray]) -> "KeptMap":
        axes, whiteners = under("axes", arrays), under("whiteners", arrays)
        return cls(axes, arrays["offset"], whiteners, arrays["landmarks"], arrays["spare"])


def fit_kept(sample: Parts, shares: Shares, dim: int, seed: int) -> KeptMap:
    """The principal axes of all the parts together, so that each gets the room that it fills."""
    width, scales = dim - shares.context, _scales(sample, shares, dim)
    rows = np.hstack([sample[name] * scales[name] for name in sample])
    axes, deviations = principal_axes(covariance_of(rows), width)
    axes *= np.float32(shares.kept_length / max(np.linalg.norm(deviations), 1e-6))
    if "first" not in sample or not len(deviations):
        axes = with_width(axes, width)
    pieces = np.split(axes, np.cumsum([len(scale) for scale in scales.values()])[:-1])
    by_part = {n: scales[n][:, None] * piece for n, piece in zip(sample, pieces, strict=True)}
    offset = rows.mean(axis=0, dtype=np.float64).astype(np.float32) @ axes
    if (spare := width - axes.shape[1]) == 0:
        return KeptMap.linear(by_part, offset)

    whiteners = {name: _whitener(part) for name, part in sample.items()}
    directions = _directions(sample, whiteners)
    landmarks = _landmarks(directions, spare, seed)
    responses = _responses(directions, landmarks)
    spread = max(np.sqrt(responses.var(axis=0).sum()), 0.1)
    factors = np.full(spare, shares.kept_length / spread)
    return KeptMap(
        by_part, offset, whiteners, landmarks, np.array([responses.mean(axis=0), factors], "f4")
    )


def _steps(graph: Graph) -> sp.csr_array:
    """One step of a walk. A node with no neighbour gets zeros, which is the features' mean."""
    return sp.csr_array((step_chances(graph), graph.indices, graph.indptr), (graph.num_nodes,) * 2)


def _scales(sample: Parts, shares: Shares, dim: int) -> Parts:
    """A factor for each column of each part."""
    others = 1 - shares.likeness / 2  # where neighbours are alike, the context covers them
    weights, scales = _HOP_WEIGHTS | {"structure": shares.structure_weight}, {}
    for name, part in sample.items():
        variances = part.var(axis=0)
        if name != "structure" and is_narrow(len(variances), dim):  # there is room for every column
            variances = len(variances) * np.maximum(variances, 1e-4 * variances.max())
        else:  # a hop's mean is left at its natural size, which is smaller
            variances[:] = sample[name if name == "structure" else "own"].var(axis=0).sum()
        weight = 1 if name == "own" else others * weights[name]
        scales[name] = (weight / np.sqrt(np.maximum(variances, 1e-8))).astype(np.float32)
    return scales


def _whitener(part: np.ndarray) -> np.ndarray:
    axes, deviations = principal_axes(covariance_of(part), part.shape[1])
    return axes / np.maximum(deviations, 0.05 * deviations.max(initial=0))


def _directions(parts: Parts, whiteners: Parts) -> np.ndarray:
    """Rows of length one, in which the nearest neighbours count the most."""
    weights = {name: 1 if name in ("first", "incoming") else 0.5 for name in parts}
    return unit_rows(np.hstack([weights[n] * unit_rows(parts[n] @ whiteners[n]) for n in parts]))


def _landmarks(directions: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Typical nodes, by a few rounds of k-means on the sphere."""
    rng = np.random.default_rng(seed)
    landmarks = directions[np.resize(rng.permutation(len(directions)), count)]
    for _ in range(_LANDMARK_ROUNDS):
        nearest = (directions @ landmarks.T).argmax(axis=1)
        entries = np.ones(len(nearest), np.float32), (nearest, np.arange(len(nearest)))
        members = sp.csr_array(entries, (count, len(nearest)))
        landmarks = unit_rows(members @ directions + 1e-3 * landmarks)
    return landmarks


def _responses(directions: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return np.maximum(directions @ landmarks.T - _LEAST_COSINE, 0)
