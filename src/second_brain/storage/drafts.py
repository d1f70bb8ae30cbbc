"""Drafts: files that are written whole before they get their real name. A kill leaves one behind."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_ENDING = ".brain.tmp"
_LOCK = "drafts.lock"
# Homes may share an inbox, and cannot see one another's locks.
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def draft_in(folder: Path, home: Path) -> Iterator[Path]:
    """A free name, whose file is removed at the end. A home writes one draft at a time."""
    from filelock import FileLock

    draft = folder / f"{_prefix(home)}{secrets.token_hex(4)}{_ENDING}"
    with FileLock(home / _LOCK):
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def remove_abandoned_drafts(folder: Path, home: Path) -> None:
    """Whatever cannot be removed now is left for the next call."""
    with suppress(OSError):
        if drafts := list(folder.glob(f".*{_ENDING}")):
            from filelock import FileLock

            with FileLock(home / _LOCK, timeout=0):
                for draft in drafts:
                    if draft.name.startswith(_prefix(home)) or time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                        draft.unlink(missing_ok=True)


def _prefix(home: Path) -> str:
    return f".{hashlib.sha256(bytes(home)).hexdigest()[:8]}-"
