"""Attempts at steps that were handed to the workers. A queue may deliver one twice; its lease and row decide."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from second_brain.services.journal import Journal
from second_brain.tasks.running.checkpoints import StepResult
from second_brain.tasks.workers.leases import Lease, Leases

WORKER = "worker:"
"""Starts the name of the lease that shows a worker to be alive."""
NOT_BEGUN: StepResult = {"status": "pending", "detail": "It was stopped before it began."}


@dataclass(frozen=True)
class Job:
    attempt: str
    run: str
    timeout: float
    begun: bool
    stopped: bool
    outcome: StepResult | None


class Jobs:
    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self._space = leases.space

    def add(self, attempt_id: str, run_id: str, timeout: float) -> None:
        with self._leases.transaction() as db:
            db.execute(
                "INSERT INTO jobs VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
                (self._space, attempt_id, run_id, timeout),
            )

    def find(self, attempt_id: str) -> Job | None:
        with self._leases.transaction() as db:
            row = db.execute(
                "SELECT attempt, run, timeout, begun, stopped, outcome FROM jobs WHERE space = %s AND attempt = %s",
                (self._space, attempt_id),
            ).fetchone()
        return Job(**row | {"outcome": json.loads(row["outcome"] or "null")}) if row else None

    def take(self, attempt_id: str, seconds: float) -> Lease | None:
        return self._leases.take(f"job:{attempt_id}", seconds)

    def begin(self, attempt_id: str, lease: Lease) -> None:
        with lease.held() as db:
            db.execute("UPDATE jobs SET begun = true WHERE space = %s AND attempt = %s", (self._space, attempt_id))

    def settle(self, attempt_id: str, lease: Lease, outcome: StepResult) -> None:
        with lease.held() as db:
            db.execute(
                "UPDATE jobs SET outcome = %s WHERE space = %s AND attempt = %s AND outcome IS NULL",
                (json.dumps(outcome), self._space, attempt_id),
            )

    def stop(self, attempt_id: str) -> None:
        with self._leases.transaction() as db:
            db.execute("UPDATE jobs SET stopped = true WHERE space = %s AND attempt = %s", (self._space, attempt_id))

    def forget(self, attempt_ids: Iterable[str]) -> None:
        with self._leases.transaction() as db:
            db.execute("DELETE FROM jobs WHERE space = %s AND attempt = ANY(%s)", (self._space, list(attempt_ids)))

    def sweep(self, journal: Journal) -> None:
        """Erase the jobs of runs that the journal no longer has."""
        # Jobs are listed first: a run is in the journal before it has any.
        with self._leases.transaction() as db:
            rows = db.execute("SELECT attempt, run FROM jobs WHERE space = %s", (self._space,)).fetchall()
        known = {entry.id for entry in journal.entries()}
        self.forget(row["attempt"] for row in rows if row["run"] not in known)
