"""The front of the kernel in ``csrc/``, and the choice of device."""

from stone.walk.device import DeviceChoice, choose_device, resolve_device
from stone.walk.walker import (
    MAX_LENGTH,
    MAX_WALKS,
    PatternCounts,
    Walker,
    count_patterns,
    count_triangles,
    decode,
    decode_all,
    encode,
    encode_all,
)

__all__ = [
    "MAX_LENGTH",
    "MAX_WALKS",
    "DeviceChoice",
    "PatternCounts",
    "Walker",
    "choose_device",
    "count_patterns",
    "count_triangles",
    "decode",
    "decode_all",
    "encode",
    "encode_all",
    "resolve_device",
]
