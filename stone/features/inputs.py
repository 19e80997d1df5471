"""From a graph to the network's inputs, and from its output to the embedding."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from stone.base import State, prefixed, under
from stone.errors import StoneError
from stone.features import sources
from stone.features.encoding import Encoding, fit_encoding
from stone.features.evidence import COMPARED, Evidence, weigh_evidence
from stone.features.kept import KeptMap, fit_kept, gather_parts, region_part
from stone.features.position import fingerprint, positions
from stone.features.reduction import Scaled, damping, feature_axes, smoothed_axes
from stone.features.scaling import Scaling, fit_scaling, fitting_rows
from stone.features.shares import Shares, choose_shares, region_count, tightness
from stone.graph import Graph
from stone.linalg.axes import with_width
from stone.linalg.rows import Matrix
from stone.roles import Analysis, Roles
from stone.runtime.threads import resolve_threads
from stone.settings import NetworkSettings

_ARRAYS = ("patterns", "columns", "axes", "offset")
_STRUCTURE_INPUTS = 16  # dimensions of the structural embedding that the structural view reads


@dataclass(frozen=True, eq=False)
class Inputs:
    graph: Graph  # whose out-neighbours each node hears from
    views: list[Matrix]  # one input for each of the encoder's views
    node_topics: np.ndarray | None  # what Eq. 3 compares
    kept: np.ndarray  # the embedding's columns that do not come from the network


@dataclass(eq=False)
class InputMap:
    """Everything learned about the inputs. It applies unchanged to a graph it has not seen."""

    source: str  # "given", or the ``features`` setting that stands in for them
    shares: Shares = field(default_factory=lambda: Shares(0))
    encoding: Encoding | None = None  # of given features
    fingerprint: str | None = None  # of the one graph that positions describe
    patterns: np.ndarray | None = None
    columns: np.ndarray | None = None  # the ones in use, where the features are very wide
    scaling: Scaling | None = None
    axes: np.ndarray | None = None  # (F, network input + own), with ``offset`` subtracted after
    offset: np.ndarray | None = None
    own: int = 0  # the last of those columns, which ``kept`` reads
    kept: KeptMap | None = None

    @classmethod
    def fit(
        cls, graph: Graph, structure: Analysis | None, settings: NetworkSettings
    ) -> tuple["InputMap", Inputs]:
        source, heard = settings.features, _heard(graph, settings)
        if source == "auto":
            source = "patterns" if graph.features is None else "given"
        self = cls(source)
        if source == "given":
            self.encoding = fit_encoding(graph)
        if source == "patterns":
            self.patterns = sources.common_patterns(graph, settings)
        if source == "position":
            self.fingerprint = fingerprint(graph)
        features = self._raw(graph, structure, settings)
        sample = fitting_rows(features, settings.seed)
        if features.shape[1] > sources.MOST_COLUMNS:
            self.columns = sources.common_columns(features[sample])
            features = features[:, self.columns]
        if settings.feature_scaling == "balanced" and source != "position":
            indicators = self.encoding.indicators if self.encoding and self.columns is None else 0
            self.scaling = fit_scaling(features, sample, indicators)
        prepared = self._prepared(features, settings)
        if isinstance(prepared, Scaled):
            seen = self._scale(features[sample], settings)
            del features
            self._fit_reduction(heard, prepared, seen, sample, settings)
        else:
            self.shares = choose_shares(settings, source, features.shape[1], Evidence(1))
        return self, self._inputs(graph, heard, prepared, structure, settings, sample)

    def apply(self, graph: Graph, structure: Analysis | None, settings: NetworkSettings) -> Inputs:
        prepared = self._prepared(self._raw(graph, structure, settings), settings)
        return self._inputs(graph, _heard(graph, settings), prepared, structure, settings)

    def check(self, graph: Graph, settings: NetworkSettings) -> None:
        """Refuse a graph that the model does not apply to, before any work is done."""
        if self.encoding:
            self.encoding.check(graph)
        elif self.fingerprint and self.fingerprint != fingerprint(graph):
            raise StoneError(
                "a model fitted with `features=position` describes where nodes lie in that one "
                "graph, and this graph's edges differ; fit a new model on this graph, or use "
                "`features=auto`, which applies to unseen graphs"
            )
        elif settings.features == "auto" and graph.features is not None:
            raise StoneError(
                "the model was fitted without node features and cannot use this graph's; "
                "leave them out, or fit a new model"
            )

    def _raw(self, graph: Graph, structure: Analysis | None, settings: NetworkSettings) -> Matrix:
        if self.encoding:
            features = self.encoding.apply(graph)
            return features if self.columns is None else features[:, self.columns]
        if self.patterns is not None:
            return sources.pattern_bits(graph, settings, self.patterns)
        if self.source == "position":
            return positions(graph, settings.dim, settings.seed, resolve_threads(settings.threads))
        if self.source == "topics" and structure and structure.roles:
            return sources.topic_features(structure.roles)
        if self.source == "random":
            return sources.random_bits(graph, settings.seed)
        return sources.degree_features(graph)

    def _scale(self, features: Matrix, settings: NetworkSettings) -> Matrix:
        if self.scaling:
            return self.scaling(features)
        if settings.feature_scaling == "rows":
            from sklearn.preprocessing import normalize

            return normalize(features.astype(np.float64), copy=False).astype(np.float32)
        return features.copy()

    def _prepared(self, features: Matrix, settings: NetworkSettings) -> Matrix | Scaled:
        """The network's input itself or, where that is a reduction, what it is made from."""
        if settings.reduce_to is None:
            return self._scale(features, settings)
        scale = partial(self._scale, settings=settings)
        return Scaled(features, scale, resolve_threads(settings.threads))

    def _fit_reduction(
        self,
        graph: Graph,
        scaled: Scaled,
        seen: Matrix,
        sample: np.ndarray,
        settings: NetworkSettings,
    ) -> None:
        """``seen`` holds the ``sample``'s scaled features."""
        reduce_to, threads = settings.reduce_to or 0, resolve_threads(settings.threads)
        width = max(reduce_to, settings.dim)
        axes, offset, deviations = feature_axes(seen, width + reduce_to, settings.seed, threads)
        reduced, rank = scaled.reduced(axes, offset), len(offset)
        if self.encoding:
            evidence = weigh_evidence(
                reduced(slice(COMPARED)), graph, sample, settings.seed, threads
            )
        else:  # stand-ins say nothing of how alike neighbours are, and positions are so by design
            evidence = Evidence(float(self.source == "position"))
        self.shares = choose_shares(settings, self.source, rank, evidence)
        width, tight = min(width, max(rank, 1)), tightness(settings.dim)
        rotation = smoothed_axes(reduced, rank, graph, sample, width, self.shares, tight, threads)
        spread = np.linalg.norm(deviations[:, None] * rotation)  # of the sample, on these axes
        self.own = min(rank, settings.dim) if self.encoding and settings.own_share else 0
        both = np.hstack([rotation / max(spread, 1e-6), np.eye(rank, self.own)], dtype=np.float32)
        self.axes, self.offset = axes @ both, offset @ both

    def _inputs(
        self,
        graph: Graph,
        heard: Graph,
        prepared: Matrix | Scaled,
        structure: Analysis | None,
        settings: NetworkSettings,
        sample: np.ndarray | None = None,
    ) -> Inputs:
        """With a ``sample`` of the nodes, this also learns what to keep."""
        view: Any = prepared
        own = None
        if isinstance(prepared, Scaled):
            assert self.axes is not None and self.offset is not None
            cut = len(self.offset) - self.own
            columns = prepared.reduced(self.axes, self.offset)
            view = np.ascontiguousarray(columns(slice(cut)))
            own = np.ascontiguousarray(columns(slice(cut, None))) if self.own else None
            del columns
            prepared.release()
            if self.shares.damping:
                view *= damping(heard, self.shares.damping)
        if sample is None:
            keeps_structure = self.kept is not None and "structure" in self.kept.axes
            regions = self.kept is not None and self.kept.reads_regions
        else:
            regions = region_count(self.own, settings.dim, self.shares.likeness) > 0
            keeps_structure = settings.structure_share > 0 and self.shares.context < settings.dim
        embedded = structure.embeddings.to_numpy() if structure and keeps_structure else None

        hops, threads = self.kept is None or self.kept.reads_hops, resolve_threads(settings.threads)
        parts = gather_parts(own, embedded, graph, heard, hops, threads)
        if regions:
            parts |= region_part(view, heard, threads)
        if sample is not None and parts:
            chosen = slice(None) if len(sample) == graph.num_nodes else sample
            rows = {name: part[chosen] for name, part in parts.items()}
            self.kept = fit_kept(rows, self.shares, settings.dim, settings.seed, threads)
        spare = graph.num_nodes, settings.dim - self.shares.context
        kept = (
            self.kept(parts, graph.num_nodes, threads) if self.kept else np.zeros(spare, np.float32)
        )
        if not (structure and structure.roles):
            return Inputs(heard, [view], None, kept)
        views = _with_structural_view(view, structure.roles, embedded, settings)
        return Inputs(heard, views, _compared(structure.roles, settings), kept)

    def state(self) -> State:
        learned = {name: getattr(self, name) for name in ("source", "fingerprint", "own")}
        learned |= {
            "shares": vars(self.shares),
            "encoding": self.encoding and self.encoding.state(),
        }
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        arrays |= prefixed("scaling", vars(self.scaling)) if self.scaling else {}
        return learned, arrays | (prefixed("kept", self.kept.arrays()) if self.kept else {})

    @classmethod
    def restore(cls, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> "InputMap":
        scaling, kept = under("scaling", arrays), under("kept", arrays)
        values: dict[str, Any] = learned | {name: arrays.get(name) for name in _ARRAYS}
        values["shares"] = Shares(**learned["shares"])
        values["encoding"] = learned["encoding"] and Encoding.restore(learned["encoding"])
        values["scaling"] = Scaling(**scaling) if scaling else None
        return cls(**values, kept=KeptMap.restore(kept) if kept else None)


def _heard(graph: Graph, settings: NetworkSettings) -> Graph:
    return graph.undirected() if settings.neighbours == "both" else graph


def _with_structural_view(
    features: Matrix, roles: Roles, embedded: np.ndarray | None, settings: NetworkSettings
) -> list[Matrix]:
    parts = [roles.anchor_shares, roles.memberships.to_numpy()]
    if embedded is not None:
        leading = embedded[:, :_STRUCTURE_INPUTS]
        parts += [leading, with_width(leading[:, :0], _STRUCTURE_INPUTS - leading.shape[1])]
    view = np.ascontiguousarray(np.hstack(parts))
    if settings.encoder == "multiview":
        return [features, view]
    if sp.issparse(features):
        return [sp.hstack([features, sp.csr_array(view)], "csr")]
    return [np.hstack([features, view])]


def _compared(roles: Roles, settings: NetworkSettings) -> np.ndarray:
    topics = roles.memberships.to_numpy()
    if settings.affinity_floor is not None:
        floor = np.full((len(topics), 1), settings.affinity_floor, np.float32)
        topics = np.sqrt(np.hstack([np.maximum(topics, 0), floor]))
    return np.array(topics, order="C")
