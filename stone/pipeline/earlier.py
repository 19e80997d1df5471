"""The run that ``since`` names, read from its folder alone."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from stone.base import Estimator
from stone.errors import StoneError
from stone.graph import Graph


@dataclass(frozen=True)
class EarlierRun:
    folder: Path

    @classmethod
    def checked(cls, folder: str) -> Self:
        """Refuse, before any work, a folder that holds nothing to compare with."""
        self = cls(Path(folder).expanduser())
        if not self._roles_file.is_file():
            above = self.folder.parent
            hint = f"; did you mean {above}?" if cls(above)._roles_file.is_file() else ""
            raise StoneError(
                f"since needs the folder of a run with roles, but there is no {self._roles_file}"
                + hint
            )
        if not {"node", "role", "degree"} <= set(self._columns()):
            raise StoneError(
                f"{self._roles_file} has no measurements to compare with, as in a run of 0.1.0; "
                f"run that graph again with load={self.folder / 'model'} and another out"
            )
        return self

    def check_read_alike(self, graph: Graph) -> None:
        """Refuse a graph in which every node would seem changed only by how it was read."""
        columns = self._columns()
        if (directed := "in_degree" in columns) != graph.directed:
            raise StoneError(
                f"the graph of {self.folder} was {'directed' if directed else 'undirected'}, so "
                f"the two do not compare; read this one with `directed={str(directed).lower()}`"
            )
        if (weighted := self._was_weighted()) != (graph.weights is not None):
            kind, fix = ("weights", "COLUMN") if weighted else ("no weights", "false")
            raise StoneError(
                f"the graph of {self.folder} had {kind}, so the two do not compare; "
                f"read this one with `weight={fix}`"
            )

    def roles(self) -> pd.DataFrame:
        """Each node's role and measurements."""
        columns = [name for name in self._columns() if not name.startswith("topic_")]
        with self._roles_file.open("rb") as file:
            return pyarrow.parquet.read_table(file, columns=columns).to_pandas().set_index("node")

    def used(self, model: Estimator) -> bool:
        """Whether this run's roles are known to come from ``model``."""
        try:
            return model.is_saved_in(self.folder / "model")
        except StoneError:  # its model has been removed or altered
            return False

    @property
    def _roles_file(self) -> Path:
        return self.folder / "roles.parquet"

    def _was_weighted(self) -> bool:
        """Weights that are all equal leave no column among the measurements."""
        try:
            return bool(
                json.loads((self.folder / "metrics.json").read_bytes())["graph"]["weighted"]
            )
        except (OSError, ValueError, LookupError, TypeError):
            return not {"weight", "in_weight"}.isdisjoint(self._columns())

    def _columns(self) -> list[str]:
        try:
            with self._roles_file.open("rb") as file:
                return pyarrow.parquet.read_schema(file).names
        except pa.ArrowInvalid as error:
            raise StoneError(f"{self._roles_file} is damaged; copy or run it again") from error
