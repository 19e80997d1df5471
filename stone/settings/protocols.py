"""The ways in which a run can be scored."""

from typing import Any

from stone.errors import StoneError

PROTOCOLS = ("paper", "public", "inductive", "links", "none")


def check_protocol(protocol: Any) -> None:
    if protocol not in PROTOCOLS:
        raise StoneError(f"eval must be one of {', '.join(PROTOCOLS)}, got {protocol!r}")
