"""The worker's side: carries out one attempt at a step, if the run's own record calls for it."""

import logging
import threading
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

from second_brain.config import Settings
from second_brain.errors import BrainError, InvalidInputError, NotFoundError, StorageError
from second_brain.services.journal import Journal
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.attempts import attempt_at, failed, taken_over
from second_brain.tasks.running.checkpoints import StepResult
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.nodes import Node
from second_brain.tasks.running.record import Run
from second_brain.tasks.running.runner import Runner
from second_brain.tasks.running.workspaces import make_workspace
from second_brain.tasks.workers.jobs import NOT_BEGUN, Job, Jobs
from second_brain.tasks.workers.leases import Lease, LeaseLostError
from second_brain.threads import in_background

logger = logging.getLogger(__name__)
_WATCH_SECONDS = 0.25


class Steps:
    """`folder` holds the runs' private folders. Setting `closing` stops the steps under way."""

    def __init__(self, settings: Settings, journal: Journal, access: Access, jobs: Jobs, folder: Path) -> None:
        self.closing = threading.Event()
        self._settings = settings
        self._journal = journal
        self._access = access
        self._jobs = jobs
        self._folder = folder

    def see_through(self, attempt_id: str, lease_seconds: float) -> bool:
        """Gives whether the job is settled, here or elsewhere. It is left unsettled only when the worker closes."""
        while not self.closing.is_set():
            try:
                with suppress(StorageError):
                    if self._try(attempt_id, lease_seconds):
                        return True
            except LeaseLostError:
                logger.warning("Another worker took over a step while this one was stalled. It is dropped here.")
            self.closing.wait(_WATCH_SECONDS)
        return False

    def _try(self, attempt_id: str, lease_seconds: float) -> bool:
        if self._open_job(attempt_id) is None:
            return True
        if (lease := self._jobs.take(attempt_id, lease_seconds)) is None:
            return False
        try:
            if job := self._open_job(attempt_id):
                self._settle(job, lease, self._outcome(job, lease))
        finally:
            lease.release()
        return True

    def _open_job(self, attempt_id: str) -> Job | None:
        job = self._jobs.find(attempt_id)
        return job if job and job.outcome is None else None

    def _settle(self, job: Job, lease: Lease, outcome: StepResult) -> None:
        """Finished work is kept through an outage."""
        while True:
            with suppress(StorageError):
                return self._jobs.settle(job.attempt, lease, outcome)
            if self.closing.wait(_WATCH_SECONDS):
                raise StorageError("The database is away.")

    def _outcome(self, job: Job, lease: Lease) -> StepResult:
        try:
            ledger = Ledger(self._journal, job.run, lease.confirm)
            node = ledger.node_at(job.attempt)
            if node is None:
                return NOT_BEGUN
            wanted = not job.stopped and _is_agreed(ledger.run, node)
            left = taken_over(node.step)
            if job.begun and (left["status"] == "unknown" or not wanted):
                return left
            return self._carry_out(job, lease, ledger, node) if wanted else NOT_BEGUN
        except (StorageError, LeaseLostError):
            raise
        except BrainError as error:
            return failed(str(error))
        except Exception as error:
            logger.debug("a job raised", exc_info=True)
            return failed(f"Its worker failed with {type(error).__name__}.")

    def _carry_out(self, job: Job, lease: Lease, ledger: Ledger, node: Node) -> StepResult:
        run, scratch = ledger.run, self._folder / ledger.run.run_id
        for folder in (run.workspace, scratch):
            if not folder.is_dir():
                raise InvalidInputError(f"Its worker has no folder {folder}, which it must share with the run.")
        make_workspace(run.workspace, self._access.protected_folders())
        runner = Runner(ledger, self._settings, self._journal, self._access)
        runner.refuse_a_leak()

        def fence() -> None:
            lease.confirm()
            now = self._open_job(job.attempt)
            if now is None or now.stopped or not ledger.node_at(job.attempt) or not _is_agreed(run, node):
                raise NotFoundError("The run no longer calls for this step.")

        timeout = min(job.timeout, node.step.timeout)
        work = attempt_at(run, node, runner.toolbox(), scratch, timeout, runner.stop, fence)
        self._jobs.begin(job.attempt, lease)
        working = in_background(work)
        while not wait([working], _WATCH_SECONDS).done:
            try:
                with suppress(StorageError):
                    fence()
            except BrainError:
                runner.stop.set()
            if self.closing.is_set():
                runner.stop.set()
        return working.result()


def _is_agreed(run: Run, node: Node) -> bool:
    return run.status == "running" and run.agreed is not None and not run.widened(node.owner)
