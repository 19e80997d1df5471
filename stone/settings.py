"""Every model setting: its default, its meaning and the values it may take.

This module is light on purpose, so that a bad setting is refused before torch is imported.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from stone.errors import StoneError

MAX_ROLES = 200
MAX_LENGTH = 19  # held equal to the kernel's by a test, since loading the kernel is slow
MAX_WALKS = 1_000_000
ROUND = 20  # training steps between looks at the loss
PROTOCOLS = ("paper", "public", "inductive", "links", "none")


def _setting(default: Any, allowed: str, holds: Callable[[Any], bool], *also: Any) -> Any:
    spelled = " or ".join([allowed, *("null" if value is None else value for value in also)])
    return field(
        default=default, metadata={"allowed": spelled, "holds": lambda v: v in also or holds(v)}
    )


def _within(kind: Any, low: float, high: float) -> Callable[[Any], bool]:
    return lambda v: isinstance(v, kind) and not isinstance(v, bool) and low <= v <= high


def _whole(default: Any, low: int, high: int, *also: Any) -> Any:
    allowed = f"a whole number from {low} to {high:,}"
    return _setting(default, allowed, _within(Integral, low, high), *also)


def _number(default: Any, low: float, high: float, *also: Any) -> Any:
    return _setting(default, f"a number from {low:g} to {high:g}", _within(Real, low, high), *also)


def _choice(*options: str) -> Any:
    return _setting(options[0], "one of " + ", ".join(options), lambda v: v in options)


def _switch(default: bool) -> Any:
    return _setting(default, "true or false", lambda v: isinstance(v, bool))


@dataclass(repr=False, eq=False, kw_only=True)
class TopicSettings:
    """The settings of ``StructuralTopics``. docs/settings.md explains each one."""

    K: int | str = _whole(5, 1, MAX_ROLES, "auto")
    dim: int = _whole(64, 1, 4096)
    num_walks: int = _whole(100, 2, MAX_WALKS)
    length: int = _whole(10, 1, MAX_LENGTH)
    words: str = _choice("patterns", "nodes", "degrees", "walks")
    word_length: int | None = _whole(4, 1, MAX_LENGTH, None)
    degree_share: float = _number(0.5, 0, 0.99)
    max_words: int = _whole(512, 1, 5000)
    cooccurrence: str = _choice("frequencies", "pairs", "presence")
    anchors: str = _choice("hull", "nmf", "none")
    refine_steps: int = _whole(100, 0, 10_000)
    inference: str = _choice("em", "pinv")
    seed: int = _whole(0, 0, 2**32 - 1)
    threads: int | None = _whole(None, 1, 1024, None)
    device: str = _choice("auto", "cpu", "cuda")

    def check(self) -> Self:
        """Raise a ``StoneError`` for a value out of range, or one that would have no effect."""
        known = {setting.name: setting for setting in fields(self)}
        for name, setting in known.items():
            if not setting.metadata["holds"](value := getattr(self, name)):
                raise StoneError(f"{name} must be {setting.metadata['allowed']}, got {value!r}")
        for reason, names in self._unused():
            if changed := self._changed(names):
                idle = f"{changed[0]}={getattr(self, changed[0])}"
                raise StoneError(f"{idle} has no effect when {reason}; leave it out")
        if self.anchors == "none" and self.K == "auto":
            raise StoneError("K=auto needs anchors; give K a number when anchors=none")
        if self.cooccurrence != "frequencies" and self.K == "auto":
            raise StoneError(f"K=auto needs cooccurrence=frequencies, got {self.cooccurrence}")
        if self.cooccurrence == "pairs" and (self.degree_share or self.uses_windows):
            raise StoneError(
                "cooccurrence=pairs needs independent words: degree_share=0, word_length=null"
            )
        return self

    @property
    def uses_windows(self) -> bool:
        return self.words == "patterns" and (self.word_length or math.inf) < self.length

    def _changed(self, names: list[str]) -> list[str]:
        """Those of ``names`` that were set by hand: they differ from the nearest preset."""

        def against(values: dict[str, Any]) -> list[str]:
            return [n for n in names if getattr(self, n) != values.get(n, getattr(type(self), n))]

        if not against({}):
            return []  # without reading any preset
        return min((against(values) for values in ({}, *map(preset, _presets()))), key=len)

    def _unused(self) -> list[tuple[str, list[str]]]:
        unused = []
        if self.words != "patterns":
            unused.append((f"words={self.words}", ["word_length"]))
        if self.anchors == "none":
            unused.append(("anchors=none", ["cooccurrence"]))
        return unused


@dataclass(repr=False, eq=False, kw_only=True)
class NetworkSettings(TopicSettings):
    """The settings of ``GraphSTONE``: those of its topics, and these."""

    encoder: str = _choice("multiview", "gcn", "gat", "sage")
    structure: bool = _switch(True)
    features: str = _choice("auto", "patterns", "random", "topics", "degrees")
    feature_scaling: str = _choice("balanced", "rows", "none")
    reduce_to: int | None = _whole(128, 1, 4096, None)
    start: str = _choice("smoothing", "random")
    hidden: int = _whole(16, 1, 4096)
    layers: int = _whole(2, 1, 8)
    aggregator: str = _choice("sum", "mean")
    scale_views: bool = _switch(True)
    skip: bool = _switch(True)
    affinity_floor: float | None = _number(4.0, 0, 1000, None)
    own_share: float = _number(0.16, 0, 0.45)
    structure_share: float = _number(0.07, 0, 0.45)
    smoothing: int = _whole(2, 0, 16)
    scale: float = _number(3.0, 1e-3, 1e3)
    window: int = _whole(1, 1, MAX_LENGTH)
    negatives: int = _whole(4, 1, 1000)
    temperature: float | None = _number(0.05, 1e-3, 100, None)
    margin: float = _number(0.4, -1, 1)
    hidden_edges: float = _number(0.3, 0, 0.9)
    learning_rate: float = _number(0.0008, 1e-6, 1)
    max_steps: int = _whole(40, 0, 1_000_000)
    tolerance: float = _number(0.002, 0, 1)
    batches: str = _choice("auto", "full", "mini")
    fanout: int = _whole(20, 1, 10_000)

    def check(self) -> Self:
        super().check()
        if self.start == "smoothing" and (self.encoder != "multiview" or self.reduce_to is None):
            raise StoneError("start=smoothing needs encoder=multiview and a number for reduce_to")
        if self.start == "smoothing" and not self.skip:
            raise StoneError("start=smoothing needs skip=true")
        if self.features == "topics" and not self.structure:
            raise StoneError("features=topics needs structure=true")
        if self.encoder != "multiview" and self.device == "cuda":
            raise StoneError(f"{self.encoder} runs on DGL's own CPU layers; use device=cpu or auto")
        if self.encoder != "multiview" and (self.hidden_edges or self.smoothing):
            raise StoneError(f"encoder={self.encoder} needs hidden_edges=0 and smoothing=0")
        if self.own_share and self.reduce_to is None:
            raise StoneError("own_share needs a number for reduce_to; set one, or own_share=0")
        if self.window > self.length:
            raise StoneError(f"window must be at most length ({self.length}), got {self.window}")
        return self

    def _unused(self) -> list[tuple[str, list[str]]]:
        unused = super()._unused()
        if not self.structure:
            topical = ["K", "words", "word_length", "degree_share", "max_words", "cooccurrence"]
            topical += ["anchors", "refine_steps", "inference", "affinity_floor", "structure_share"]
            unused.append(("structure=false", topical))
        if self.encoder != "multiview":
            layered = ["aggregator", "scale_views", "skip", "affinity_floor"]
            unused.append((f"encoder={self.encoder}", layered))
        if self.encoder != "multiview" or not self.structure:  # no second view, which it also sizes
            if self.layers == 1:
                unused.append(("layers=1", ["hidden"]))
            if self.start == "smoothing":
                unused.append(("structure=false and start=smoothing", ["hidden"]))
        if self.max_steps <= 2 * ROUND:
            unused.append((f"max_steps={self.max_steps}, too few to stop early", ["tolerance"]))
        if not self.structure and self.features not in ("auto", "patterns"):
            unused.append(("no walks are counted", ["num_walks"]))
        if self.batches == "full":
            unused.append(("batches=full", ["fanout"]))
        return unused


def check_protocol(protocol: Any) -> None:
    if protocol not in PROTOCOLS:
        raise StoneError(f"eval must be one of {', '.join(PROTOCOLS)}, got {protocol!r}")


def settings_of(source: TopicSettings, kind: type[TopicSettings]) -> dict[str, Any]:
    """The values that ``source`` has for the settings of ``kind``, as plain Python values."""
    values = {setting.name: getattr(source, setting.name) for setting in fields(kind)}
    return {name: v.item() if hasattr(v, "item") else v for name, v in values.items()}


def config_folder() -> Path:
    """``conf/``: inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "conf" if (package / "conf").is_dir() else package.parent / "conf"


def _presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted((config_folder() / "model").glob("*.yaml"))}


def preset(name: str) -> dict[str, Any]:
    """The settings of ``model=name``, as in ``GraphSTONE(**preset("paper"))``."""
    import yaml

    files = _presets()
    if name not in files:
        raise StoneError(f"model must be one of {', '.join(files)}, got {name!r}")
    own = yaml.safe_load(files[name].read_text(encoding="utf-8"))
    parents = [preset(parent) for parent in own.pop("defaults", []) if parent != "_self_"]
    return {key: value for layer in (*parents, own) for key, value in layer.items()}
