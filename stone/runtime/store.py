"""Saved models and results. A set of files appears whole, and replaces only an earlier set."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from stone.errors import StoneError

FORMAT_VERSION = 2
_DESCRIPTION, _ARRAYS = "model.json", "arrays.safetensors"
_MANIFEST = ".graphstone"  # the kind of set, then the entries that we wrote and so may replace

PathLike = str | os.PathLike[str]


def check_writable(folder: PathLike, kind: str, names: Iterable[str]) -> None:
    """Refuse a folder that cannot be written, or where ``names`` would replace other work."""
    folder = Path(folder).expanduser().resolve()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise StoneError(f"cannot write to {folder}: {nearest} is a file; choose another folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise StoneError(f"cannot write to {folder}: {nearest} is read-only; choose another folder")
    if (held := _manifest(folder)[:1]) not in ([], [kind]):
        raise StoneError(f"{folder} holds {held[0]}, not {kind}; choose another folder")
    for name in sorted(set(names) - set(_entries_we_wrote(folder))):
        if os.path.lexists(folder / name):
            raise StoneError(
                f"{folder / name} exists and graphstone did not write all of it; "
                "move it or choose another folder"
            )


@contextmanager
def staged(folder: PathLike, kind: str) -> Iterator[Path]:
    """Yield an empty folder whose entries become ``folder``'s if the block ends without error.

    A folder that holds nothing but an earlier set is swapped whole. In one that holds other
    files too, the earlier entries all leave before the first new one arrives.
    """
    folder = Path(folder).expanduser().resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(folder.parent):
        earlier = _entries_we_wrote(folder)
        whole = _can_swap(folder)
        scratch = (folder.parent if whole else folder) / f".{folder.name}.partial"
        shutil.rmtree(scratch, ignore_errors=True)  # left by a killed writer
        new, old = scratch / "new", scratch / "old"
        try:
            new.mkdir(parents=True)
            yield new
            names = [_MANIFEST, *sorted(path.name for path in new.iterdir())]
            check_writable(folder, kind, names[1:])
            (new / _MANIFEST).write_text("\n".join([kind, *names]), encoding="utf-8")
            if whole and folder.exists():
                shutil.copymode(folder, new)
                _move_all([(folder, old), (new, folder)])
            elif whole:
                _move_all([(new, folder)])
            else:
                old.mkdir()
                leaving = [(folder / name, old / name) for name in reversed(earlier)]
                _move_all(leaving + [(new / name, folder / name) for name in names])
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _manifest(folder: Path) -> list[str]:
    path = folder / _MANIFEST
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else []


def _entries_we_wrote(folder: Path) -> list[str]:
    """The listed entries that exist, less any subfolder to which someone has added a file."""
    listed = _manifest(folder)[1:]
    paths = {path.name: path for path in folder.iterdir()} if listed else {}
    return [n for n in listed if n in paths and (not paths[n].is_dir() or _all_ours(paths[n]))]


def _all_ours(folder: Path) -> bool:
    return {path.name for path in folder.iterdir()} == set(_entries_we_wrote(folder))


def _can_swap(folder: Path) -> bool:
    return not folder.exists() or (
        _all_ours(folder)
        and folder != Path.cwd()
        and not folder.is_mount()
        and os.access(folder.parent, os.W_OK)
    )


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if not os.path.lexists(source):
                target.rename(source)
        raise


def write_model(folder: PathLike, description: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Save a model as JSON and safetensors, with one checksum over both."""
    data = safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()})
    description = {"format_version": FORMAT_VERSION, **description}
    description["sha256"] = _checksum(description, data)
    with staged(folder, "a saved model") as stage:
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
