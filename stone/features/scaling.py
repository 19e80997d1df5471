"""Put feature columns of any kind and unit on one footing."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from stone.linalg.rows import Matrix, dense


@dataclass(frozen=True, eq=False)
class Scaling:
    """Treats mostly-zero columns as counts of words, and the others as measurements.

    A count is divided by its column's typical size, square-rooted, and weighted a little by
    rarity. A measurement is standardised, with outliers pulled in. A row is then divided by the
    length that it would have if its values were typical, so that large amounts stay large.
    """

    is_count: np.ndarray  # (F,) bool
    shift: np.ndarray  # (F,) float64
    factor: np.ndarray  # (F,) float64
    rarity: np.ndarray  # (F,) float64: the square of a typical count, once scaled

    def __call__(self, features: Matrix) -> Matrix:
        """The scaled features, counts first. They are sparse unless there are no counts."""
        measured, counted = np.flatnonzero(~self.is_count), np.flatnonzero(self.is_count)
        values = dense(features[:, measured] if len(counted) else features)
        values = np.arcsinh((values - self.shift[measured]) * self.factor[measured], dtype="f8")
        if not len(counted):
            return (values / np.sqrt(len(measured))).astype(np.float32)
        counts = sp.csr_array(features[:, counted] if len(measured) else features, dtype=np.float64)
        roots = np.sign(counts.data) * np.sqrt(np.abs(counts.data))
        counts.data = roots * self.factor[counted][counts.indices]
        squares = (counts != 0) @ self.rarity[counted] + len(measured)
        both = sp.hstack([counts, sp.csr_array(values)], "csr")
        return (sp.diags_array(1 / np.sqrt(np.maximum(squares, 1))) @ both).astype(np.float32)


def fit_scaling(features: Matrix) -> Scaling:
    """Learn a ``Scaling`` from (a sample of) the rows."""
    entries, (rows, columns) = sp.csr_array(features, dtype=np.float64), features.shape
    present = np.bincount(entries.indices[entries.data != 0], minlength=columns)
    is_count = present < rows / 2
    typical = np.bincount(entries.indices, np.abs(entries.data), columns) / np.maximum(present, 1)
    rarity = np.log((1 + rows) / (1 + present)) + 1
    factor = np.sqrt(np.divide(rarity, typical, out=np.zeros(columns), where=typical > 0))

    shift, values = np.zeros(columns), entries[:, np.flatnonzero(~is_count)].toarray()
    shift[~is_count], deviations = values.mean(axis=0), values.std(axis=0)
    varies = np.ptp(values, axis=0) > 0
    factor[~is_count] = np.divide(1, deviations, out=np.zeros_like(deviations), where=varies)
    return Scaling(is_count, shift, factor, rarity)
