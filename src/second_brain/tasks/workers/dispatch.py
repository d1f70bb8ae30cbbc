"""The runner's side: hands each attempt at a step to the workers, and waits for its outcome."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from second_brain.contracts.tasks import ToolType
from second_brain.tasks.running.attempts import taken_over
from second_brain.tasks.running.checkpoints import Checkpoints, StepResult
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.record import Entry, Run
from second_brain.tasks.workers.jobs import NOT_BEGUN, WORKER, Jobs
from second_brain.tasks.workers.leases import Leases
from second_brain.tasks.workers.queues import Queues
from second_brain.threads import POLL_SECONDS

logger = logging.getLogger(__name__)
_NO_WORKER = "No worker is running, so the run is waiting. Start one with `brain worker`, or set workers = false."
_ROLL_CALL_SECONDS = 1
_WITHDRAWING_SECONDS = 5


class Dispatch(Checkpoints):
    """For one run. A job's row is its checkpoint."""

    def __init__(self, ledger: Ledger, leases: Leases, queues: Queues) -> None:
        self._ledger = ledger
        self._leases = leases
        self._jobs = Jobs(leases)
        self._queues = queues
        self._stop = threading.Event()
        self._attempts: list[str] = []
        # An append replaces the whole file, so two workers at once would lose one.
        self._using_files = threading.Lock()

    @contextmanager
    def opened(self, stop: threading.Event) -> Iterator[None]:
        self._stop = stop
        yield
        # Their outcomes are in the journal by now.
        self._jobs.forget(self._attempts)

    def run(self, attempt_id: str, work: Callable[[], StepResult], timeout: float) -> StepResult:
        node = self._ledger.node_at(attempt_id)
        if node is None:
            return NOT_BEGUN
        with self._using_files if node.step.tool is ToolType.FILESYSTEM else nullcontext():
            self._jobs.add(attempt_id, self._ledger.run.run_id, timeout)
            return self.outcome_of(attempt_id) or taken_over(node.step)

    def outcome_of(self, attempt_id: str) -> StepResult | None:
        """Waits for it, since a job outlives the runner that handed it out."""
        self._attempts.append(attempt_id)
        next_roll_call = 0.0
        while (job := self._jobs.find(attempt_id)) and job.outcome is None:
            if self._stop.is_set() or self._ledger.refresh().status == "cancelled":
                self._withdraw(attempt_id)
            elif time.monotonic() >= next_roll_call:
                next_roll_call = time.monotonic() + _ROLL_CALL_SECONDS
                # The first worker makes the queues.
                if self._has_workers():
                    self._queues.add_step(attempt_id)
            time.sleep(POLL_SECONDS)
        return job.outcome if job else None

    def _has_workers(self) -> bool:
        found = bool(self._leases.live(WORKER))

        def news(run: Run) -> Entry | None:
            if run.status != "running" or found != (run.standing.kind == "worker_needed"):
                return None
            if found:
                return Entry(kind="worker_found", status="running")
            logger.warning(_NO_WORKER)
            return Entry(kind="worker_needed", status="running", detail=_NO_WORKER, data={"error": _NO_WORKER})

        self._ledger.decide(news)
        return found

    def _withdraw(self, attempt_id: str) -> None:
        """Its worker stops it. If it has none, it is settled here."""
        # A runner that was replaced leaves the job to its successor.
        self._ledger.fence()
        self._jobs.stop(attempt_id)
        if lease := self._jobs.take(attempt_id, _WITHDRAWING_SECONDS):
            try:
                job, node = self._jobs.find(attempt_id), self._ledger.node_at(attempt_id)
                outcome = taken_over(node.step) if job and job.begun and node else NOT_BEGUN
                self._jobs.settle(attempt_id, lease, outcome)
            finally:
                lease.release()
