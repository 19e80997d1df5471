"""The one weighted sum over neighbours that every layer calls."""

import warnings
from typing import Any
from weakref import WeakKeyDictionary

import torch

from stone.nn.backend import dgl
from stone.runtime.native import core

_MOST_REPEATED = 200_000  # edges × columns; past it DGL takes several times as long


def aggregate(graph: Any, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """``out[i] = Σ weights[e] · x[j]`` over the edges ``e = j → i`` of a DGL graph or block.

    ``x`` is (source nodes, D) and ``weights`` is (edges,). DGL does the sum, but for two cases
    that take a sparse product: a GPU, which PyPI's build of DGL refuses, and a large sum, where DGL
    is slow because it needs the weights repeated across columns.
    """
    if graph.num_edges() == 0:
        return x[:1].expand(graph.num_dst_nodes(), -1) * 0
    if x.device == graph.device and len(weights) * x.shape[1] <= _MOST_REPEATED:
        return dgl.ops.u_mul_e_sum(graph, x, weights[:, None].expand(-1, x.shape[1]).contiguous())
    return _SparseProduct.apply(x, weights, graph)


def weight_totals(graph: Any, weights: torch.Tensor) -> torch.Tensor:
    """Each destination node's sum of ``weights``, on any device."""
    if weights.device == graph.device and graph.num_edges():
        return dgl.ops.copy_e_sum(graph, weights)
    return aggregate(graph, weights.new_ones(graph.num_src_nodes(), 1), weights)[:, 0]


def csr_tensor(indptr: Any, indices: Any, values: Any, columns: int) -> torch.Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        shape = (len(indptr) - 1, columns)
        return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)


Layout = tuple[torch.Tensor, torch.Tensor, torch.Tensor | None]  # offsets, neighbours, edge ids
_uploaded: WeakKeyDictionary[Any, dict[tuple, tuple[torch.Tensor, Layout]]] = WeakKeyDictionary()


def _layout(graph: Any, form: str, device: torch.device) -> Layout:
    """The graph's present edges on ``device``. They are uploaded again only after a change."""
    indptr, indices, edge_ids = graph.adj_tensors(form)
    known = _uploaded.setdefault(graph, {})
    # DGL gives a changed graph new arrays. Holding the old one keeps its address from being reused.
    if (form, device) not in known or known[form, device][0].data_ptr() != indptr.data_ptr():
        in_order = form == "csc" and bool((edge_ids[1:] > edge_ids[:-1]).all())
        order = None if in_order or not len(edge_ids) else edge_ids.to(device)
        known[form, device] = indptr, (indptr.to(device), indices.to(device), order)
    return known[form, device][1]


def _product(layout: Layout, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    indptr, indices, edge_ids = layout
    values = weights if edge_ids is None else weights.index_select(0, edge_ids)
    if x.device.type != "cpu" or x.dtype != torch.float32 or len(x) >= 2**31:
        return csr_tensor(indptr, indices, values, len(x)) @ x
    parts = indptr.long(), indices.int(), values.float(), x  # the kernel is twice as fast as torch
    arrays = (part.detach().contiguous().numpy() for part in parts)
    return torch.from_numpy(core.multiply(*arrays, torch.get_num_threads()))  # type: ignore[call-arg,arg-type]


class _SparseProduct(torch.autograd.Function):
    """torch's own backward would transpose the matrix at every step."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weights: torch.Tensor, graph: Any) -> torch.Tensor:
        ctx.save_for_backward(x, weights)
        # The graph may change before the backward pass.
        ctx.transposed = _layout(graph, "csr", x.device) if ctx.needs_input_grad[0] else None
        ctx.ends = graph.edges() if ctx.needs_input_grad[1] else None
        return _product(_layout(graph, "csc", x.device), x, weights)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        x, weights = ctx.saved_tensors
        by_x = _product(ctx.transposed, gradient, weights) if ctx.transposed else None
        by_weight = None
        if ctx.ends:
            sources, targets = (ends.to(x.device) for ends in ctx.ends)
            by_weight = (x[sources] * gradient[targets]).sum(dim=1)
        return by_x, by_weight, None
