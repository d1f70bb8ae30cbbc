"""What runs keep beside the journal when that is in Postgres, where other machines can reach it."""

import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

from second_brain.config import Settings
from second_brain.services.journal import Journal
from second_brain.tasks.running.checkpoints import Checkpoints
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.storage import Claim, RunStorage
from second_brain.tasks.workers.jobs import Jobs
from second_brain.tasks.workers.leases import Leases
from second_brain.threads import POLL_SECONDS

if TYPE_CHECKING:
    from second_brain.tasks.workers.queues import Queues

_DRIVER_LEASE_SECONDS = 10.0


class SharedRunStorage(RunStorage):
    """A lease in the database marks a run's runner, since a file lock binds one machine only."""

    claims_lapse = True

    def __init__(self, folder: Path, leases: Leases, settings: Settings) -> None:
        super().__init__(folder)
        self._leases = leases
        self._queue_url = settings.database_url if settings.workers else None
        self._queues: Queues | None = None
        self._opening = threading.Lock()

    def checkpoints(self, ledger: Ledger) -> Checkpoints:
        if self._queue_url is None:
            return super().checkpoints(ledger)
        from second_brain.tasks.workers.dispatch import Dispatch
        from second_brain.tasks.workers.queues import Queues

        with self._opening:
            self._queues = self._queues or Queues(self._queue_url, self._leases.space)
        return Dispatch(ledger, self._leases, self._queues)

    def claim(self, run_id: str, seconds: float) -> Claim | None:
        self._make_scratch(run_id)
        if self.is_claimed(run_id, seconds):
            return None
        lease = self._leases.take(f"run:{run_id}", _DRIVER_LEASE_SECONDS)
        return Claim(lease.release, lease.confirm) if lease else None

    def is_claimed(self, run_id: str, seconds: float = 0) -> bool:
        deadline = time.monotonic() + seconds
        while self._leases.live(f"run:{run_id}"):
            if time.monotonic() >= deadline:
                return True
            time.sleep(POLL_SECONDS)
        return False

    def sweep(self, journal: Journal) -> None:
        super().sweep(journal)
        Jobs(self._leases).sweep(journal)

    def close(self) -> None:
        super().close()
        if self._queues:
            self._queues.close()
