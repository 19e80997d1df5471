"""The one weighted sum over neighbours that every layer calls."""

import warnings
from typing import Any
from weakref import WeakKeyDictionary

import torch

from stone.nn.backend import dgl

_MOST_REPEATED = 1_000_000  # weights; past this, repeating them costs more than it saves


def aggregate(graph: Any, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """``out[i] = Σ weights[e] · x[j]`` over the edges ``e = j → i`` of a DGL graph or block.

    ``x`` is (source nodes, D) and ``weights`` is (edges,). DGL vectorises only operands of one
    shape, so it needs the weights repeated across columns, and PyPI's build refuses CUDA tensors.
    A large sum, or one off the graph's device, is therefore a torch sparse product.
    """
    if graph.num_edges() == 0:
        return x[:1].expand(graph.num_dst_nodes(), -1) * 0
    if x.device == graph.device and len(weights) * x.shape[1] <= _MOST_REPEATED:
        return dgl.ops.u_mul_e_sum(graph, x, weights[:, None].expand(-1, x.shape[1]).contiguous())
    return _SparseProduct.apply(x, weights, graph)


def weight_totals(graph: Any, weights: torch.Tensor) -> torch.Tensor:
    """Each destination node's sum of ``weights``, on any device."""
    return aggregate(graph, weights.new_ones(graph.num_src_nodes(), 1), weights)[:, 0]


def csr_tensor(indptr: Any, indices: Any, values: Any, columns: int) -> torch.Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        shape = (len(indptr) - 1, columns)
        return torch.sparse_csr_tensor(indptr, indices, values, shape, check_invariants=False)


_layouts: WeakKeyDictionary[Any, dict[tuple, list[torch.Tensor]]] = WeakKeyDictionary()


def _layout(graph: Any, form: str, device: torch.device) -> list[torch.Tensor]:
    """The graph's offsets, neighbours and edge ids, built and uploaded once."""
    known = _layouts.setdefault(graph, {})
    if (form, device) not in known:
        indptr, indices, edge_ids = graph.adj_tensors(form)
        # DGL returns no edge ids when they are already in order.
        parts = indptr, indices, edge_ids if len(edge_ids) else torch.arange(len(indices))
        known[form, device] = [part.to(device) for part in parts]
    return known[form, device]


def _product(graph: Any, form: str, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    indptr, indices, edge_ids = _layout(graph, form, x.device)
    return csr_tensor(indptr, indices, weights.index_select(0, edge_ids), len(x)) @ x


class _SparseProduct(torch.autograd.Function):
    """torch's own backward would transpose the matrix at every step."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weights: torch.Tensor, graph: Any) -> torch.Tensor:
        ctx.save_for_backward(x, weights)
        ctx.graph = graph
        return _product(graph, "csc", x, weights)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        x, weights = ctx.saved_tensors
        by_x = by_weight = None
        if ctx.needs_input_grad[0]:
            by_x = _product(ctx.graph, "csr", gradient, weights)
        if ctx.needs_input_grad[1]:
            sources, targets = (ends.to(x.device) for ends in ctx.graph.edges())
            by_weight = (x[sources] * gradient[targets]).sum(dim=1)
        return by_x, by_weight, None
