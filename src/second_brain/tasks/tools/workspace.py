"""The one folder that a plan may read and write."""

import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from second_brain.errors import InvalidInputError
from second_brain.tasks.tools.context import StepFailedError

LARGEST_FILE = 10_000_000


def check_workspace(folder: Path, forbidden: Iterable[Path]) -> None:
    """Raises InvalidInputError if it is no folder, or is, holds or lies in a forbidden one. It need not exist yet."""
    real = Path(os.path.realpath(folder))
    if os.path.lexists(real) and not real.is_dir():
        raise InvalidInputError(f"The workspace {folder} is not a folder.")
    for other in forbidden:
        kept = Path(os.path.realpath(other))
        if _lies_in(real, kept) or _lies_in(kept, real):
            raise InvalidInputError(
                f"The workspace {folder} overlaps {other}, which holds notes or state. Choose another folder."
            )


def _lies_in(path: Path, folder: Path) -> bool:
    # One folder has several names where case is ignored, and under a bind mount.
    return path.is_relative_to(folder) or (
        os.path.exists(folder) and any(os.path.exists(each) and each.samefile(folder) for each in (path, *path.parents))
    )


def locate(workspace: Path, path: str) -> Path:
    """Where a path really leads. Raises StepFailedError if that is outside the workspace."""
    if PureWindowsPath(path).anchor:
        raise StepFailedError(f"{path!r} is outside the workspace. Give a path relative to it.")
    root = os.path.realpath(workspace)
    try:
        real = Path(os.path.realpath(os.path.join(root, path)))
        # At a loop of links realpath gives up, and leaves the links after it unresolved.
        unresolved = any(each.is_symlink() for each in (real, *real.parents))
    except (OSError, ValueError) as error:
        raise StepFailedError(f"{path[:200]!r} is not a usable path.") from error
    if not real.is_relative_to(root):
        raise StepFailedError(f"{path!r} leads outside the workspace.")
    if unresolved:
        raise StepFailedError(f"{path!r} leads through a loop of links.")
    return real


def read_text(workspace: Path, path: str) -> str:
    """Raises StepFailedError or OSError unless it is a text file in the workspace."""
    file = locate(workspace, path)
    if not file.is_file():  # Opening a pipe would never return.
        raise StepFailedError(f"There is no file {path!r} in the workspace.")
    with file.open("rb") as opened:
        content = opened.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise StepFailedError(f"{path!r} is over the limit of {LARGEST_FILE:,} bytes.")
    return content.decode("utf-8-sig", errors="replace")


def read_in(workspace: Path, path: str) -> str | None:
    """A file's text, or None if it is missing, unreadable, too large or outside the workspace."""
    try:
        return read_text(workspace, path)
    except (StepFailedError, OSError):
        return None
