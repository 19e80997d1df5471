"""The structural embedding: a node's measurements and words, balanced and rotated."""

from dataclasses import dataclass

import numpy as np

from stone.linalg.axes import principal_axes, with_width
from stone.runtime import distributed

# The spread given to the exact measurements, the degree words, and the degrees three and four
# steps away. Then to the model's words: sampled ones are noisy, so they weigh little.
_SPREADS = (1.5, 1.5, 1.0)
_ROOTED_SPREAD, _SAMPLED_SPREAD = 1.0, 0.25
_LEAST_DEVIATION = 0.05  # a measurement that barely varies is not blown up


@dataclass(frozen=True, eq=False)
class Projection:
    centre: np.ndarray  # (columns,)
    axes: np.ndarray  # (columns, dim)

    def __call__(self, blocks: list[np.ndarray]) -> np.ndarray:
        return (np.hstack(blocks) - self.centre) @ self.axes


def fit_projection(blocks: list[np.ndarray], dim: int, rooted: bool) -> Projection:
    """Principal axes of the balanced blocks. Dimensions beyond their rank are zero."""
    rows = np.hstack(blocks)
    count = distributed.total(np.array([len(rows)]))
    centre = (distributed.total(rows.sum(axis=0, dtype=np.float64)) / count).astype(np.float32)
    rows -= centre
    covariance = distributed.total(rows.T @ rows) / count

    variances = np.split(np.diag(covariance), np.cumsum([b.shape[1] for b in blocks[:-1]]))
    scales = [np.ones(len(part)) for part in variances]
    scales[0] /= np.maximum(np.sqrt(variances[0]), _LEAST_DEVIATION)  # their units differ
    spreads = *_SPREADS, _ROOTED_SPREAD if rooted else _SAMPLED_SPREAD
    for scale, variance, spread in zip(scales, variances, spreads, strict=True):
        scale *= spread / max(np.sqrt(variance @ scale**2), _LEAST_DEVIATION)
    scale = np.concatenate(scales)
    axes, _ = principal_axes(covariance * np.outer(scale, scale), dim)
    return Projection(centre, with_width(scale[:, None] * axes, dim).astype(np.float32))
