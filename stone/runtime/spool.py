"""A matrix that waits on disk until it is written, so that it takes no memory."""

import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from stone.errors import StoneError


class Spool:
    """Rows of float32, in a file that has no name, so that no crash can leave it behind."""

    def __init__(self, folder: Path, width: int) -> None:
        self._folder, self.width = folder, width

    @cached_property
    def _file(self) -> BinaryIO:
        return tempfile.TemporaryFile(dir=self._folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "_file" in vars(self):
            self._file.close()

    def __setitem__(self, rows: slice, values: np.ndarray) -> None:
        data, at = (
            np.ascontiguousarray(values, np.float32).data.cast("B"),
            4 * self.width * rows.start,
        )
        try:
            while data:
                written = os.pwrite(self._file.fileno(), data, at)
                data, at = data[written:], at + written
        except OSError as error:
            raise StoneError(
                f"cannot write the embeddings in {self._folder}: {error.strerror}; "
                "make room there, or choose another folder"
            ) from error

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        """A range of rows, or a few anywhere."""
        if not isinstance(rows, slice):
            return np.vstack([self[row : row + 1] for row in rows.tolist()])
        size = 4 * self.width
        data = os.pread(self._file.fileno(), size * (rows.stop - rows.start), size * rows.start)
        return np.frombuffer(data, np.float32).reshape(-1, self.width)
