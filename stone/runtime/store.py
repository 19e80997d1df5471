"""A saved model: JSON and safetensors, with a format version and one checksum over both."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from stone.errors import StoneError
from stone.runtime.folders import PathLike, record_digests, staged

FORMAT_VERSION = 2
_KIND = "a saved model"
_DESCRIPTION, _ARRAYS = "model.json", "arrays.safetensors"


def write_model(folder: PathLike, description: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Save a model as JSON and safetensors, with one checksum over both."""
    data = safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()})
    description = {"format_version": FORMAT_VERSION, **description}
    description["sha256"] = _checksum(description, data)
    with suppress(StoneError):  # format 1 recorded no digests, but its checksum vouches for it
        if read_model(folder)[0]["format_version"] == 1:
            record_digests(folder)
    with staged(folder, _KIND) as stage:
        (stage / _ARRAYS).write_bytes(data)
        (stage / _DESCRIPTION).write_text(json.dumps(description, indent=1), encoding="utf-8")


def read_model(folder: PathLike) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The description and arrays that ``write_model`` saved."""
    folder = Path(folder).expanduser()
    if not (folder / _DESCRIPTION).is_file():
        hint = f"; did you mean {folder / 'model'}?" if (folder / "model").is_dir() else ""
        raise StoneError(f"{folder} is not a saved model: it has no {_DESCRIPTION}{hint}")
    damaged = StoneError(f"the model in {folder} is incomplete or altered; copy or fit it again")
    try:
        description = json.loads((folder / _DESCRIPTION).read_bytes())
        newer = description["format_version"] > FORMAT_VERSION
        checksum = description.pop("sha256")
        data = (folder / _ARRAYS).read_bytes()
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if newer:
        raise StoneError(
            f"the model in {folder} has format {description['format_version']}, and this release "
            f"reads up to {FORMAT_VERSION}; upgrade graphstone"
        )
    if checksum != _checksum(description, data):
        raise damaged
    return description, safetensors.numpy.load(data)


def _checksum(description: dict[str, Any], data: bytes) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode() + data).hexdigest()
