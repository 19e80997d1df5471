"""What a user can say about how a graph is to be read."""

from __future__ import annotations

from dataclasses import dataclass, fields

from stone.errors import StoneError

Column = str | int | None  # a name, or a number that counts from 1

TABLE_OPTIONS = ("source", "target", "weight", "bipartite")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings of ``read_graph`` that shape the edges. ``None`` leaves one to be worked out."""

    directed: bool = False
    weight: Column = None
    source: Column = None
    target: Column = None
    bipartite: bool | None = None
    header: bool | None = None
    separator: str | None = None

    def __post_init__(self) -> None:
        for name in ("directed", "bipartite", "header"):
            value = getattr(self, name)
            if value is not None and not isinstance(value, bool):
                raise StoneError(f"`{name}` must be true or false, not {value!r}")
        for name in ("weight", "source", "target"):
            if not isinstance(value := getattr(self, name), str | int | None):
                raise StoneError(f"`{name}` must be a column's name or number, not {value!r}")

    def allow(self, kind: str, *names: str) -> None:
        """Refuse any setting but these and ``directed``, since it would have no effect."""
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            switched_off = value is False and name in ("weight", "bipartite")
            if value is not None and not switched_off and name not in ("directed", *names):
                raise StoneError(f"`{name}` does not apply to {kind}: leave it unset")

    def check_direction(self, has_direction: bool) -> None:
        """Refuse to invent directions for edges that are declared to have none."""
        if self.directed and not has_direction:
            raise StoneError("`directed` does not apply to an undirected graph: leave it unset")
