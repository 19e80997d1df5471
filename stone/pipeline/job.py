"""What a run is asked to do. It can be checked before any heavy library is imported."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import stone
from stone.errors import StoneError
from stone.pipeline.keys import SHARED
from stone.settings import NetworkSettings, TopicSettings, check_protocol, preset, settings_of

DATA_FILES = ("edges", "features", "labels")
EXPORTS = ("graphml", "gexf")


@dataclass(frozen=True, kw_only=True)
class Job:
    """The keys of conf/config.yaml."""

    out: str
    dataset: dict[str, Any] = field(default_factory=lambda: {"name": "ring"})
    model: dict[str, Any] = field(default_factory=lambda: preset("graphstone"))
    model_name: str = "graphstone"
    eval: str = "paper"
    seed: int = 0
    threads: int | None = None
    device: str = "auto"
    load: str | None = None
    since: str | None = None
    nodes: list[str] | None = None
    export: str | None = None
    given: frozenset[str] = frozenset()  # the keys that were set by hand, such as "model.K"

    def check(self) -> None:
        check_protocol(self.eval)
        if "name" not in self.dataset:
            raise StoneError("dataset needs a name; see --help")
        if self.dataset["name"] == "file" and not self.dataset.get("edges"):
            raise StoneError("dataset=file needs a file of edges: add `edges=PATH`")
        if self.export not in (None, *EXPORTS):
            raise StoneError(f"export must be {' or '.join(EXPORTS)}, got {self.export!r}")
        kind = NetworkSettings if self._has_network else TopicSettings
        known = {setting.name for setting in fields(kind)} - set(SHARED)
        if unknown := sorted(set(self.model) - known):
            raise StoneError(f"model={self.model_name} has no setting {unknown[0]}")
        if not self.model_folder:  # a loaded model's settings count, and are checked as it is read
            self.check_questions(kind(**self._settings()).check())

    def check_questions(self, model: TopicSettings) -> None:
        """Refuse to ask about the roles of a model that has none."""
        asked = [key for key in ("since", "nodes", "export") if getattr(self, key)]
        if asked and not getattr(model, "structure", True):
            raise StoneError(
                f"{asked[0]} needs roles, and this model has none; "
                "use model=roles or model=graphstone"
            )

    @property
    def model_folder(self) -> str | None:
        """The saved model to apply. Roles compare only under one model, so ``since`` lends its."""
        if self.since and not self.load and "load" not in self.given:
            return str(Path(self.since, "model"))
        return self.load

    @property
    def title(self) -> str:
        return ", ".join(Path(path).name for path in self._paths("edges")) or self.dataset["name"]

    def inputs(self) -> list[str]:
        """The files and folders that the run reads."""
        paths = [path for key in DATA_FILES for path in self._paths(key)]
        earlier = self.since and str(Path(self.since, "roles.parquet"))
        return [path for path in (*paths, earlier, self.model_folder) if path]

    def estimator(self) -> Any:
        """The class that fits ``model``. The first call imports it."""
        return stone.GraphSTONE if self._has_network else stone.StructuralTopics

    def new_model(self) -> Any:
        return self.estimator()(**self._settings())

    def check_loaded(self, model: TopicSettings) -> None:
        """Refuse a loaded model of another kind, or one that lacks a setting asked for by name."""
        asked = {name: v for name, v in self.model.items() if f"model.{name}" in self.given}
        if "model" in self.given:
            asked |= {name: self.model.get(name) for name in ("encoder", "structure")}
        if "seed" in self.given:
            asked["seed"] = self.seed
        for name, value in asked.items():
            if (saved := getattr(model, name, None)) != value:
                raise StoneError(
                    f"the model in {self.model_folder} has {name}={saved}, not {value}: a loaded "
                    "model keeps its settings, so leave model and seed out, or fit a new one "
                    "with load=null"
                )
        self.check_questions(model)

    def without_effect(self, model: TopicSettings) -> list[str]:
        """A sentence for each thing that was typed and changes nothing."""
        reasons = {name: reason for reason, names in reversed(model.idle()) for name in names}
        notes = [
            f"`{name}` has no effect here ({reasons[name]})."
            for name in self.model
            if name in reasons and f"model.{name}" in self.given
        ]
        if self.model_folder and "model" in self.given:
            differ = [name for name, v in self.model.items() if getattr(model, name) != v]
            # Sizes are commonly changed within one kind of model.
            if own := [f"{n}={getattr(model, n)}" for n in differ if n not in ("K", "dim")]:
                notes.append(
                    f"model={self.model_name} has no effect: "
                    f"the loaded model keeps its own {', '.join(own)}."
                )
        return notes

    def resolved(self, model: TopicSettings) -> dict[str, Any]:
        """The configuration that was really used, with a loaded model's own settings.

        It leaves ``out`` unset, so that running it again does not replace these results.
        """
        used = settings_of(model, type(model))
        shared = {name: used.pop(name) for name in SHARED}
        questions = {"since": self.since, "nodes": self.nodes, "export": self.export}
        rest = {"eval": self.eval, **shared, "load": self.model_folder, **questions, "out": None}
        return {"dataset": self.dataset, "model": used, **rest}

    @property
    def _has_network(self) -> bool:
        return "encoder" in self.model

    def _settings(self) -> dict[str, Any]:
        return self.model | {name: getattr(self, name) for name in SHARED}

    def _paths(self, key: str) -> list[str]:
        value = self.dataset.get(key) or []
        return list(map(str, value if isinstance(value, list) else [value]))
