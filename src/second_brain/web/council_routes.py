"""Holding, following and saving councils."""

import threading
import uuid
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict

from second_brain.brain import Brain
from second_brain.contracts import ConversationSession, CouncilRequest, SavedNote
from second_brain.web.council_thread import CouncilThread
from second_brain.web.routing import Event, EventStream, TheBrain, described_as_stream, still_serving

router = APIRouter()
_POLL_SECONDS = 0.03
_council_threads_lock = threading.Lock()
_EVENTS = (
    "`session` with the session_id, `exchange` with each Exchange, then `response` with the CouncilResponse or "
    "`error` with a Refusal. council-v1.openapi.json describes CouncilResponse."
)


class CouncilCall(CouncilRequest):
    # As a route's body, a model that is built late makes Pydantic warn.
    model_config = ConfigDict(defer_build=False)


class Opened(BaseModel):
    session_id: str


@router.post("/council", **described_as_stream(_EVENTS))
def council(brain: TheBrain, call: CouncilCall, request: Request) -> EventStream:
    """Begin or go on. With only `session_id`, follow the debate under way, or take up an unfinished one."""
    session_id = call.session_id = call.session_id or str(uuid.uuid4())
    thread = _thread_for(brain, call, request.app.state.council_threads)
    # The page looks the session up as soon as it has the id, and a refused call deserves a status of its own.
    while not thread.ended.wait(_POLL_SECONDS) and not _is_recorded(brain, session_id):
        pass
    if thread.failure and not _is_recorded(brain, session_id):
        raise thread.failure

    async def events() -> AsyncIterator[Event]:
        yield "session", Opened(session_id=session_id)
        told = 0
        while True:
            ended = thread.ended.is_set()
            for event in thread.events[told:]:
                yield event
                told += 1
            if ended or not await still_serving(request, _POLL_SECONDS):
                return

    return EventStream(events())


@router.get("/councils/{session_id:path}")
def council_session(brain: TheBrain, session_id: str) -> ConversationSession:
    return brain.council_session(session_id)


@router.post("/councils/{session_id:path}/save")
def save_council(brain: TheBrain, session_id: str) -> SavedNote:
    return brain.save_council(session_id)


def _thread_for(brain: Brain, call: CouncilRequest, council_threads: list[CouncilThread]) -> CouncilThread:
    """A reloaded page joins the debate under way. A second debate would pay for every turn twice."""
    only_looks = call.model_dump(exclude_defaults=True).keys() <= {"session_id", "expected_sequence"}
    with _council_threads_lock:
        council_threads[:] = [thread for thread in council_threads if not thread.ended.is_set()]
        under_way = [thread for thread in council_threads if thread.session_id == call.session_id]
        if only_looks and under_way:
            return under_way[-1]
        council_threads.append(CouncilThread(brain, call))
        return council_threads[-1]


def _is_recorded(brain: Brain, session_id: str) -> bool:
    return any(entry.id == session_id for entry in brain.history(kind="council"))
