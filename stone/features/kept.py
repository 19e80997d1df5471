"""What the embedding keeps beside the network's output, which averaging would erase."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from stone.base import prefixed, under
from stone.features.reduction import for_blocks
from stone.features.shares import Shares, is_narrow, region_count, spare_likeness
from stone.features.smoothing import smoothed, step_matrix
from stone.graph import Graph
from stone.linalg.axes import covariance_of, principal_axes, unit_rows, with_width
from stone.linalg.products import multiply

Parts = dict[str, np.ndarray]  # each (nodes, columns)

_HOP_WEIGHTS = {"first": 0.6, "incoming": 0.6, "second": 0.5}  # against a node's own features
_LEAST_COSINE = 0.3  # a node answers only to the landmarks that are nearer than this
_LEAST_REGION_COSINE = 0.1  # regions are broad, so that a few labels reach them all
_REGION_AXES, _REGION_STEPS = 64, 4
_MOST_EQUALISED = 64  # columns of equal weight; a wider table's last axes are noise
_LANDMARK_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class _Averaged:
    """The rows of ``step @ values``, made when they are asked for, so that not all are held."""

    step: sp.csr_array
    values: np.ndarray

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return multiply(self.step[rows], self.values, threads=1)


Sources = dict[str, np.ndarray | _Averaged]


def gather_parts(
    own: np.ndarray | None,
    structure: np.ndarray | None,
    graph: Graph,
    heard: Graph,
    hops: bool,
    threads: int,
) -> Sources:
    """A node's own features, their mean at each hop, and its structure, whichever there are.

    ``heard`` is the graph that the network runs on. If that drops the directions of ``graph``,
    the first hop keeps them: out-neighbours and in-neighbours get a mean each.
    """
    parts: dict[str, np.ndarray | _Averaged | None] = {"own": own, "structure": structure}
    if own is not None and hops:
        step = step_matrix(heard)
        parts["first"] = first = multiply(step, own, threads)
        parts["second"] = _Averaged(step, first)
        if graph.directed and not heard.directed:
            incoming = sp.csr_array(graph.adjacency().T)
            turned = Graph(incoming.indptr, incoming.indices, graph.ids, incoming.data, True)
            parts["first"] = multiply(step_matrix(graph), own, threads)
            parts["incoming"] = multiply(step_matrix(turned), own, threads)
    return {name: part for name in sorted(parts) if (part := parts[name]) is not None}


def region_part(view: np.ndarray, heard: Graph, threads: int) -> Parts:
    """The leading axes of the network's input, smoothed. Only landmarks read this part."""
    width, everyone = min(view.shape[1], _REGION_AXES), np.arange(heard.num_nodes)
    region = smoothed(lambda slab: view[:, slab], width, heard, _REGION_STEPS, everyone, threads)
    return {"region": region}


@dataclass(frozen=True, eq=False)
class KeptMap:
    """One linear map of all the parts, then a non-linear layer in the dimensions that remain."""

    axes: Parts  # for each part, (its columns, outputs)
    offset: np.ndarray  # (outputs,), subtracted
    whiteners: Parts  # for each part that landmarks read
    landmarks: np.ndarray  # (count, whitened columns), each of length one
    spare: np.ndarray  # (2, count): the landmarks' mean responses, and their factors

    @property
    def reads_hops(self) -> bool:
        return "first" in self.axes

    @property
    def reads_regions(self) -> bool:
        return "region" in self.whiteners

    def __call__(self, parts: Sources, count: int, threads: int) -> np.ndarray:
        linear = len(self.offset)
        kept = np.empty((count, linear + len(self.landmarks)), np.float32)

        def fill(rows: slice) -> None:
            block = {name: part[rows] for name, part in parts.items()}
            mapped = sum(block[name] @ self.axes[name] for name in sorted(self.axes))
            kept[rows, :linear] = mapped - self.offset
            if len(self.landmarks):
                directions = _directions(block, self.whiteners)
                responses = _responses(directions, self.whiteners, self.landmarks)
                kept[rows, linear:] = (responses - self.spare[0]) * self.spare[1]

        for_blocks(fill, count, threads, "kept part")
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


def fit_kept(parts: Parts, shares: Shares, dim: int, seed: int, threads: int) -> KeptMap:
    """The principal axes of all the parts together, so that each gets the room that it fills."""
    sample = {name: part for name, part in parts.items() if name != "region"}
    width, scales = dim - shares.context, _scales(sample, shares, dim)
    regions = region_count(parts["own"].shape[1], dim, shares.likeness) if "region" in parts else 0
    rows = np.hstack([sample[name] * scales[name] for name in sample])
    linear = max(width - regions, 1) if regions else width
    axes, deviations = principal_axes(covariance_of(rows), linear)
    axes = axes * np.float32(shares.kept_length / np.maximum(np.linalg.norm(deviations), 1e-6))
    if "first" not in sample or not len(deviations):
        axes = with_width(axes, width)
    pieces = np.split(axes, np.cumsum([len(scale) for scale in scales.values()])[:-1])
    by_part = {n: scales[n][:, None] * piece for n, piece in zip(sample, pieces, strict=True)}
    offset = rows.mean(axis=0, dtype=np.float64).astype(np.float32) @ axes
    if (spare := width - axes.shape[1]) == 0:
        return KeptMap.linear(by_part, offset)

    length = shares.kept_length
    if regions:  # whitening would raise the noise that regions are there to avoid
        leading = {name: parts[name].shape[1] for name in ("own", "region")}
        whiteners = {n: np.eye(size, _REGION_AXES, dtype="f4") for n, size in leading.items()}
        length *= min(1, spare / axes.shape[1]) ** 0.5  # a few must not outweigh the other columns
    else:
        whiteners = {name: _whitener(part) for name, part in sample.items()}
    directions = _directions(parts, whiteners)
    landmarks = _landmarks(directions, spare, seed, threads)

    def moments(block: slice) -> np.ndarray:
        responses = _responses(directions[block], whiteners, landmarks)
        return np.array([powers.sum(axis=0, dtype="f8") for powers in (responses, responses**2)])

    means, squares = np.sum(for_blocks(moments, len(rows), threads, "landmarks"), 0) / len(rows)
    spread = np.sqrt(max((squares - means**2).sum(), 0.01))
    factors = np.full(spare, length / spread)
    return KeptMap(by_part, offset, whiteners, landmarks, np.array([means, factors], "f4"))


def _scales(sample: Parts, shares: Shares, dim: int) -> Parts:
    """A factor for each column of each part."""
    others = 1 - shares.likeness / 2  # where neighbours are alike, the context covers them
    weights, scales = _HOP_WEIGHTS | {"structure": shares.structure_weight}, {}
    trust = _trust(sample, shares, dim) if "first" in sample else 1
    for name, part in sample.items():
        variances = part.var(axis=0)
        if name != "structure" and is_narrow(len(variances), min(dim, 2 * _MOST_EQUALISED)):
            variances = len(variances) * np.maximum(variances, 1e-4 * variances.max())
        else:  # a hop's mean is left at its natural size, which is smaller
            variances[:] = sample[name if name == "structure" else "own"].var(axis=0).sum()
        weight = 1 if name == "own" else others * weights[name]
        scales[name] = (weight / np.sqrt(np.maximum(variances, 1e-8))).astype(np.float32)
        scales[name] *= 1 if name == "structure" else trust
    return scales


def _trust(sample: Parts, shares: Shares, dim: int) -> np.ndarray | int:
    """Factors that favour the columns on which neighbours agree, and keep the total variance."""
    own = sample["own"]
    if not (power := spare_likeness(own.shape[1], dim, shares.likeness)):
        return 1
    squares = np.maximum(np.einsum("ij,ij->j", own, own), 1e-12)
    agreement = np.clip(np.einsum("ij,ij->j", own, sample["first"]) / squares, 0.02, 1) ** power
    return np.sqrt(agreement / np.average(agreement, weights=squares))


def _whitener(part: np.ndarray) -> np.ndarray:
    axes, deviations = principal_axes(covariance_of(part), part.shape[1])
    return axes / np.maximum(deviations, 0.05 * deviations.max(initial=0))


def _directions(parts: Parts, whiteners: Parts) -> np.ndarray:
    """Rows of length one, in which the nearest neighbours count the most."""
    weights = {n: 1 if n in ("first", "incoming", "region") else 0.5 for n in sorted(whiteners)}
    return unit_rows(np.hstack([weights[n] * unit_rows(parts[n] @ whiteners[n]) for n in weights]))


def _landmarks(directions: np.ndarray, count: int, seed: int, threads: int) -> np.ndarray:
    """Typical nodes, by a few rounds of k-means on the sphere."""
    rng = np.random.default_rng(seed)
    landmarks = directions[np.resize(rng.permutation(len(directions)), count)]

    def nearest_to(rows: slice) -> np.ndarray:
        return (directions[rows] @ landmarks.T).argmax(axis=1)

    for _ in range(_LANDMARK_ROUNDS):
        nearest = np.concatenate(for_blocks(nearest_to, len(directions), threads, "landmarks"))
        entries = np.ones(len(nearest), np.float32), (nearest, np.arange(len(nearest)))
        members = sp.csr_array(entries, (count, len(nearest)))
        landmarks = unit_rows(members @ directions + 1e-3 * landmarks)
    return landmarks


def _responses(directions: np.ndarray, whiteners: Parts, landmarks: np.ndarray) -> np.ndarray:
    least = _LEAST_REGION_COSINE if "region" in whiteners else _LEAST_COSINE
    return np.maximum(directions @ landmarks.T - least, 0)
