"""Work on matrices a block of rows at a time."""

from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

Matrix: TypeAlias = np.ndarray | sp.csr_array


def blocks(rows: slice | int, size: int) -> list[slice]:
    """Cut a range of rows into consecutive slices of at most ``size``."""
    start, stop = (rows.start, rows.stop) if isinstance(rows, slice) else (0, rows)
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def blocks_by_entries(indptr: np.ndarray, rows: slice, entries: int) -> list[slice]:
    """Cut a range of CSR rows into slices that hold about ``entries`` rows and entries each."""
    load = indptr[rows.start : rows.stop] + np.arange(rows.stop - rows.start)
    starts = (rows.start + np.flatnonzero(np.diff(load // entries, prepend=-1))).tolist()
    return [slice(a, b) for a, b in zip(starts, [*starts[1:], rows.stop], strict=False)]


def dense(matrix: Matrix) -> np.ndarray:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), np.float32)
