"""What the two estimators share: scikit-learn's methods, row order, saving and loading."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from stone import walk
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.convert import as_graph
from stone.runtime import distributed, store
from stone.runtime.folders import PathLike
from stone.runtime.imports import postponed
from stone.runtime.threads import one_blas_thread
from stone.settings import TopicSettings, settings_of

with postponed("scipy.stats"):  # which takes half a second
    from sklearn.base import BaseEstimator
    from sklearn.utils import Tags, TransformerTags
    from sklearn.utils.validation import check_is_fitted

State = tuple[dict[str, Any], dict[str, np.ndarray]]  # what goes to JSON, and the arrays
_MACHINE_SETTINGS = ("threads", "device")  # they describe a computer, so they are not saved
_NO_ROLES = "this model has no structural view, so it has no roles; fit one with `structure=true`"


class Findings(Protocol):
    """What a model says about one graph, as far as this module reads it."""

    @property
    def embeddings(self) -> pd.DataFrame: ...

    @property
    def roles(self) -> Any: ...

    def take(self, positions: np.ndarray) -> Self: ...


Found = TypeVar("Found", bound=Findings)


class Estimator(TopicSettings, BaseEstimator, ABC, Generic[Found]):
    """A scikit-learn transformer whose input is one whole graph, and whose output has a row a node.

    Rows follow the graph's own node order if it is in memory and has one, and else the sorted ids.
    ``clone``, ``get_params``, ``set_params`` and the first step of a ``Pipeline`` work as usual.
    Whatever splits its input by rows or columns cannot apply to a graph: ``cross_val_score``,
    ``GridSearchCV``, ``ColumnTransformer`` and ``check_estimator``. Use those on the output.
    """

    directed_: bool

    def fit(self, graph: Any, y: Any = None) -> Self:
        """Learn from a graph. Labels are never read."""
        self.fit_analyse(graph)
        return self

    def transform(self, graph: Any) -> pd.DataFrame:
        """A row for each node of any graph, seen or not.

        ``StructuralTopics`` gives memberships, as (nodes, K), and ``GraphSTONE`` gives embeddings,
        as (nodes, dim).
        """
        return self._output(self.analyse(graph))

    def fit_transform(self, graph: Any, y: Any = None) -> pd.DataFrame:
        """``fit`` and ``transform``, for the cost of ``fit``."""
        return self._output(self.fit_analyse(graph))

    def predict(self, graph: Any) -> pd.Series:
        """Each node's role, or -1 for a node with no edge."""
        return _roles_of(self.analyse(graph)).role

    def fit_predict(self, graph: Any, y: Any = None) -> pd.Series:
        """``fit`` and ``predict``, for the cost of ``fit``."""
        return _roles_of(self.fit_analyse(graph)).role

    def describe(self, graph: Any = None) -> pd.DataFrame:
        """A row a role: its name, rule, size, usual measurements and example nodes.

        The figures and examples are those of ``graph``, or else of the fitted graph.
        """
        self._check_fitted()
        if (table := self._role_table()) is None:
            raise StoneError(_NO_ROLES)
        return table.copy() if graph is None else _roles_of(self.analyse(graph)).table

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns of ``transform``. A graph has no columns, so the argument is not read."""
        self._check_fitted()
        return np.array(self._output_names(), dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept "default" or "pandas". Both give a pandas frame, whose index holds the ids."""
        if transform not in (None, "default", "pandas"):
            raise StoneError(
                f"transform={transform!r} would drop the index, which holds the node ids; "
                "use 'pandas', and convert the result after reset_index()"
            )
        return self

    def fit_analyse(self, graph: Any) -> Found:
        """Fit, and return the graph's embeddings and roles, which fitting has already computed."""
        self.check().check_device()
        graph = _with_enough_nodes(graph)
        if graph.num_edges == 0:
            raise StoneError("the graph has no edges, so it has no structure to learn from")
        self.__dict__.pop("directed_", None)  # a fit that is cut short must not look finished
        analysis = _in_own_order(self._fit, graph)
        self._mark_fitted(graph.directed)
        return analysis

    def analyse(self, graph: Any) -> Found:
        """The embeddings and roles of any graph, seen or not, in one pass."""
        self._check_fitted()
        self.check().check_device()
        graph = _with_enough_nodes(graph)
        if graph.directed != self.directed_:
            kind = "a directed" if self.directed_ else "an undirected"
            raise StoneError(
                f"the model was fitted on {kind} graph; "
                f"read this one with `directed={str(self.directed_).lower()}`"
            )
        return _in_own_order(self._analyse, graph)

    def check_device(self) -> None:
        """Raise a ``StoneError`` that says what is missing if ``device`` cannot be used."""
        walk.resolve_device(self.device)

    def devices(self) -> dict[str, tuple[str, str]]:
        """For each stage that could use a GPU, the device that it does use, and why."""
        return {"walks": walk.choose_device(self.device)}

    def notes(self, graph: Graph) -> list[str]:
        """Sentences on what the fitted model does with this graph's data, for a run's summary."""
        return []

    def save(self, folder: PathLike) -> None:
        """Write the model to a folder, as JSON and safetensors."""
        self._check_fitted()
        learned, arrays = self._state()
        description = {
            "class": self._family(),
            "settings": self._fitted_settings,
            "directed": self.directed_,
            "learned": learned,
        }
        store.write_model(folder, description, arrays)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Read a model that ``save`` or a run wrote. A subclass's model opens in its parent too."""
        description, arrays = store.read_model(folder)
        saved = description["class"]
        if saved not in (cls._family(), cls.__name__):  # format 1 names a subclass itself
            home = "stone." if saved in ("GraphSTONE", "StructuralTopics") else ""
            raise StoneError(f"{folder} holds a {saved}; open it with {home}{saved}.load")
        settings = description["settings"]
        if description["format_version"] == 1:
            cls._from_format_1(settings, description["learned"], arrays)
        if extra := sorted(set(settings) - {setting.name for setting in fields(cls)}):
            raise StoneError(
                f"{folder} was saved by a subclass of {saved} that adds the setting {extra[0]}; "
                "open it with that class's load"
            )
        model = cls(**settings).check()
        model._mark_fitted(description["directed"])
        model._restore(description["learned"], arrays)
        return model

    def is_saved_in(self, folder: PathLike) -> bool:
        """Whether the model in a folder has learned exactly what this one has."""
        self._check_fitted()
        saved, own = store.read_model(folder)[1], self._state()[1]
        return saved.keys() == own.keys() and all(
            np.array_equal(saved[name], own[name], equal_nan=True) for name in own
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags

    @classmethod
    def _family(cls) -> str:
        """The name of the package's own estimator that this class is, or is derived from."""
        return next(kind.__name__ for kind in cls.__mro__ if Estimator in kind.__bases__)

    def _output(self, analysis: Found) -> pd.DataFrame:
        return analysis.embeddings

    def _output_names(self) -> list[str]:
        return [f"dim_{number}" for number in range(self.dim)]

    @abstractmethod
    def _role_table(self) -> pd.DataFrame | None:
        """The roles of the fitted graph, if the model has any."""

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
    def _fit(self, graph: Graph) -> Found: ...

    @abstractmethod
    def _analyse(self, graph: Graph) -> Found: ...

    @abstractmethod
    def _state(self) -> State: ...

    @abstractmethod
    def _restore(self, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> None: ...


def _with_enough_nodes(graph: Any) -> Graph:
    graph = as_graph(graph)
    if graph.num_nodes < distributed.size():
        raise StoneError(f"the graph has {graph.num_nodes} nodes; each process needs at least one")
    return graph


def _in_own_order(work: Callable[[Graph], Found], graph: Graph) -> Found:
    """Work in the order of the ids, so that values never depend on the order of the rows."""
    with one_blas_thread():
        if graph.order is None:
            return work(graph)
        return work(replace(graph, order=None)).take(graph.order)


def _roles_of(analysis: Findings) -> Any:
    if analysis.roles is None:
        raise StoneError(_NO_ROLES)
    return analysis.roles


def prefixed(prefix: str, arrays: dict[str, Any]) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": np.asarray(array) for name, array in arrays.items()}


def under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Undo ``prefixed``."""
    start = f"{prefix}."
    return {key.removeprefix(start): v for key, v in arrays.items() if key.startswith(start)}
