"""Dataclass fields that know which values they may take."""

from collections.abc import Callable
from dataclasses import field
from numbers import Integral, Real
from typing import Any


def _setting(default: Any, allowed: str, holds: Callable[[Any], bool], *also: Any) -> Any:
    spelled = " or ".join([allowed, *("null" if value is None else value for value in also)])
    return field(
        default=default, metadata={"allowed": spelled, "holds": lambda v: v in also or holds(v)}
    )


def _within(kind: Any, low: float, high: float) -> Callable[[Any], bool]:
    return lambda v: isinstance(v, kind) and not isinstance(v, bool) and low <= v <= high


def whole(default: Any, low: int, high: int, *also: Any) -> Any:
    allowed = f"a whole number from {low} to {high:,}"
    return _setting(default, allowed, _within(Integral, low, high), *also)


def number(default: Any, low: float, high: float, *also: Any) -> Any:
    return _setting(default, f"a number from {low:g} to {high:g}", _within(Real, low, high), *also)


def choice(*options: str) -> Any:
    return _setting(options[0], "one of " + ", ".join(options), lambda v: v in options)


def switch(default: bool) -> Any:
    return _setting(default, "true or false", lambda v: isinstance(v, bool))
