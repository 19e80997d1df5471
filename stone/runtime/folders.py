"""Write a set of files whole. It replaces an earlier set of ours, and nothing else.

A hidden manifest names the kind of set and gives each file's digest. A file is ours to replace only
while it still has that digest.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stone.errors import StoneError
from stone.runtime.progress import log

_MANIFEST = ".graphstone"  # the kind of set, then a line for each file: its path, a tab, its digest
_DIGESTS_AT_ONCE = 3  # a run has three large files
_SET_ASIDE = "written-by-0.1.0"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class _Earlier:
    """The set that a folder holds."""

    folder: Path
    kind: str | None
    digests: dict[str, str]  # of the files that are still there; empty where 0.1.0 wrote them

    @classmethod
    def of(cls, folder: Path) -> "_Earlier":
        path = folder / _MANIFEST
        lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
        digests: dict[str, str] = {}
        for name, _, digest in (line.partition("\t") for line in lines[1:]):
            if name == _MANIFEST or Path(name).is_absolute() or ".." in Path(name).parts:
                continue
            if not digest and (folder / name / _MANIFEST).is_file():  # 0.1.0 listed a folder whole
                inner = [*cls.of(folder / name).digests, _MANIFEST]
                digests |= {f"{name}/{file}": "" for file in inner}
            elif name and os.path.lexists(folder / name):
                digests[name] = digest
        return cls(folder, lines[0] if lines else None, digests)

    @property
    def has_digests(self) -> bool:
        return all(self.digests.values())

    def is_unchanged(self, name: str) -> bool:
        path = self.folder / name
        if path.resolve() != path or not path.is_file():  # we write no links
            return False
        if digest := self.digests[name]:
            return _digest(path) == digest
        return path.stat().st_mtime_ns <= (self.folder / _MANIFEST).stat().st_mtime_ns

    def can_be_swapped(self) -> bool:
        return not self.folder.exists() or (
            self.has_digests
            and all(self._is_ours(path) for path in self.folder.rglob("*"))
            and self.folder != Path.cwd()
            and not self.folder.is_mount()
            and os.access(self.folder.parent, os.W_OK)
        )

    def lists(self, name: str) -> bool:
        return any(Path(file).is_relative_to(name) for file in self.digests)

    def _is_ours(self, path: Path) -> bool:
        name = path.relative_to(self.folder).as_posix()
        return name == _MANIFEST or self.lists(name)


def nearest(folder: PathLike) -> Path:
    """The folder itself, or else the nearest one above it that exists."""
    folder = _absolute(folder)
    return next(path for path in (folder, *folder.parents) if os.path.lexists(path))


def check_writable(
    folder: PathLike, kind: str, names: Iterable[str], inputs: Iterable[PathLike] = ()
) -> None:
    """Refuse a folder where writing ``names`` would fail, or cost an input or someone's work."""
    folder, names = _absolute(folder), sorted(names)
    if not (there := nearest(folder)).is_dir():
        raise StoneError(f"cannot write to {folder}: {there} is a file; choose another folder")
    if not os.access(there, os.W_OK | os.X_OK):
        raise StoneError(f"cannot write to {folder}: {there} is read-only; choose another folder")
    earlier = _Earlier.of(folder)
    if earlier.kind not in (None, kind):
        raise StoneError(f"{folder} holds {earlier.kind}, not {kind}; choose another folder")
    for given in inputs:
        if any(_lies_in(folder / name, _absolute(given)) for name in (*names, *earlier.digests)):
            raise StoneError(
                f"{given} is an input of this run, and writing to {folder} would change it; "
                "choose another folder"
            )
    for name in names:
        if not earlier.lists(name) and _is_taken(folder / name):
            raise StoneError(
                f"{folder / name} exists and graphstone did not write it; "
                "move it or choose another folder"
            )
    for name in earlier.digests:
        if not earlier.is_unchanged(name):
            raise StoneError(
                f"{folder / name} has changed since graphstone wrote it, and the change would be "
                "lost; rename or remove it, or choose another folder"
            )


@contextmanager
def staged(folder: PathLike, kind: str) -> Iterator[Path]:
    """Yield an empty folder whose files become ``folder``'s if the block ends without error.

    A folder that holds nothing but an earlier set is swapped whole. In one that holds other
    files too, the earlier files all leave before the first new one arrives.
    """
    folder = _absolute(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with _locked(folder.parent):
        beside = _Earlier.of(folder).can_be_swapped()
        scratch = (folder.parent if beside else folder) / f".{folder.name}.partial"
        shutil.rmtree(scratch, ignore_errors=True)  # left by a killed writer
        new, old = scratch / "new", scratch / "old"
        try:
            new.mkdir(parents=True)
            yield new
            names = sorted(p.relative_to(new).as_posix() for p in new.rglob("*") if p.is_file())
            _write_manifest(new, kind, names)
            check_writable(folder, kind, names)
            earlier = _Earlier.of(folder)  # again, as a file may have been added meanwhile
            if not folder.exists():
                _move_all([(new, folder)])
            elif beside and earlier.can_be_swapped():
                shutil.copymode(folder, new)
                _move_all([(folder, old), (new, folder)])
            else:
                _exchange_files(earlier, new, names, old)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def record_digests(folder: PathLike) -> None:
    """Vouch for the files that a folder's manifest lists, as they now are."""
    earlier = _Earlier.of(_absolute(folder))
    if earlier.kind and not earlier.has_digests:
        _write_manifest(earlier.folder, earlier.kind, list(earlier.digests))


def _exchange_files(earlier: _Earlier, new: Path, names: list[str], old: Path) -> None:
    folder = earlier.folder
    if not earlier.has_digests:  # a date cannot prove that a file is unchanged, so keep them all
        old = folder / _SET_ASIDE
        while os.path.lexists(old):
            old = old.with_name(f"{old.name}+")
        log.warning("The earlier files in %s are kept in %s.", folder, old.name)
    leaving = [*earlier.digests, *([_MANIFEST] if (folder / _MANIFEST).exists() else [])]
    _move_all(
        [(folder / name, old / name) for name in leaving]
        + [(new / name, folder / name) for name in (_MANIFEST, *names)]
    )


def _absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def _lies_in(path: Path, place: Path) -> bool:
    # samefile also sees through a file system that ignores case.
    return place.exists() and any(
        level.exists() and level.samefile(place) for level in (path, *path.parents)
    )


def _is_taken(path: Path) -> bool:
    """A folder with nothing but hidden files, such as .DS_Store, can be written into."""
    if path.is_dir() and not path.is_symlink():
        return any(path.glob("[!.]*"))
    return os.path.lexists(path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write_manifest(folder: Path, kind: str, names: list[str]) -> None:
    with ThreadPoolExecutor(_DIGESTS_AT_ONCE) as pool:
        digests = pool.map(_digest, (folder / name for name in names))
    lines = [kind, *map("{}\t{}".format, names, digests)]
    (folder / _MANIFEST).write_text("\n".join(lines), encoding="utf-8")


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
            target.parent.mkdir(parents=True, exist_ok=True)
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if not os.path.lexists(source):
                target.rename(source)
        raise
