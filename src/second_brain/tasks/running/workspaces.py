"""Choosing and making a run's workspace."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from second_brain.errors import BrainError, InvalidInputError
from second_brain.indexing.paths import absolute_path
from second_brain.tasks.tools.workspace import check_workspace


def chosen_workspace(named: str | os.PathLike[str] | None, run_id: str, home: Path, protected: Sequence[Path]) -> Path:
    """By default a new folder beside the home, or among the temporary files where that is not allowed."""
    if named is None and os.access(home.parent, os.W_OK):
        with suppress(BrainError):
            return _checked(home.with_name(f"{home.name}-workspaces") / run_id, protected)
    return _checked(Path(tempfile.gettempdir(), f"second-brain-{run_id}") if named is None else named, protected)


def make_workspace(folder: Path, protected: Sequence[Path]) -> None:
    """Checked again, since a link or a notes folder may have come since the person agreed."""
    if _checked(folder, protected) != folder:
        raise InvalidInputError(f"The workspace {folder} now leads to another folder. Begin a new run.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(f"Cannot use {folder} as the workspace: {error.strerror}.") from error


def _checked(name: str | os.PathLike[str], protected: Sequence[Path]) -> Path:
    folder = Path(os.path.realpath(absolute_path(name)))
    check_workspace(folder, protected)
    return folder
