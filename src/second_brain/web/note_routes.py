"""Asking, the history, and reading notes."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from second_brain.contracts import (
    ConversationState,
    HistoryEntry,
    Location,
    NotePage,
    PlannerResponse,
    QueryResult,
    RelatedNotes,
    RetrievalFilters,
)
from second_brain.contracts.base import Text
from second_brain.contracts.context_packet import MAX_QUERY_CHARACTERS, Mode
from second_brain.errors import NotFoundError
from second_brain.notes.cited import Cited
from second_brain.web import markdown
from second_brain.web.note_html import note_html
from second_brain.web.routing import Body, TheBrain

router = APIRouter()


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


class NoteToShow(Body):
    """With what was cited: a `passage` and the reply's `quotation` of it, or a row or task by its `cells`."""

    path: Text
    passage: Text = ""
    quotation: Text = ""
    key: Text = Field("", description="The words of the quotation that answer.")
    cells: list[Text] = Field(default_factory=list)
    heading: Text = ""
    number: int | None = Field(None, description="The line, row, page or slide where it stood.")
    page: int | None = Field(None, description="Without it, the page that holds what was cited is given.")


class ShownNote(RelatedNotes):
    html: str = Field(description="Sanitised. Each block's element has its number in `data-block`.")
    quoted: dict[int, list[str]] = Field(description="The blocks that were quoted, each with the words to mark.")
    cited: Literal["same", "changed", "gone"] = Field(description="Whether the note still has what was cited.")
    location: Location | None = Field(description="Where that stands now.")
    page: int
    pages: int
    tags: list[str]
    generated: bool


class Select(Body):
    sql: Text
    filters: RetrievalFilters | None = None


@router.post("/render")
def render(body: Texts) -> Rendered:
    """Markdown as sanitised HTML."""
    return Rendered(html=markdown.render(body.texts))


@router.post("/chat")
def chat(brain: TheBrain, body: Question) -> PlannerResponse:
    return brain.chat(body.query, body.session_id, body.mode, filters=body.filters)


@router.get("/history")
def history(
    brain: TheBrain, kind: Literal["conversation", "council", "run"] | None = None, search: str = ""
) -> list[HistoryEntry]:
    return brain.history(kind=kind, search=search)


@router.delete("/conversations/{session_id:path}", status_code=204)
def delete_conversation(brain: TheBrain, session_id: str) -> None:
    # By its whole id alone: sent twice, it must not go on to another that starts the same.
    if brain.history_entry(session_id, "conversation").id != session_id:
        raise NotFoundError(f"There is no conversation {session_id!r}.")
    brain.delete_history(session_id)


@router.get("/conversations/{session_id:path}")
def conversation(brain: TheBrain, session_id: str) -> ConversationState:
    return brain.conversation(session_id)


@router.post("/note")
def note(brain: TheBrain, body: NoteWanted) -> NotePage:
    if body.page is None:
        return brain.read_note(body.path, passage=body.passage)
    return brain.read_note(body.path, page=body.page)


@router.post("/note/shown")
def shown_note(brain: TheBrain, body: NoteToShow) -> ShownNote:
    """A page of a note in its own structure."""
    view = brain._note_view(body.path, Cited(**body.model_dump(exclude={"path", "page"})), body.page)
    block = view.found.block
    return ShownNote(
        **dict(view.related),
        html=note_html(view.related.path, view.blocks),
        quoted={at: each.marked for at, each in enumerate(view.blocks) if each.quoted},
        cited=view.found.state,
        location=Location.model_validate({block.place.unit: block.place.number}) if block else None,
        page=view.page,
        pages=view.pages,
        tags=view.tags,
        generated=view.generated,
    )


@router.post("/query")
def query(brain: TheBrain, body: Select) -> QueryResult:
    """One read-only SELECT on the notes as tables, such as a computation's `rows_sql`."""
    return brain.query(body.sql, filters=body.filters)


@router.get("/tasks")
def tasks(brain: TheBrain) -> QueryResult:
    """The open tasks, by due date."""
    return brain.tasks()
