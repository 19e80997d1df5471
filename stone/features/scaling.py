"""Put feature columns of any kind and unit on one footing."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri

from stone.linalg.axes import sample_rows
from stone.linalg.rows import Matrix, blocks, blocks_by_entries, dense
from stone.runtime.progress import tracked

_FEWEST_WORDS = 48  # fewer mostly-zero columns are a table's flags and amounts, and no vocabulary
_LARGEST_COUNT = 100  # times the column's typical one
# A column is ranked if its sorted values correlate less than this with a normal curve's. In a wide
# table one column matters little and ranking is slow, so only the worst are.
_BELL_SHAPED, _BELL_SHAPED_IF_WIDE, _WIDE = 0.95, 0.7, 256
_LEAST_SPREAD = 0.75  # of a scaled measurement; a bell-shaped one has a little more
_KNOTS = 128
_CELLS_AT_ONCE = 2**19
_MOST_RARE_COLUMNS, _ROWS_PER_RARE_COLUMN = 256, 8


@dataclass(frozen=True, eq=False)
class Scaling:
    """Treats many mostly-zero columns as counts of words, and the others as measurements.

    A count is divided by its column's typical size, square-rooted, and weighted a little by
    rarity. A measurement is standardised, with its tails pulled in; one that is skewed or has
    outliers is first replaced by its rank, on a normal curve. A row is then divided by the length
    that it would have if its values were typical, so that large amounts stay large.
    """

    is_count: np.ndarray  # (F,) bool
    shift: np.ndarray  # (F,) float64
    factor: np.ndarray  # (F,) float64
    rarity: np.ndarray  # (F,) float64: the square of a typical count, once scaled
    ceiling: np.ndarray  # (F,) float32: the largest count that is believed
    gain: np.ndarray  # (F,) float32: gives a rare flag the spread that pulling in its tail took
    ranked: np.ndarray  # (R,) positions among the measurements
    curves: np.ndarray  # (R, 2, knots) float64: rising values, and the scores that they get

    def __call__(self, features: Matrix) -> Matrix:
        """The scaled features, counts first. They are sparse unless there are no counts."""
        measured, counted = np.flatnonzero(~self.is_count), np.flatnonzero(self.is_count)
        values = np.empty((features.shape[0], len(measured)), np.float32)
        for rows in blocks(len(values) * bool(len(measured)), _rows_at_once(len(measured))):
            part = features[rows][:, measured] if len(counted) else features[rows]
            values[rows] = self._measurements(dense(part), measured)
        if not len(counted):
            values /= np.float32(np.sqrt(len(measured)))
            return values
        counts = sp.csr_array(features[:, counted] if len(measured) else features, dtype=np.float32)
        columns = counted[counts.indices]
        roots = np.sqrt(np.minimum(np.abs(counts.data), self.ceiling[columns]))
        counts.data = (np.copysign(roots, counts.data) * self.factor[columns]).astype(np.float32)
        squares = (counts != 0) @ self.rarity[counted] + len(measured)
        both = sp.hstack([counts, sp.csr_array(values)], "csr") if len(measured) else counts
        both.data /= np.repeat(np.sqrt(np.maximum(squares, 1), dtype="f4"), np.diff(both.indptr))
        return both

    def _measurements(self, raw: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values = raw.astype(np.float64)
        for column, (knots, scores) in zip(self.ranked, self.curves, strict=True):
            values[:, column] = np.interp(values[:, column], knots, scores)
        values -= self.shift[columns]
        values *= self.factor[columns]
        return (
            np.arcsinh(values.clip(-1e38, 1e38, out=values), dtype=np.float32) * self.gain[columns]
        )


def fit_scaling(features: Matrix, sample: np.ndarray, indicators: int = 0) -> Scaling:
    """Learn a ``Scaling``: sizes from all the rows, and shapes from those in ``sample``.

    The last ``indicators`` columns stand for categories and gaps. A rare one of those stays
    faint, or a column of many categories would drown the others.
    """
    rows, width = features.shape
    present = _present(features)
    is_count = present < rows / 2
    for group in np.split(is_count, [width - indicators]):
        group &= np.count_nonzero(group) >= _FEWEST_WORDS
    rarity = np.log((1 + rows) / (1 + present)) + 1
    typical = _typical_sizes(features, is_count, present)
    shift, factor = np.zeros(width), np.where(present > 0, np.sqrt(rarity / typical), 0)
    ceiling = np.minimum(_LARGEST_COUNT * typical, np.finfo(np.float32).max).astype(np.float32)

    measured, gain, curves = np.flatnonzero(~is_count), np.ones(width, np.float32), {}
    normal = ndtri((np.arange(len(sample)) + 0.5) / len(sample))
    bell = normal / (_BELL_SHAPED_IF_WIDE if len(measured) > _WIDE else _BELL_SHAPED) / len(sample)
    for part in tracked(blocks(len(measured), max(1, 8 * _CELLS_AT_ONCE // rows)), "columns"):
        columns = np.ascontiguousarray(dense(features[:, measured[part]]).T)
        for position, values in enumerate(columns, part.start):
            column = measured[position]
            shift[column], factor[column], gain[column], curve = _fit_column(values, sample, bell)
            if curve is not None:
                curves[position] = curve
    gain[width - indicators :] = 1
    shapes = np.array([*curves], np.int64), np.reshape([*curves.values()], (-1, 2, _KNOTS))
    return Scaling(is_count, shift, factor, rarity, ceiling, gain, *shapes)


def fitting_rows(features: Matrix, seed: int) -> np.ndarray:
    """A sorted sample of the rows, with a few more for each rare flag that it would miss."""
    sample = sample_rows(np.arange(features.shape[0]), seed)
    if len(sample) == features.shape[0]:
        return sample
    low, high = _ranges(features, sample, np.arange(features.shape[1]))
    flat = np.flatnonzero(low == high)
    lowest, highest = _ranges(features, np.arange(features.shape[0] * bool(len(flat))), flat)
    missed = flat[lowest < highest][:_MOST_RARE_COLUMNS]
    columns = features[:, missed].tocsc() if sp.issparse(features) and len(missed) else None  # type: ignore[union-attr]
    for position, column in enumerate(missed):
        values = features[:, column] if columns is None else columns[:, [position]].toarray()
        sample = np.union1d(sample, np.flatnonzero(values != low[column])[:_ROWS_PER_RARE_COLUMN])
    return sample


def scaling_from_format_1(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A format-1 scaling's arrays as today's: it capped no count and ranked no column."""
    return arrays | {
        "ceiling": np.full(len(arrays["shift"]), np.inf, np.float32),
        "gain": np.ones(len(arrays["shift"]), np.float32),
        "ranked": np.empty(0, np.int64),
        "curves": np.empty((0, 2, _KNOTS)),
    }


def _fit_column(
    values: np.ndarray, sample: np.ndarray, bell: np.ndarray
) -> tuple[float, float, float, np.ndarray | None]:
    """A measurement's shift, factor, gain and curve. ``bell`` is the test of its shape."""
    low, high, seen = values.min(), values.max(), np.sort(values[sample])
    mean, deviation = values.mean(dtype=np.float64), values.std(dtype=np.float64)
    if low == high:
        return mean, 0, 1, None
    if (seen - mean) @ bell >= deviation:
        return mean, 1 / deviation, 1, None
    curve = None
    if ((values > low) & (values < high)).any():  # a flag's ranks say no more than it does
        curve = _rank_curve(np.r_[low, seen, high])
        seen = np.interp(seen, *curve)
        mean, deviation = seen.mean(), max(seen.std(), 0.1)
    spread = np.arcsinh((seen - mean) / deviation).std() if seen[0] < seen[-1] else 1
    return mean, 1 / deviation, max(1, _LEAST_SPREAD / spread), curve


def _rank_curve(ordered: np.ndarray) -> np.ndarray:
    """Points on the map from a value to its rank's place on a normal curve. Ties share a rank."""
    values, counts = np.unique(ordered, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(ordered))
    chosen = scores.searchsorted(np.linspace(scores[0], scores[-1], _KNOTS))
    return np.array([values[chosen], scores[chosen]])


def _rows_at_once(width: int) -> int:
    return max(1024, _CELLS_AT_ONCE // max(width, 1))


def _row_blocks(features: Matrix) -> list[slice]:
    if isinstance(features, np.ndarray):
        return blocks(len(features), _rows_at_once(features.shape[1]))
    return blocks_by_entries(features.indptr, slice(0, features.shape[0]), 8 * _CELLS_AT_ONCE)


def _present(features: Matrix) -> np.ndarray:
    """How many values of each column are not zero."""
    return np.sum([(features[rows] != 0).sum(axis=0) for rows in _row_blocks(features)], axis=0)


def _typical_sizes(features: Matrix, is_count: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each count's geometric mean where it is not zero, which one huge value hardly moves."""
    logs, counted = np.zeros(len(is_count)), np.flatnonzero(is_count)
    for rows in _row_blocks(features) if len(counted) else []:
        part = sp.csr_array(features[rows] if is_count.all() else features[rows][:, counted])
        sizes = np.log(np.where(part.data == 0, 1, np.abs(part.data)), dtype=np.float64)
        logs[counted] += np.bincount(part.indices, sizes, len(counted))
    return np.exp(logs / np.maximum(present, 1))


def _ranges(
    features: Matrix, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = _rows_at_once(features.shape[1]) if isinstance(features, np.ndarray) else 2**16
    low, high = np.full(len(columns), np.inf), np.full(len(columns), -np.inf)
    for block in blocks(len(rows), size):
        part = features[rows[block]]
        part = part if len(columns) == part.shape[1] else part[:, columns]
        low = np.minimum(low, dense(part.min(axis=0)).ravel())
        high = np.maximum(high, dense(part.max(axis=0)).ravel())
    return low, high
