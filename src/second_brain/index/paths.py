"""Paths of notes, which in a shared space may come from another operating system."""

import ntpath
import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import TypeVar

_NATIVE = type(PurePath())
P = TypeVar("P", bound=PurePath)


def as_published(path: str | os.PathLike[str]) -> PurePath:
    """Read by the rules of the system that wrote it, which its start shows. A relative path is this system's."""
    text = os.fspath(path)
    if text.startswith("/"):
        return PurePosixPath(text)
    if (windows := PureWindowsPath(text)).is_absolute():
        return windows
    # A POSIX path that has been through `Path` on Windows.
    return PurePosixPath(windows.as_posix()) if text.startswith("\\") else PurePath(text)


def is_foreign(path: str | os.PathLike[str]) -> bool:
    return not isinstance(as_published(path), _NATIVE)


def lies_in(path: PurePath, folders: Iterable[PurePath]) -> bool:
    return any(as_published(path).is_relative_to(as_published(folder)) for folder in folders)


def joined(base: str | os.PathLike[str], name: Path) -> Path:
    """`name` as seen from `base`, without `..`. An absolute name stands alone, whichever system it is from."""
    whole = as_published(name)
    if not whole.is_absolute():
        whole = as_published(base) / name.as_posix()
    return Path((ntpath if isinstance(whole, PureWindowsPath) else posixpath).normpath(whole))


def at_and_above(path: P) -> Iterator[P]:
    """The path, then each folder above it. Looking these up costs the same however many paths are known."""
    yield path
    yield from path.parents
