"""What a caller can do with a run: approve, start, follow, cancel, mend and delete it."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from concurrent.futures import wait as wait_for
from contextlib import suppress
from typing import Any

from second_brain.config import Settings
from second_brain.contracts.tasks import RunReport, StepStatus
from second_brain.errors import GoalDeclinedError, InvalidInputError, NotFoundError
from second_brain.services.journal import Journal
from second_brain.services.unreadable import UnreadableEntryError
from second_brain.tasks.plans.effects import effects_of, widening
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.cancelling import reopening, wind_up
from second_brain.tasks.running.drafting import subplan_intent
from second_brain.tasks.running.ledger import Ledger, no_such_run
from second_brain.tasks.running.proposals import Proposals
from second_brain.tasks.running.record import ENDED, Entry, Run, step_entry
from second_brain.tasks.running.report import report_of
from second_brain.tasks.running.runner import Runner
from second_brain.tasks.running.storage import RunStorage
from second_brain.tasks.running.workspaces import make_workspace
from second_brain.tasks.tools.files import discard_drafts
from second_brain.threads import in_background

OnUpdate = Callable[[RunReport], None]
_DECISIONS: dict[str, StepStatus] = {"retry": "pending", "succeeded": "succeeded", "failed": "failed"}
_FOLLOW_SECONDS = 0.1
_ENTRIES_OF_A_SHORT_RUN = 100
_LONGEST_PAUSE_SECONDS = 1.0
# Long enough for a process that only looks at the claim, or is just letting go of it.
_CLAIM_SECONDS = 0.25
_STOPPING_SECONDS = 10


class Runs:
    def __init__(self, settings: Settings, journal: Journal, storage: RunStorage, access: Access) -> None:
        self.proposals = Proposals(settings, journal, access)
        self._settings = settings
        self._journal = journal
        self._storage = storage
        self._access = access
        self._driving: dict[Future[None], threading.Event] = {}
        self._closed = False

    def status(self, run_id: str) -> RunReport:
        return self._report(self._ledger(run_id))

    def is_in_sight(self, run_id: str) -> bool:
        try:
            self._ledger(run_id)
        except NotFoundError:
            return False
        return True

    def approve(self, run_id: str, fingerprint: str) -> RunReport:
        def approval(run: Run) -> Entry:
            if run.status != "awaiting_approval":
                raise InvalidInputError(f"This run is not awaiting approval: its status is {run.status}.")
            if fingerprint != run.fingerprint:
                raise InvalidInputError("That approval is for another plan or workspace. Look at the run again.")
            effects = run.effects.model_dump()
            return Entry(kind="approved", status="running", detail=fingerprint, data={"effects": effects})

        ledger = self._ledger(run_id)
        ledger.decide(approval)
        return self._report(ledger)

    def run(self, run_id: str, *, wait: bool, host: bool, on_update: OnUpdate | None) -> RunReport:
        """A run that another has claimed is followed, and taken over if that process dies."""
        ledger, shown, driving = self._ledger(run_id), 0, None
        try:
            while not self._closed and self._can_go_on(ledger.refresh()):
                driving = self._start(run_id, host=host)
                if driving or not wait:
                    break
                shown = self._tell(ledger, shown, on_update)
                time.sleep(_FOLLOW_SECONDS)
            while wait and driving and not wait_for([driving], _pause_after(shown)).done:
                shown = self._tell(ledger, shown, on_update)
        except BaseException:
            # As on Ctrl-C: the steps stop, and the run can be resumed.
            self._stop([driving] if driving else [])
            raise
        if wait and driving:
            driving.result()
        report = self._report(ledger)
        if on_update:
            on_update(report)
        return report

    def cancel(self, run_id: str) -> RunReport:
        ledger = self._ledger(run_id)
        self._cancel(ledger)
        return self._report(ledger)

    def reopen(self, run_id: str, *, host: bool) -> None:
        ledger = self._ledger(run_id)
        if ledger.run.status == "cancelled":
            # The claim shows that whoever drove it has stopped its steps.
            if (claim := self._storage.claim(run_id, _STOPPING_SECONDS)) is None:
                raise InvalidInputError("This run's steps are still being stopped. Try again in a moment.")
            try:
                ledger.decide(lambda run: reopening(run, host=host))
            finally:
                claim.release()

    def replan(self, run_id: str, draft: Mapping[str, Any]) -> RunReport:
        ledger = self._ledger(run_id)
        run, asked = ledger.run, ledger.run.standing
        if run.status != "awaiting_replan":
            raise InvalidInputError(f"This run is not awaiting a replan: its status is {run.status}.")
        try:
            entry = self._redrafted(ledger, draft)
        except GoalDeclinedError as declined:
            error = f"{asked.detail} {declined}".strip()
            entry = Entry(kind="failed", status="failed", detail=error, data={"error": error})

        def unless_changed(now: Run) -> Entry:
            if now.standing is not asked:
                raise InvalidInputError("The run was changed by another caller. Look at it again.")
            return entry

        ledger.decide(unless_changed)
        return self._report(ledger)

    def settle(self, run_id: str, step_id: str, decision: str) -> RunReport:
        if decision not in _DECISIONS:
            raise InvalidInputError(f"The decision must be retry, succeeded or failed, not {decision!r}.")

        def settlement(run: Run) -> Entry:
            # Under the name of a repeated step, its items are decided one by one.
            cut_off = next((n for n in run.having("unknown") if step_id in (n.name, (n.parent or n).name)), None)
            if cut_off is None:
                raise InvalidInputError(f"This run has no step {step_id!r} whose outcome is unknown.")
            if run.status in ENDED and decision == "retry":
                raise InvalidInputError(f"Nothing more can be run: the run's status is {run.status}.")
            detail = f"The call was cut off, and the person decided: {decision}."
            entry = step_entry(cut_off.name, _DECISIONS[decision], detail, {} if decision == "succeeded" else None)
            entry.status = "running" if run.status == "running" else None
            return entry

        ledger = self._ledger(run_id)
        ledger.decide(settlement)
        return self._report(ledger)

    def delete(self, *run_ids: str) -> None:
        """Their workspaces stay."""
        for run_id in run_ids:
            with suppress(UnreadableEntryError, NotFoundError):
                self._cancel(Ledger(self._journal, run_id))
        self._journal.delete(*run_ids)
        self._storage.sweep(self._journal)

    def close(self) -> None:
        """Runs under way are stopped, and can be resumed."""
        self._closed = True
        self._stop(list(self._driving))
        self._storage.close()

    def _ledger(self, run_id: str) -> Ledger:
        ledger = Ledger(self._journal, run_id)
        if not self._access.may_show(ledger.run, self._access.scope):
            raise no_such_run(run_id)
        return ledger

    def _runner(self, ledger: Ledger) -> Runner:
        return Runner(ledger, self._settings, self._journal, self._access)

    def _redrafted(self, ledger: Ledger, draft: Mapping[str, Any]) -> Entry:
        run, asked, drafting = ledger.run, ledger.run.standing, self._runner(ledger).drafting
        if asked.step_id:
            tried = drafting.checked(subplan_intent(run, run.nodes[asked.step_id]), draft, host=True, repair=True)
            entry = Entry(kind="subplanned", step_id=asked.step_id, data=tried.as_recorded())
        else:
            tried = drafting.replan(run, draft)
            entry = Entry(kind="replanned", detail=asked.detail, data=tried.as_recorded())
        assert run.agreed is not None
        entry.status = "awaiting_approval" if widening(effects_of(tried.plan), run.agreed) else "running"
        return entry

    def _can_go_on(self, run: Run) -> bool:
        if run.status == "awaiting_replan":
            return self._access.model() is not None
        return run.status == "running" and not (run.standing.kind == "decision_needed" and run.having("unknown"))

    def _start(self, run_id: str, *, host: bool) -> Future[None] | None:
        claim = self._storage.claim(run_id, _CLAIM_SECONDS)
        if claim is None:
            return None
        try:
            ledger = Ledger(self._journal, run_id, claim.confirm)
            if not self._can_go_on(ledger.run):
                claim.release()
                return None
            runner = self._runner(ledger)
            runner.refuse_a_leak()
            make_workspace(ledger.run.workspace, self._access.protected_folders())
            begun = any(entry.kind == "started" for entry in ledger.run.entries)
            ledger.add(Entry(kind="resumed" if begun else "started", status="running"))
        except BaseException:
            claim.release()
            raise

        def drive() -> None:
            try:
                runner.drive(self._storage, host=host)
            except Exception as error:
                # Nobody may be waiting, so the cause goes where the next look at the run finds it.
                ledger.add(Entry(kind="interrupted", status="running", detail=str(error), data={"error": str(error)}))
                raise
            finally:
                claim.release()

        driving = in_background(drive)
        self._driving[driving] = runner.stop
        driving.add_done_callback(self._driving.pop)
        return driving

    def _stop(self, which: list[Future[None]]) -> None:
        for driving in which:
            if stop := self._driving.get(driving):
                stop.set()
        wait_for(which, _STOPPING_SECONDS)

    def _cancel(self, ledger: Ledger) -> None:
        """Whoever drives the run sees the entry and stops its steps. If nobody does, they are closed here."""
        ledger.add(Entry(kind="cancelled", status="cancelled"))
        if ledger.run.status == "cancelled" and not self._storage.is_claimed(ledger.run.run_id, _STOPPING_SECONDS):
            wind_up(ledger)
            discard_drafts(self._storage.scratch(ledger.run.run_id))

    def _tell(self, ledger: Ledger, shown: int, on_update: OnUpdate | None) -> int:
        if on_update and len(ledger.refresh().entries) > shown:
            on_update(report_of(ledger.run, at_work=True))
        return len(ledger.run.entries)

    def _report(self, ledger: Ledger) -> RunReport:
        # In this order, a run that ends in between is not taken for an interrupted one.
        at_work = ledger.run.status == "running" and self._storage.is_claimed(ledger.run.run_id)
        return report_of(ledger.refresh(), at_work=at_work)


def _pause_after(entries_shown: int) -> float:
    """A report costs as much as the run is long, so a long run is reported less often."""
    return min(_FOLLOW_SECONDS * max(entries_shown / _ENTRIES_OF_A_SHORT_RUN, 1), _LONGEST_PAUSE_SECONDS)
