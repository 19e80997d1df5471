"""Find a named data set's files in the data folder, downloading the ones that are absent."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path

from stone.data.datasets.sources import SOURCES
from stone.errors import StoneError

TIMEOUT_SECONDS = 30


def data_folder() -> Path:
    """``STONE_DATA`` if it is set, and otherwise a folder in the user's cache."""
    if folder := os.environ.get("STONE_DATA"):
        return Path(folder).expanduser()
    import pooch  # slow to import

    return pooch.os_cache("graphstone")


def fetch(name: str) -> Path:
    """Return the path of a file in ``SOURCES``, whose sha256 has been checked."""
    publisher, sha256 = SOURCES[name]
    path = data_folder() / name
    if not path.exists():
        _download(f"{publisher}/{path.name}", sha256, path)
    elif _sha256(path) != sha256:
        # Left in place, because the folder may be shared and the file someone's own.
        raise StoneError(
            f"{path} is truncated or altered (its sha256 should be {sha256}): "
            "delete it, and the published copy will be downloaded"
        )
    return path


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise StoneError(f"{path} cannot be read ({error.strerror}): check STONE_DATA") from error


def _download(url: str, sha256: str, path: Path) -> None:
    import pooch

    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    by_hand = f"put a copy of it in {path.parent}, or set STONE_DATA to another folder"
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)
    except OSError as error:  # the errors of requests are OSErrors too
        raise StoneError(
            f"{path.name} could not be downloaded from {url} ({type(error).__name__}): {by_hand}"
        ) from error
    except ValueError as error:
        raise StoneError(
            f"{path.name} arrived from {url} truncated or altered (its sha256 should be {sha256}): "
            f"try again, {by_hand}"
        ) from error
