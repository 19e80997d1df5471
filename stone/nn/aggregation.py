"""The one weighted sum over neighbours that every layer calls."""

import warnings
from typing import Any
from weakref import WeakKeyDictionary

import torch

from stone.nn.backend import dgl

_STRIP = 16  # columns
_MOST_REPEATED = 6_000_000  # weights; a larger array would be mapped afresh at every call


def aggregate(graph: Any, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """``out[i] = Σ weights[e] · x[j]`` over the edges ``e = j → i`` of a DGL graph or block.

    ``x`` is (source nodes, D) and ``weights`` is (edges,). PyPI's DGL refuses CUDA tensors, so
    when ``x`` is not on the graph's device the sum is a torch sparse product.
    """
    if graph.num_edges() == 0:
        return x[:1].expand(graph.num_dst_nodes(), -1) * 0
    if _dgl_can_run(graph, x):
        return _aggregate_with_dgl(graph, x, weights)
    return aggregate_with_torch(graph, x, weights)


def weight_totals(graph: Any, weights: torch.Tensor) -> torch.Tensor:
    """Each destination node's sum of ``weights``, on any device."""
    return aggregate(graph, weights.new_ones(graph.num_src_nodes(), 1), weights)[:, 0]


def aggregate_with_torch(graph: Any, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """``aggregate`` on any device. The graph's layout and its transpose are uploaded once."""
    on_devices = _layouts.setdefault(graph, {})
    if x.device not in on_devices:
        on_devices[x.device] = [
            [part.to(x.device, torch.int64) for part in _layout(graph, form)]
            for form in ("csc", "csr")
        ]
    return _SparseProduct.apply(x, weights, *on_devices[x.device])


def csr_tensor(indptr: Any, indices: Any, values: Any, columns: int) -> torch.Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        shape = (len(indptr) - 1, columns)
        return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)


_layouts: WeakKeyDictionary[Any, dict[torch.device, list]] = WeakKeyDictionary()


def _aggregate_with_dgl(graph: Any, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """DGL vectorises only operands of one shape, so the weights are repeated across columns."""
    width = x.shape[1]
    if len(weights) * width <= _MOST_REPEATED:
        return dgl.ops.u_mul_e_sum(graph, x, weights[:, None].expand(-1, width).contiguous())
    if width <= _STRIP // 2:
        return dgl.ops.u_mul_e_sum(graph, x, weights[:, None])
    repeated = weights[:, None].expand(-1, _STRIP).contiguous()
    strips = list(x.split(_STRIP, dim=1))
    strips[-1] = torch.nn.functional.pad(strips[-1], (0, -width % _STRIP))
    sums = [dgl.ops.u_mul_e_sum(graph, strip.contiguous(), repeated) for strip in strips]
    sums[-1] = sums[-1][:, : width % _STRIP or _STRIP]
    return torch.cat(sums, dim=1)


def _dgl_can_run(graph: Any, x: torch.Tensor) -> bool:
    return x.device == graph.device


def _layout(graph: Any, form: str) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    indptr, indices, edge_ids = graph.adj_tensors(form)
    # DGL returns no edge ids when they are already in order.
    return indptr, indices, edge_ids if len(edge_ids) else torch.arange(len(indices))


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: torch.Tensor, weights: torch.Tensor, incoming: list, outgoing: list
    ) -> torch.Tensor:
        ctx.save_for_backward(x, weights)
        ctx.outgoing = outgoing
        indptr, sources, edge_ids = incoming
        return csr_tensor(indptr, sources, weights[edge_ids], len(x)) @ x

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        x, weights = ctx.saved_tensors
        indptr, targets, edge_ids = ctx.outgoing
        by_x = by_weight = None
        if ctx.needs_input_grad[0]:
            by_x = csr_tensor(indptr, targets, weights[edge_ids], len(gradient)) @ gradient
        if ctx.needs_input_grad[1]:
            by_weight = torch.empty_like(weights)
            by_weight[edge_ids] = (x.repeat_interleave(indptr.diff(), 0) * gradient[targets]).sum(1)
        return by_x, by_weight, None, None
