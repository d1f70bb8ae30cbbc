"""Takes a claimed run as far as it can go without the person or the host."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from second_brain.config import Settings
from second_brain.contracts import CouncilResponse, NotePage, PlannerResponse, QueryResult, SavedNote, Source
from second_brain.contracts.tasks import RunStatus
from second_brain.errors import BrainError, InvalidInputError, NotFoundError
from second_brain.llm.retries import ModelOutageError
from second_brain.services.journal import Journal
from second_brain.tasks.running.access import Access
from second_brain.tasks.running.attempts import checks_of, cut_off, failed_checks, taken_over
from second_brain.tasks.running.cancelling import wind_up
from second_brain.tasks.running.drafting import Drafting, subplan_intent
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.record import ROOT, Entry
from second_brain.tasks.running.scheduler import Scheduler
from second_brain.tasks.running.stopping import unless_stopped
from second_brain.tasks.running.storage import RunStorage
from second_brain.tasks.tools.toolbox import Toolbox
from second_brain.threads import StoppedError


class Runner:
    """Notes are read in the run's own scope, whoever resumes it."""

    def __init__(self, ledger: Ledger, settings: Settings, journal: Journal, access: Access) -> None:
        self.stop = threading.Event()
        self._ledger, self._run = ledger, ledger.run
        self._settings = settings
        self._access = access
        self._scope = access.for_models(self._run.scope)
        self._withheld = not self._may_reach_models()
        self._model = None if self._withheld else access.model()
        self.drafting = Drafting(settings, journal, access, self._scope, self._model, self._cite, self._cite_queried)

    def _may_reach_models(self) -> bool:
        try:
            return self._access.may_show(self._run, self._scope)
        except NotFoundError:
            # A folder that limits the run has moved. Steps that read notes will say so, and no model may be asked.
            if self._run.effects.uses_model:
                raise
            return False

    def refuse_a_leak(self) -> None:
        if self._withheld and self._run.effects.uses_model:
            raise InvalidInputError(
                "This run may hold words from private notes, and a chat model is now remote. "
                "Resume it with local models, or begin a new run."
            )

    def toolbox(self) -> Toolbox:
        return Toolbox(
            self._settings,
            research=self._research,
            query=self._query,
            read_note=self._read_note,
            model=self._model,
            council=self._council,
            remember=self._remember,
        )

    def drive(self, storage: RunStorage, *, host: bool) -> None:
        run, checkpoints = self._run, storage.checkpoints(self._ledger)
        scheduler = Scheduler(
            self._ledger,
            checkpoints,
            self.toolbox(),
            self.drafting,
            self._settings,
            select=self._query,
            scratch=storage.scratch(run.run_id),
            stop=self.stop,
            host=host,
        )
        with suppress(StoppedError), checkpoints.opened(self.stop):
            scheduler.recover(taken_over if storage.claims_lapse else cut_off)
            while True:
                scheduler.advance()
                if scheduler.is_stopped():
                    break
                entry = self._next(scheduler, host=host)
                self._ledger.add(entry)
                if entry.status:
                    break
        if run.status == "cancelled":
            wind_up(self._ledger)

    def _next(self, scheduler: Scheduler, *, host: bool) -> Entry:
        """What follows once no step can move: a new plan, or an entry with the status at which the run rests."""
        run = self._run
        if widened := run.widened():
            return Entry(kind="approval_needed", status="awaiting_approval", detail="; ".join(widened))
        if scheduler.outage:
            return _paused(scheduler.outage)
        if undrafted := next((n for n in run.having("running") if n.is_subplan and n.name not in run.plans), None):
            brief = self.drafting.brief(subplan_intent(run, undrafted))
            return Entry(kind="draft_needed", status="awaiting_replan", step_id=undrafted.name, data={"brief": brief})
        if unknown := [node.name for node in run.having("unknown")]:
            return _resting("decision_needed", "running", f"Say whether this cut-off call took effect: {unknown[0]}.")
        if failure := run.first_failure():
            return self._after(f"Step {failure.name} failed: {failure.report.error}", scheduler, host=host)
        checks = checks_of(run, ROOT, self._query)
        recorded = {"checks": [check.model_dump() for check in checks]}
        if not (problem := failed_checks(checks)):
            return Entry(kind="succeeded", status="succeeded", data=recorded)
        self._ledger.add(Entry(kind="check_failed", detail=problem, data=recorded))
        return self._after(problem, scheduler, host=host)

    def _after(self, cause: str, scheduler: Scheduler, *, host: bool) -> Entry:
        run, most = self._run, self._settings.most_replans
        if len(run.replans) >= most:
            return _resting("failed", "failed", f"{cause} (most_replans is {most})" if most else cause)
        if self.drafting.has_model:
            try:
                tried = unless_stopped(lambda: self.drafting.replan(run), scheduler.is_stopped)
            except ModelOutageError as error:
                return _paused(f"{cause} It could not be replanned: {error}")
            except (BrainError, ValueError) as error:
                return _resting("failed", "failed", f"{cause} It could not be replanned: {error}")
            return Entry(kind="replanned", detail=cause, data=tried.as_recorded())
        if not host:
            return _resting("failed", "failed", cause)
        entry = _resting("draft_needed", "awaiting_replan", cause)
        entry.data["brief"] = self.drafting.replan_brief(run)
        return entry

    def _cite(self, paths: Iterable[str]) -> None:
        if new := sorted(set(paths) - self._run.cited):
            self._ledger.add(Entry(kind="notes_read", detail=", ".join(new), data={"cited": new}))

    def _cite_queried(self, paths: Iterable[str]) -> None:
        if new := sorted(set(paths) - self._run.queried):
            self._ledger.add(Entry(kind="notes_queried", detail=f"{len(new):,} notes", data={"queried": new}))

    def _cite_sources(self, sources: Iterable[Source | None]) -> None:
        self._cite(source.path for source in sources if source and source.path)

    def _research(self, query: str) -> PlannerResponse:
        reply = self._access.research(self._scope, query)
        self._cite_sources(reply.sources)
        return reply

    def _query(self, sql: str) -> QueryResult:
        result = self._access.query(self._scope, sql)
        self._cite_queried(self._access.notes_behind(self._scope, sql))
        return result

    def _read_note(self, name: str, heading: str | None) -> NotePage:
        note = self._access.read_note(self._scope, name, heading)
        self._cite([note.path])
        return note

    def _council(self, request: str) -> CouncilResponse:
        reply = self._access.council(self._scope, request)
        self._cite_sources([*reply.sources, *(assumption.source for assumption in reply.assumptions)])
        return reply

    def _remember(self, text: str, title: str | None) -> SavedNote:
        is_public = self._access.sees_what_was_read(self._run, replace(self._run.scope, private=False))
        return self._access.remember(text, title, not is_public)


def _paused(outage: str) -> Entry:
    return _resting("model_needed", "running", f"{outage} Resume the run when the chat model is back.")


def _resting(kind: str, status: RunStatus, error: str) -> Entry:
    return Entry(kind=kind, status=status, detail=error, data={"error": error})
