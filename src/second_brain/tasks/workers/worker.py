"""A process that serves a space's queues, and looks after them together with the other workers."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from second_brain.errors import BrainError, StorageError
from second_brain.tasks.workers.jobs import WORKER
from second_brain.tasks.workers.leases import Leases
from second_brain.tasks.workers.queues import Queues
from second_brain.tasks.workers.steps import Steps

logger = logging.getLogger(__name__)
_TENDING_SECONDS = 0.5
_MOST_BATCHES_QUEUED = 64
_REST_AFTER_FAILURE_SECONDS = 30
_CLOSING_SECONDS = 5


@dataclass(frozen=True)
class Embedding:
    waiting: Callable[[], list[list[int]]]
    embed: Callable[[list[int]], int]


class Worker:
    """DBOS cannot give a job back, so the process has to end after `serve`. Other workers then take what it held."""

    def __init__(
        self, leases: Leases, queues: Queues, steps: Steps, embedding: Embedding | None, lease_seconds: float
    ) -> None:
        self._id = str(uuid.uuid4())
        self._leases = leases
        self._queues = queues
        self._steps = steps
        self._embedding = embedding
        self._lease_seconds = lease_seconds
        self._busy: list[str] = []

    def serve(self, most_steps: int, ready: Callable[[], None]) -> None:
        """Until a KeyboardInterrupt."""
        self._queues.serve(self._id, most_steps, self._on_step, self._on_batch)
        alive = self._leases.take(WORKER + self._id, self._lease_seconds)
        assert alive is not None
        try:
            ready()
            self._tend()
        finally:
            self._steps.closing.set()
            deadline = time.monotonic() + _CLOSING_SECONDS
            while self._busy and time.monotonic() < deadline:
                time.sleep(0.05)
            alive.release()

    def _tend(self) -> None:
        problem = None
        while True:
            try:
                self._queues.tidy(lambda: self._leases.live(WORKER))
                self._queue_batches()
            except StorageError as error:
                if problem is None:
                    logger.warning("%s The worker keeps trying.", error)
                problem = error
            else:
                problem = None
            time.sleep(_TENDING_SECONDS)

    def _queue_batches(self) -> None:
        """One worker at a time, and only into an empty queue, so that no passage is in two batches."""
        if self._embedding and (lease := self._leases.take("batching", self._lease_seconds)):
            try:
                if not self._queues.has_batches():
                    self._queues.add_batches(self._embedding.waiting()[:_MOST_BATCHES_QUEUED])
            finally:
                lease.release()

    def _on_step(self, attempt_id: str) -> None:
        self._busy.append(attempt_id)
        try:
            settled = self._steps.see_through(attempt_id, self._lease_seconds)
        finally:
            self._busy.remove(attempt_id)
        if not settled:
            # To return would mark it as finished in the queue.
            threading.Event().wait()

    def _on_batch(self, ids: list[int]) -> None:
        """Passages that get no vector are still waiting, and so come back in a later batch."""
        try:
            if self._embedding:
                self._embedding.embed(ids)
        except StorageError:
            return
        except BrainError as error:
            logger.warning("Cannot embed: %s", error)
            self._steps.closing.wait(_REST_AFTER_FAILURE_SECONDS)
