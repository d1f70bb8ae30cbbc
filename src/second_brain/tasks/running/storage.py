"""What runs keep beside the journal: checkpoints, and a private folder each, with the lock of whoever drives it."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from second_brain.config import make_private_folder
from second_brain.services.journal import Journal
from second_brain.tasks.running.checkpoints import Checkpoints
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.tools.files import discard_drafts

CHECKPOINTS = "dbos.db"
_LOCK = "lock"


@dataclass(frozen=True)
class Claim:
    release: Callable[[], None]
    confirm: Callable[[], None] = lambda: None
    """Raises if another has taken the claim, which cannot happen to a file lock."""


class RunStorage:
    """Without a `folder`, all of it is temporary. `close` then leaves only the copies of overwritten files."""

    claims_lapse = False
    """Whether a claim can be taken from a process that is still alive."""

    def __init__(self, folder: Path | None) -> None:
        self._kept = folder
        self._checkpoints: Checkpoints | None = None
        self._temporary: Path | None = None

    @cached_property
    def _folder(self) -> Path:
        if self._kept:
            return self._kept
        self._temporary = Path(tempfile.mkdtemp(prefix="second-brain-"))
        return self._temporary

    def checkpoints(self, ledger: Ledger) -> Checkpoints:
        if self._checkpoints is None and self._kept:
            from second_brain.tasks.running.durable import DurableCheckpoints

            self._checkpoints = DurableCheckpoints(self._kept / CHECKPOINTS)
        return self._checkpoints or Checkpoints()

    def scratch(self, run_id: str) -> Path:
        return self._folder / run_id

    def claim(self, run_id: str, seconds: float) -> Claim | None:
        """The right to drive a run, or None if another has it. The system takes it back from a process that dies."""
        self._make_scratch(run_id)
        lock = FileLock(self.scratch(run_id) / _LOCK, thread_local=False)
        try:
            lock.acquire(timeout=seconds, poll_interval=0.01)
        except Timeout:
            return None
        return Claim(lock.release)

    def _make_scratch(self, run_id: str) -> None:
        make_private_folder(self._folder)
        make_private_folder(self.scratch(run_id))

    def is_claimed(self, run_id: str, seconds: float = 0) -> bool:
        if not self.scratch(run_id).exists():
            return False
        if lock := self.claim(run_id, seconds):
            lock.release()
        return lock is None

    def sweep(self, journal: Journal) -> None:
        """Erase what is left of runs that the journal no longer has."""
        # Folders are listed first: a run is in the journal before it has one.
        folders = [folder for folder in self._folder.glob("*") if folder.is_dir()]
        known = {entry.id for entry in journal.entries()}
        left = [folder for folder in folders if folder.name not in known]
        if left and (self._folder / CHECKPOINTS).exists():
            from second_brain.tasks.running.durable import DurableCheckpoints

            DurableCheckpoints(self._folder / CHECKPOINTS).erase({folder.name for folder in left})
        for folder in left:
            discard_drafts(folder)
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        if self._checkpoints:
            self._checkpoints.close()
        if self._temporary:
            backups = list(self._temporary.glob("*/backups"))
            for folder in self._temporary.glob("*/writes") if backups else [self._temporary]:
                shutil.rmtree(folder, ignore_errors=True)
