"""Proposing, approving and following runs."""

from collections.abc import AsyncIterator
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse, JSONResponse

from second_brain.contracts import RunReport
from second_brain.contracts.base import Text
from second_brain.errors import BrainError, GoalDeclinedError, InvalidInputError
from second_brain.web.refusals import Refusal
from second_brain.web.routing import Body, Event, EventStream, TheBrain, described_as_stream, still_serving
from second_brain.web.run_files import FilePreview, preview_of, written_file

router = APIRouter(prefix="/runs")
_POLL_SECONDS = 0.15
_BYTES = "application/octet-stream"
_EVENTS = "`report` with the RunReport on every change, until nobody is at work on it; or `error` with a Refusal."


class Proposal(Body):
    goal: Text | None = Field(None, max_length=4000)
    from_council: Text | None = None
    plan: dict[str, Any] | None = Field(None, description="A plan file's content. Without it, the chat model plans.")


class Approval(Body):
    fingerprint: Text


class Settlement(Body):
    step_id: Text
    decision: Literal["retry", "succeeded", "failed"]


class NoPlan(Refusal):
    reason: Text | None = Field(None, description="Why the planner declined the goal, if it did.")
    missing: list[Text] = Field(default_factory=list, description="What a declined goal would need.")


@router.post("", response_model=RunReport, responses={422: {"model": NoPlan}})
def propose_run(brain: TheBrain, body: Proposal) -> RunReport | JSONResponse:
    """Record a run that awaits approval. Nothing is run."""
    if body.plan is None:
        try:
            return brain.propose_run(brain.plan(body.goal or "", from_council=body.from_council))
        except GoalDeclinedError as declined:
            no_plan = NoPlan(
                error=Refusal.saying(str(declined)).error, reason=declined.reason, missing=declined.missing
            )
            return JSONResponse(no_plan.model_dump(), 422)
    if body.from_council is not None:
        raise InvalidInputError("Give either plan or from_council.")
    return brain.propose_run(body.plan, goal=body.goal or None, host=False)


@router.get("/{run_id}")
def run_status(brain: TheBrain, run_id: str) -> RunReport:
    return brain.run_status(run_id)


@router.get("/{run_id}/events", **described_as_stream(_EVENTS))
def follow_run(brain: TheBrain, run_id: str, request: Request) -> EventStream:
    async def events(report: RunReport) -> AsyncIterator[Event]:
        yield "report", report
        while report.status == "running" and not report.interrupted and await still_serving(request, _POLL_SECONDS):
            try:
                told, report = report, await run_in_threadpool(brain.run_status, run_id)
            except BrainError as error:
                yield "error", Refusal.saying(str(error))
                return
            if report != told:
                yield "report", report

    return EventStream(events(brain.run_status(run_id)))


@router.get("/{run_id}/preview")
def preview_file(brain: TheBrain, run_id: str, path: str) -> FilePreview:
    """The start of a file. `path` is that of one of the report's `files`."""
    return preview_of(written_file(brain.run_status(run_id), path))


@router.get("/{run_id}/file", response_class=FileResponse, responses={200: {"content": {_BYTES: {}}}})
def download_file(brain: TheBrain, run_id: str, path: str) -> FileResponse:
    """A file as an attachment, whatever its type. `path` is that of one of the report's `files`."""
    file = written_file(brain.run_status(run_id), path)
    return FileResponse(file, media_type=_BYTES, filename=file.name)


@router.post("/{run_id}/approve")
def approve_run(brain: TheBrain, run_id: str, body: Approval) -> RunReport:
    """Agree to the report that has this fingerprint, and start the run."""
    return brain.run(brain.approve_run(run_id, body.fingerprint).run_id, wait=False)


@router.post("/{run_id}/cancel")
def cancel_run(brain: TheBrain, run_id: str) -> RunReport:
    return brain.cancel_run(run_id)


@router.post("/{run_id}/resume")
def resume_run(brain: TheBrain, run_id: str) -> RunReport:
    """Go on after an interruption, a cancel or a model's outage. A run that was not approved awaits that again."""
    return brain.resume_run(run_id, wait=False)


@router.post("/{run_id}/settle")
def settle_step(brain: TheBrain, run_id: str, body: Settlement) -> RunReport:
    """Decide a step whose call was cut off, and go on."""
    return brain.run(brain.settle_step(run_id, body.step_id, body.decision).run_id, wait=False)
