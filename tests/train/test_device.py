"""Training and embedding on a pretend device, which computes on the CPU and refuses a mix."""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from stone import GraphSTONE, preset
from stone.train.blocks import Layer

DEVICE = torch.device("meta")  # only a name, which torch accepts without a driver
aten = torch.ops.aten


class Elsewhere(torch.Tensor):
    """Reports ``DEVICE``, and holds its values in an ordinary tensor."""

    def __new__(cls, held):
        strides = held.stride() if held.layout == torch.strided else None
        wrapper = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, strides, dtype=held.dtype, device=DEVICE, dispatch_layout=True
        )
        wrapper.held = held
        return wrapper

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _run(operation, args, kwargs or {})

    __torch_function__ = torch._C._disabled_torch_function_impl


class PretendDevice(TorchDispatchMode):
    """While it is active, ``.to(DEVICE)`` gives tensors that are ``Elsewhere``."""

    operations = 0  # that ran there

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.operations += Elsewhere in types
        return _run(operation, args, kwargs or {})


def _run(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    away = any(isinstance(tensor, Elsewhere) for tensor in tensors)
    at_home = [tensor for tensor in tensors if not isinstance(tensor, Elsewhere) and tensor.dim()]
    if away and at_home and operation is not aten.copy_.default:
        raise RuntimeError(f"{operation} got tensors on two devices")
    if kwargs.get("device") is not None:
        away, kwargs = kwargs["device"] == DEVICE, kwargs | {"device": torch.device("cpu")}
    plain_args, plain_kwargs = tree_map_only(Elsewhere, lambda x: x.held, (args, kwargs))
    result = operation(*plain_args, **plain_kwargs)
    if plain_args and result is plain_args[0] and operation._schema.is_mutable:
        return args[0]
    return tree_map_only(torch.Tensor, Elsewhere, result) if away else result


def fit_elsewhere(model, graph, monkeypatch):
    monkeypatch.setattr(GraphSTONE, "_torch_device", lambda self: DEVICE)
    with PretendDevice() as device:
        embeddings = model.fit_transform(graph)
    assert device.operations > 100
    return embeddings


@pytest.mark.parametrize("name", ["graphstone", "paper"])
@pytest.mark.parametrize("batches", ["full", "mini"])
def test_another_device_gives_the_cpus_result(name, batches, communities, monkeypatch):
    settings = preset(name) | {"K": 3, "dim": 8, "max_steps": 2, "threads": 1, "batches": batches}
    expected = GraphSTONE(**settings, device="cpu").fit_transform(communities)
    actual = fit_elsewhere(GraphSTONE(**settings), communities, monkeypatch)
    np.testing.assert_allclose(actual, expected, atol=0.01)


def test_a_tensor_left_behind_is_noticed(communities, monkeypatch):
    monkeypatch.setattr(Layer, "to", lambda self, device: self)
    with pytest.raises(RuntimeError, match="two devices"):
        fit_elsewhere(GraphSTONE(K=3, dim=8, max_steps=1), communities, monkeypatch)
