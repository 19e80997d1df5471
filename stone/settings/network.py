"""The settings of ``GraphSTONE``."""

from dataclasses import dataclass
from typing import Self

from stone.errors import StoneError
from stone.settings.ranges import choice, number, switch, whole
from stone.settings.topics import MAX_LENGTH, TopicSettings

ROUND = 20  # training steps between looks at the loss


@dataclass(repr=False, eq=False, kw_only=True)
class NetworkSettings(TopicSettings):
    """The settings of ``GraphSTONE``: those of its topics, and these."""

    encoder: str = choice("multiview", "gcn", "gat", "sage")
    structure: bool = switch(True)
    features: str = choice("auto", "patterns", "random", "topics", "degrees", "position")
    neighbours: str = choice("both", "out")
    feature_scaling: str = choice("balanced", "rows", "none")
    reduce_to: int | None = whole(128, 1, 4096, None)
    start: str = choice("smoothing", "random")
    hidden: int = whole(16, 1, 4096)
    layers: int = whole(2, 1, 8)
    aggregator: str = choice("sum", "mean")
    scale_views: bool = switch(True)
    skip: bool = switch(True)
    affinity_floor: float | None = number(4.0, 0, 1000, None)
    own_share: float = number(0.16, 0, 0.45)
    structure_share: float = number(0.07, 0, 0.45)
    smoothing: int | str = whole("auto", 0, 16, "auto")
    scale: float = number(3.0, 1e-3, 1e3)
    window: int = whole(1, 1, MAX_LENGTH)
    negatives: int = whole(4, 1, 1000)
    temperature: float | None = number(0.05, 1e-3, 100, None)
    margin: float = number(0.4, -1, 1)
    hidden_edges: float = number(0.3, 0, 0.9)
    learning_rate: float = number(0.0011, 1e-6, 1)
    max_steps: int = whole(30, 0, 1_000_000)
    tolerance: float = number(0.002, 0, 1)
    batches: str = choice("auto", "full", "mini")
    fanout: int = whole(20, 1, 10_000)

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

    def idle(self) -> list[tuple[str, list[str]]]:
        unused = super().idle()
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
        if self.features == "position":
            unused.append(("features=position", ["structure_share"]))
        if self.features != "auto":
            unused.append((f"features={self.features}", ["own_share"]))
        if self.batches == "full":
            unused.append(("batches=full", ["fanout"]))
        return unused
