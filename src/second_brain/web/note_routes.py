"""Asking, reading notes, and the state of the library."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from second_brain.contracts import (
    ConversationState,
    HistoryEntry,
    IndexStatus,
    NotePage,
    PlannerResponse,
    RetrievalFilters,
)
from second_brain.contracts.base import Text
from second_brain.contracts.context_packet import MAX_QUERY_CHARACTERS, Mode
from second_brain.errors import ChatModelError
from second_brain.web import markdown
from second_brain.web.routing import Body, TheBrain

router = APIRouter()


class ProviderState(BaseModel):
    name: str
    state: str = Field(description="available, degraded or unavailable, going by the latest searches.")


class Status(IndexStatus):
    providers: list[ProviderState]
    chat_model: str | None = None
    chat_model_problem: str | None = Field(None, description="Why the chat model's settings cannot be used.")


class Texts(Body):
    texts: list[Text]


class Rendered(BaseModel):
    html: list[str]


class Question(Body):
    query: Text = Field(max_length=MAX_QUERY_CHARACTERS)
    session_id: Text | None = Field(None, min_length=1, max_length=200)
    mode: Mode = "conversation"
    filters: RetrievalFilters | None = None


class NoteWanted(Body):
    path: Text
    passage: Text | None = Field(None, description="A source's text. Without `page`, the page that holds it is given.")
    page: int | None = None


@router.get("/status")
def status(brain: TheBrain) -> Status:
    providers = [ProviderState(name=name, state=state) for name, state in brain.provider_states().items()]
    found = Status(**dict(brain.status()), providers=providers)
    try:
        found.chat_model = brain.chat_model_name()
    except ChatModelError as error:
        found.chat_model_problem = str(error)
    return found


@router.post("/render")
def render(body: Texts) -> Rendered:
    """Markdown as sanitised HTML."""
    return Rendered(html=markdown.render(body.texts))


@router.post("/chat")
def chat(brain: TheBrain, body: Question) -> PlannerResponse:
    return brain.chat(body.query, body.session_id, body.mode, filters=body.filters)


@router.get("/history")
def history(brain: TheBrain, kind: Literal["conversation", "council", "run"] | None = None) -> list[HistoryEntry]:
    return brain.history(kind=kind)


@router.get("/conversations/{session_id:path}")
def conversation(brain: TheBrain, session_id: str) -> ConversationState:
    return brain.conversation(session_id)


@router.post("/note")
def note(brain: TheBrain, body: NoteWanted) -> NotePage:
    if body.page is None:
        return brain.read_note(body.path, passage=body.passage)
    return brain.read_note(body.path, page=body.page)
