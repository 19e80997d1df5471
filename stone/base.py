"""What the two estimators share: checking, thread limits, saving and loading."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from stone import walk
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.convert import as_graph
from stone.runtime import distributed, store
from stone.settings import TopicSettings, settings_of

if TYPE_CHECKING:
    from stone.roles.analysis import Analysis

State = tuple[dict[str, Any], dict[str, np.ndarray]]  # what goes to JSON, and the arrays
_MACHINE_SETTINGS = ("threads", "device")  # they describe a computer, so they are not saved


class Estimator(TopicSettings, BaseEstimator, ABC):
    directed_: bool

    def fit(self, graph: Any, y: None = None) -> Self:
        """Learn from a graph. Labels are never read."""
        self.fit_analyse(graph)
        return self

    def fit_analyse(self, graph: Any) -> Analysis:
        """Fit, and return the graph's embeddings and roles, which fitting has already computed."""
        self.check().check_device()
        graph = _with_enough_nodes(graph)
        if graph.num_edges == 0:
            raise StoneError("the graph has no edges, so it has no structure to learn from")
        self.__dict__.pop("directed_", None)  # a fit that is cut short must not look finished
        with _one_blas_thread():
            analysis = self._fit(graph)
        self._mark_fitted(graph.directed)
        return analysis

    def analyse(self, graph: Any) -> Analysis:
        """The embeddings and roles of any graph, seen or not, in one pass."""
        self._check_fitted()
        self.check().check_device()
        graph = _with_enough_nodes(graph)
        if graph.directed != self.directed_:
            kind = "a directed" if self.directed_ else "an undirected"
            raise StoneError(
                f"the model was fitted on {kind} graph; "
                f"read this one with directed={str(self.directed_).lower()}"
            )
        with _one_blas_thread():
            return self._analyse(graph)

    def check_device(self) -> None:
        """Raise a ``StoneError`` that says what is missing if ``device`` cannot be used."""
        walk.resolve_device(self.device)

    def save(self, folder: store.PathLike) -> None:
        """Write the model to a folder, as JSON and safetensors."""
        self._check_fitted()
        learned, arrays = self._state()
        description = {
            "class": type(self).__name__,
            "settings": self._fitted_settings,
            "directed": self.directed_,
            "learned": learned,
        }
        store.write_model(folder, description, arrays)

    @classmethod
    def load(cls, folder: store.PathLike) -> Self:
        """Read a model that ``save`` or a run wrote."""
        description, arrays = store.read_model(folder)
        if (saved := description["class"]) != cls.__name__:
            raise StoneError(f"{folder} holds a {saved}; open it with stone.{saved}.load")
        if description["format_version"] == 1:
            cls._from_format_1(description["settings"], description["learned"], arrays)
        model = cls(**description["settings"]).check()
        model._mark_fitted(description["directed"])
        model._restore(description["learned"], arrays)
        return model

    @classmethod
    def _from_format_1(
        cls, settings: dict[str, Any], learned: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> None:
        """Rewrite, in place, what format 1 saved as today's format would have saved it."""

    def _model_settings(self) -> dict[str, Any]:
        settings = settings_of(self, type(self))
        return {name: value for name, value in settings.items() if name not in _MACHINE_SETTINGS}

    def _mark_fitted(self, directed: bool) -> None:
        self.directed_, self._fitted_settings = directed, self._model_settings()

    def _check_fitted(self) -> None:
        check_is_fitted(self, "directed_")
        for name, value in self._model_settings().items():
            if value != (fitted := self._fitted_settings[name]):
                raise StoneError(f"{name} was {fitted} in fitting and is now {value}; fit again")

    @abstractmethod
    def _fit(self, graph: Graph) -> Analysis: ...

    @abstractmethod
    def _analyse(self, graph: Graph) -> Analysis: ...

    @abstractmethod
    def _state(self) -> State: ...

    @abstractmethod
    def _restore(self, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> None: ...


def _with_enough_nodes(graph: Any) -> Graph:
    graph = as_graph(graph)
    if graph.num_nodes < distributed.size():
        raise StoneError(f"the graph has {graph.num_nodes} nodes; each process needs at least one")
    return graph


def _one_blas_thread() -> Any:
    """The heavy work has threads of its own. BLAS's only spin, which on a busy machine is slow."""
    return threadpool_limits(1, "blas")


def prefixed(prefix: str, arrays: dict[str, Any]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": np.asarray(array) for name, array in arrays.items()}


def under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Undo ``prefixed``."""
    start = f"{prefix}."
    return {key.removeprefix(start): v for key, v in arrays.items() if key.startswith(start)}
