"""Lets a one-shot command leave slow indexing to a process that outlives it."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from second_brain.config import Settings

LOCK_NAME = "finishing.lock"
_WINDOWS_DETACHED = 0x00000008 | 0x00004000  # no console, below normal priority


def finish_in_background(settings: Settings, index_folder: Path, notes: Path | None) -> None:
    """Start the finisher, unless one is at work. It exits when the index is complete."""
    from filelock import FileLock, Timeout

    # If it cannot start, the answer still stands, and the next question tries again.
    with suppress(Timeout, OSError):
        with FileLock(index_folder / LOCK_NAME, timeout=0):
            pass
        _start(settings, notes)


def _start(settings: Settings, notes: Path | None) -> None:
    # Indexing needs none of the lists and tables, which a variable could not hold.
    values = settings.model_dump(mode="json", exclude_none=True)
    chosen = {name: value for name, value in values.items() if not isinstance(value, list | dict)}
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "second_brain.cli.finish", *([str(notes)] if notes else [])],
        env=os.environ | {f"SECOND_BRAIN_{name.upper()}": str(value) for name, value in chosen.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
    )
    process.returncode = 0  # Nobody waits for it, on purpose.
