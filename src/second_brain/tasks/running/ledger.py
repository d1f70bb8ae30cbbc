"""A run's entries in the journal, which other threads and processes add to as well."""

import json
import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from second_brain.errors import NotFoundError
from second_brain.services.journal import Journal, SequenceTakenError
from second_brain.services.unreadable import reading
from second_brain.tasks.running.nodes import Node
from second_brain.tasks.running.record import ENDED, Entry, Run

KIND = "run"
logger = logging.getLogger(__name__)


def no_such_run(run_id: str) -> NotFoundError:
    return NotFoundError(f"There is no run {run_id!r}. `brain history` lists them.")


def open_record(journal: Journal, run_id: str, title: str, proposal: Entry) -> None:
    journal.append(run_id, KIND, title, 1, json.dumps(proposal.model_dump()))


class Ledger:
    """Raises NotFoundError if there is no such run. `fence` raises once the caller has lost its right to write."""

    def __init__(self, journal: Journal, run_id: str, fence: Callable[[], None] = lambda: None) -> None:
        self.fence = fence
        self._journal = journal
        self._lock = threading.RLock()
        first = journal.read(run_id, KIND)
        if not first:
            raise no_such_run(run_id)
        with reading(KIND, run_id):
            self.run = Run(run_id, _parsed(first[0]))
        self._apply(first)

    def refresh(self) -> Run:
        with self._lock:
            # The last entry is read again, because its absence shows that the run was deleted.
            bodies = self._journal.read(self.run.run_id, KIND, after=len(self.run.entries) - 1)
            if not bodies:
                raise no_such_run(self.run.run_id)
            self._apply(bodies[1:])
            return self.run

    def node_at(self, attempt_id: str) -> Node | None:
        """The step, if this attempt at it is the one under way."""
        with self._lock:
            return next((node for node in self.refresh().having("running") if node.attempt_id == attempt_id), None)

    def add(self, entry: Entry) -> None:
        """A run that has ended, as by a cancel from elsewhere, keeps its status."""
        self.decide(lambda run: None if entry.status and run.status in ENDED else entry)

    def decide(self, entry_for: Callable[[Run], Entry | None]) -> None:
        """Add an entry that is right for the run as it is at the moment of writing."""
        with self._lock:
            while entry := entry_for(self.refresh()):
                run, body = self.run, json.dumps(entry.model_dump())
                # A successor writes first of all, so if one comes after this check the sequence number is taken.
                self.fence()
                with suppress(SequenceTakenError):
                    self._journal.append(run.run_id, KIND, "", len(run.entries) + 1, body)
                    self._apply([body])
                    facts = {"run": run.run_id, "kind": entry.kind, "step": entry.step_id, "status": run.status}
                    logger.info("run event", extra={"facts": facts})
                    return

    def _apply(self, bodies: list[str]) -> None:
        with reading(KIND, self.run.run_id):
            for body in bodies:
                self.run.apply(_parsed(body))


def _parsed(body: str) -> Entry:
    return Entry.model_validate(json.loads(body))
