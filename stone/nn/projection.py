"""Multiply node features, dense or sparse, by a weight matrix."""

from typing import Any

import torch
from torch.nn.functional import embedding_bag
from torch.utils.weak import WeakIdKeyDictionary

_transposes = WeakIdKeyDictionary()


def project(features: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """``features @ weight``. For CSR features this is several times faster than torch's product."""
    if features.is_sparse_csr and not features.requires_grad:
        return _SparseProjection.apply(features, weight)
    return features @ weight


def _transposed(features: torch.Tensor) -> torch.Tensor:
    """The CSC form. Full batches pass one tensor at every step, so it is kept until changed."""
    parts = features.crow_indices(), features.col_indices(), features.values()
    if features not in _transposes or not all(map(torch.equal, parts, _transposes[features][0])):
        _transposes[features] = [part.clone() for part in parts], features.to_sparse_csc()
    return _transposes[features][1]


class _SparseProjection(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.features = features
        return _sum_rows(features.crow_indices(), features.col_indices(), features.values(), weight)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        columns = _transposed(ctx.features)
        parts = columns.ccol_indices(), columns.row_indices(), columns.values()
        return None, _sum_rows(*parts, gradient)


def _sum_rows(
    indptr: torch.Tensor, indices: torch.Tensor, values: torch.Tensor, rows: torch.Tensor
) -> torch.Tensor:
    return embedding_bag(
        indices, rows.contiguous(), indptr[:-1], mode="sum", per_sample_weights=values
    )
