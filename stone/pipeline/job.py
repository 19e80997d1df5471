"""What a run is asked to do. It can be checked before any heavy library is imported."""

from dataclasses import dataclass, field, fields
from typing import Any

import stone
from stone.errors import StoneError
from stone.settings import NetworkSettings, TopicSettings, check_protocol, preset, settings_of

_SHARED = ("seed", "threads", "device")  # top-level keys that are also settings of the model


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
    given: frozenset[str] = frozenset()  # the keys that were set by hand, such as "model.K"

    def check(self) -> None:
        check_protocol(self.eval)
        if "name" not in self.dataset:
            raise StoneError("dataset needs a name; see --help")
        kind = NetworkSettings if self._has_network else TopicSettings
        known = {setting.name for setting in fields(kind)} - set(_SHARED)
        if unknown := sorted(set(self.model) - known):
            raise StoneError(f"model={self.model_name} has no setting {unknown[0]}")
        if not self.load:  # a loaded model's own settings count, and are checked when it is read
            kind(**self._settings()).check()

    def new_model(self) -> Any:
        return (stone.GraphSTONE if self._has_network else stone.StructuralTopics)(
            **self._settings()
        )

    def demands(self) -> dict[str, Any]:
        """The settings that were asked for by name, which a loaded model must therefore have."""
        asked = {name: v for name, v in self.model.items() if f"model.{name}" in self.given}
        if "model" in self.given:  # sizes are commonly changed within one kind of model
            kind = {name: v for name, v in self.model.items() if name not in ("K", "dim")}
            asked = {"encoder": None} | kind | asked
        return asked | ({"seed": self.seed} if "seed" in self.given else {})

    def resolved(self, model: TopicSettings) -> dict[str, Any]:
        """The configuration that was really used, with a loaded model's own settings."""
        used = settings_of(model, type(model))
        shared = {name: used.pop(name) for name in _SHARED}
        rest = {"eval": self.eval, **shared, "load": self.load, "out": self.out}
        return {"dataset": self.dataset, "model": used, **rest}

    @property
    def _has_network(self) -> bool:
        return "encoder" in self.model

    def _settings(self) -> dict[str, Any]:
        return self.model | {name: getattr(self, name) for name in _SHARED}
