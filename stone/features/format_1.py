"""The inputs of a format-1 model, as the ``InputMap`` of today that gives the same results."""

from typing import Any

import numpy as np

from stone.base import prefixed, under
from stone.features.encoding import Encoding
from stone.features.kept import KeptMap
from stone.features.scaling import scaling_from_format_1
from stone.features.shares import STRUCTURE_DIMS, Shares


def inputs_from_format_1(
    settings: dict[str, Any], learned: dict[str, Any], arrays: dict[str, np.ndarray]
) -> None:
    """Rewrite the input map's state in place. Its slices become a block-diagonal ``KeptMap``."""
    encoding, layout = Encoding(learned.pop("width"), learned.pop("names")), learned.pop("layout")
    damping = float(settings["start"] == "smoothing")
    learned["encoding"] = encoding.state() if learned["source"] == "given" else None
    learned["shares"] = vars(Shares(layout["context"], 0, damping, settings["smoothing"]))
    learned["own"] = own = layout["own"]
    if scaling := under("scaling", arrays):
        arrays |= prefixed("scaling", scaling_from_format_1(scaling))

    width, axes = own + layout["structure"], {}
    if own:
        axes["own"] = np.eye(own, width, dtype=np.float32)
    if layout["structure"]:
        selection = np.eye(STRUCTURE_DIMS, width, own, dtype=np.float32)
        axes["structure"] = selection * layout["structure_weight"]
    if axes:
        arrays |= prefixed("kept", KeptMap.linear(axes, np.zeros(width, np.float32)).arrays())
