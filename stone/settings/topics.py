"""The settings of ``StructuralTopics``."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

from stone.errors import StoneError
from stone.settings.ranges import choice, number, whole

MAX_ROLES = 200
MAX_LENGTH = 19  # held equal to the kernel's by a test, since loading the kernel is slow
MAX_WALKS = 1_000_000


@dataclass(repr=False, eq=False, kw_only=True)
class TopicSettings:
    """The settings of ``StructuralTopics``, whose docstring explains each one."""

    K: int | str = whole("auto", 1, MAX_ROLES, "auto")
    dim: int = whole(64, 1, 4096)
    num_walks: int = whole(100, 2, MAX_WALKS)
    length: int = whole(10, 1, MAX_LENGTH)
    words: str = choice("rooted", "patterns", "nodes", "degrees", "walks")
    word_length: int | None = whole(4, 1, MAX_LENGTH, None)
    degree_share: float = number(0.5, 0, 0.99)
    max_words: int = whole(512, 1, 5000)
    cooccurrence: str = choice("frequencies", "pairs", "presence")
    anchors: str = choice("hull", "nmf", "none")
    refine_steps: int = whole(100, 0, 10_000)
    inference: str = choice("em", "pinv")
    seed: int = whole(0, 0, 2**32 - 1)
    threads: int | None = whole(None, 1, 1024, None)
    device: str = choice("auto", "cpu", "cuda")

    def check(self) -> Self:
        """Raise a ``StoneError`` for a value out of range, or two that conflict."""
        known = {setting.name: setting for setting in fields(self)}
        for name, setting in known.items():
            if not setting.metadata["holds"](value := getattr(self, name)):
                raise StoneError(f"{name} must be {setting.metadata['allowed']}, got {value!r}")
        if self.words == "rooted":
            return self
        if self.anchors == "none" and self.K == "auto":
            raise StoneError("`K=auto` needs anchors; give `K` a number when `anchors=none`")
        if self.cooccurrence != "frequencies" and self.K == "auto":
            raise StoneError(
                f"`K=auto` cannot use `cooccurrence={self.cooccurrence}`; give `K` a number"
            )
        if self.cooccurrence == "pairs" and (self.degree_share or self.uses_windows):
            raise StoneError(
                "cooccurrence=pairs needs independent words: degree_share=0, word_length=null"
            )
        return self

    @property
    def uses_windows(self) -> bool:
        return self.words == "patterns" and (self.word_length or math.inf) < self.length

    def idle(self) -> list[tuple[str, list[str]]]:
        """Each reason for which settings have no effect, with their names."""
        unused = []
        if self.words != "patterns":
            unused.append((f"words={self.words}", ["word_length"]))
        if self.words == "rooted":
            mixed = ["degree_share", "max_words", "cooccurrence", "inference"]
            unused.append(("words=rooted", mixed))
        if self.anchors == "none":
            unused.append(("anchors=none", ["cooccurrence"]))
        return unused


def settings_of(source: TopicSettings, kind: type[TopicSettings]) -> dict[str, Any]:
    """The values that ``source`` has for the settings of ``kind``, as plain Python values."""
    values = {setting.name: getattr(source, setting.name) for setting in fields(kind)}
    return {name: v.item() if hasattr(v, "item") else v for name, v in values.items()}
