"""From a graph to the network's inputs, and from its output to the embedding."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from stone.base import State, prefixed, under
from stone.errors import StoneError
from stone.features import sources
from stone.features.encoding import Encoding, fit_encoding
from stone.features.reduction import damping, feature_axes, reduce_rows, smoothed_axes
from stone.features.scaling import Scaling, fit_scaling, fitting_rows
from stone.features.shares import STRUCTURE_INPUTS, Shares, choose_shares, tightness
from stone.graph import Graph
from stone.linalg.axes import with_width
from stone.linalg.rows import Matrix
from stone.roles import Analysis
from stone.runtime.threads import resolve_threads
from stone.settings import NetworkSettings

_ARRAYS = ("patterns", "columns", "axes", "offset")


@dataclass(frozen=True, eq=False)
class Inputs:
    views: list[Matrix]  # one input for each of the encoder's views
    node_topics: np.ndarray | None  # what Eq. 3 compares
    kept: list[np.ndarray]  # the embedding's columns that go round the network


@dataclass(eq=False)
class InputMap:
    """Everything learned about the inputs. It applies unchanged to a graph it has not seen."""

    source: str  # "given", or the ``features`` setting that stands in for them
    layout: Shares = field(default_factory=lambda: Shares(0))
    encoding: Encoding | None = None  # of given features
    patterns: np.ndarray | None = None
    columns: np.ndarray | None = None  # the ones in use, where the features are very wide
    scaling: Scaling | None = None
    axes: np.ndarray | None = None  # (F, network input + own), with ``offset`` subtracted after
    offset: np.ndarray | None = None

    @classmethod
    def fit(
        cls, graph: Graph, structure: Analysis | None, settings: NetworkSettings
    ) -> tuple["InputMap", Inputs]:
        source = settings.features
        if source == "auto":
            source = "patterns" if graph.features is None else "given"
        self = cls(source)
        if source == "given":
            self.encoding = fit_encoding(graph)
        if source == "patterns":
            self.patterns = sources.common_patterns(graph, settings)
        features = self._raw(graph, structure, settings)
        sample = fitting_rows(features, settings.seed)
        if features.shape[1] > sources.MOST_COLUMNS:
            self.columns = sources.common_columns(features[sample])
            features = features[:, self.columns]
        if settings.feature_scaling == "balanced":
            self.scaling = fit_scaling(features, sample)
        if settings.reduce_to is None:
            self.layout = choose_shares(settings, features.shape[1], None, source == "given")
        else:
            self._fit_reduction(graph, features, sample, settings, settings.reduce_to)
        return self, self._inputs(graph, features, structure, settings)

    def apply(self, graph: Graph, structure: Analysis | None, settings: NetworkSettings) -> Inputs:
        return self._inputs(graph, self._raw(graph, structure, settings), structure, settings)

    def check(self, graph: Graph, settings: NetworkSettings) -> None:
        """Refuse features that differ from the fitted ones, before any work is done."""
        if self.encoding:
            self.encoding.check(graph)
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
        if self.source == "topics" and structure and structure.roles:
            return sources.topic_features(structure.roles)
        if self.source == "random":
            return sources.random_bits(graph, settings.seed)
        return sources.degree_features(graph)

    def _scale(self, features: Matrix, settings: NetworkSettings) -> Matrix:
        if self.scaling:
            return self.scaling(features)
        if settings.feature_scaling == "rows":
            return normalize(features.astype(np.float64), copy=False).astype(np.float32)
        return features.copy()

    def _project(
        self, features: Matrix, settings: NetworkSettings, axes: Any, offset: Any
    ) -> np.ndarray:
        threads = resolve_threads(settings.threads)
        return reduce_rows(
            features, lambda rows: self._scale(rows, settings), axes, offset, threads
        )

    def _fit_reduction(
        self,
        graph: Graph,
        features: Matrix,
        sample: np.ndarray,
        settings: NetworkSettings,
        reduce_to: int,
    ) -> None:
        width = max(reduce_to, settings.dim)
        scaled = self._scale(features[sample], settings)
        axes, offset = feature_axes(scaled, width + reduce_to, settings.seed)
        reduced = self._project(features, settings, axes, offset)
        rank, threads = reduced.shape[1], resolve_threads(settings.threads)
        rotation, agreement = smoothed_axes(
            reduced, graph, sample, min(width, max(rank, 1)), tightness(settings.dim), threads
        )
        self.layout = choose_shares(settings, rank, agreement, self.source == "given")

        def with_spread(matrix: np.ndarray, spread: float) -> np.ndarray:
            lengths = np.square(reduced[sample] @ matrix).sum(axis=1)
            return matrix * np.float32(spread / max(np.sqrt(lengths.mean()), 1e-6))

        own = rotation[:, : self.layout.own]
        own = own / np.maximum(np.linalg.norm(own, axis=0), 1e-9)  # not whitened
        both = np.hstack([with_spread(rotation, 1), with_spread(own, self.layout.own_weight)])
        self.axes, self.offset = axes @ both, offset @ both

    def _inputs(
        self, graph: Graph, features: Matrix, structure: Analysis | None, settings: NetworkSettings
    ) -> Inputs:
        kept = []
        if self.axes is None:
            views = [self._scale(features, settings)]
        else:
            reduced = self._project(features, settings, self.axes, self.offset)
            shared, own = np.hsplit(reduced, [reduced.shape[1] - self.layout.own])
            views = [shared * (damping(graph) if settings.start == "smoothing" else 1)]
            kept.append(own.copy())
        if not (structure and structure.roles):
            return Inputs(views, None, kept)

        embedded, topics = structure.embeddings.to_numpy(), structure.roles.memberships.to_numpy()
        view = sources.topic_features(structure.roles)
        if self.layout.structure:
            view = np.hstack([view, with_width(embedded, STRUCTURE_INPUTS)])
            kept.append(with_width(embedded, self.layout.structure) * self.layout.structure_weight)
        if settings.encoder == "multiview":
            views.append(np.ascontiguousarray(view))
        elif sp.issparse(views[0]):
            views = [sp.hstack([views[0], sp.csr_array(view)], "csr")]
        else:
            views = [np.hstack([views[0], view])]
        if settings.affinity_floor is not None:
            floor = np.full((len(topics), 1), settings.affinity_floor, np.float32)
            topics = np.sqrt(np.hstack([np.maximum(topics, 0), floor]))
        return Inputs(views, np.array(topics, order="C"), kept)

    def state(self) -> State:
        learned = {"source": self.source, "encoding": self.encoding and self.encoding.state()}
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        scaling = prefixed("scaling", vars(self.scaling)) if self.scaling else {}
        return learned | {"layout": vars(self.layout)}, arrays | scaling

    @classmethod
    def restore(cls, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> "InputMap":
        scaling = under("scaling", arrays)
        values: dict[str, Any] = learned | {name: arrays.get(name) for name in _ARRAYS}
        values["layout"] = Shares(**learned["layout"])
        values["encoding"] = learned["encoding"] and Encoding.restore(learned["encoding"])
        return cls(**values, scaling=Scaling(**scaling) if scaling else None)
