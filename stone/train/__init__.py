"""Pair sampling, the training loop and the ``GraphSTONE`` estimator."""

import torch  # noqa: F401  # first: as it loads, it inspects every module that already has

from stone.train.model import GraphSTONE

__all__ = ["GraphSTONE"]
