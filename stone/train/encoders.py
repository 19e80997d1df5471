"""Build the network that the settings ask for, and train no more of it than can learn."""

from dataclasses import replace

import numpy as np
import torch

from stone.features.inputs import Inputs
from stone.nn import MultiViewGCN, baseline_encoder
from stone.nn.encoder import Encoder
from stone.settings import NetworkSettings
from stone.train.loop import train

# Cost grows with the square of the width, while a wider network's steps are too small to matter.
WIDEST_TRAINED = 512


def new_encoder(inputs: list[int], outputs: int, settings: NetworkSettings) -> Encoder:
    """An untrained network, for views of these widths."""
    sizes = settings.hidden, outputs, settings.layers
    with torch.random.fork_rng(devices=[]):  # leaves the caller's generator as it was
        torch.default_generator.manual_seed(int(settings.seed))
        if settings.encoder != "multiview":
            return baseline_encoder(settings.encoder, inputs[0], *sizes)
        return MultiViewGCN(
            inputs,
            *sizes,
            aggregator=settings.aggregator,
            scale_views=settings.scale_views,
            skip=settings.skip,
            start_smoothed=settings.start == "smoothing",
        )


def trained_encoder(
    inputs: Inputs, context: int, settings: NetworkSettings, device: torch.device
) -> tuple[Encoder, list[float]]:
    """A network of at most ``context`` outputs, and the loss at each step of its training."""
    widths = [view.shape[1] for view in inputs.views]
    most, least = widths[0], max(settings.reduce_to or 0, settings.hidden)
    if settings.start == "smoothing":
        context = min(context, max(widths[0], least))  # any more would start and stay at zero
        most = max(WIDEST_TRAINED, least)
    encoder = new_encoder(widths, context, settings)
    if widths[0] <= most:
        return encoder, train(encoder.to(device), inputs, settings, device)

    narrow = new_encoder([most, *widths[1:]], min(context, most), settings)
    views = [np.ascontiguousarray(inputs.views[0][:, :most]), *inputs.views[1:]]
    losses = train(narrow.to(device), replace(inputs, views=views), settings, device)
    assert isinstance(encoder, MultiViewGCN)
    encoder.adopt(narrow.cpu())
    return encoder, losses
