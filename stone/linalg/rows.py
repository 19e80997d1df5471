"""Work on matrices a block of rows at a time."""

from bisect import bisect
from itertools import pairwise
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

    def run_of(row: int) -> int:
        return (int(indptr[row]) + row - rows.start) // entries

    starts = [rows.start]
    while starts[-1] < rows.stop:
        starts.append(bisect(range(rows.stop), run_of(starts[-1]), starts[-1], key=run_of))
    return [slice(a, b) for a, b in pairwise(starts)]


def dense(matrix: Matrix) -> np.ndarray:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), np.float32)
