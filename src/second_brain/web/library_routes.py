"""The state of the library, what can be filtered by, and adding a folder."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from second_brain.brain import Brain
from second_brain.contracts import IndexStatus, SyncReport
from second_brain.contracts.base import Text
from second_brain.errors import ChatModelError, InvalidInputError
from second_brain.indexing.paths import existing_path
from second_brain.web.routing import Body, TheBrain

router = APIRouter()
_SET_BY_PROXIES = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_IN_A_TERMINAL = "If you mean it, use `brain add` in a terminal."


class ProviderState(BaseModel):
    name: str
    state: str = Field(description="available, degraded or unavailable, going by the latest searches.")


class Status(IndexStatus):
    providers: list[ProviderState]
    chat_model: str | None = None
    chat_model_problem: str | None = Field(None, description="Why the chat model's settings cannot be used.")
    cannot_add: str | None = Field(None, description="Why no folder can be added here.")


class FilterChoices(BaseModel):
    """What the notes have. Folders are given below the one that was added."""

    folders: list[str]
    tags: list[str]
    file_types: list[str]


class Folder(Body):
    path: Text = Field(max_length=4096, description="Absolute, or from ~, on the server's machine.")


@router.get("/status")
def status(brain: TheBrain, request: Request) -> Status:
    providers = [ProviderState(name=name, state=state) for name, state in brain.provider_states().items()]
    found = Status(**dict(brain.status()), providers=providers, cannot_add=_why_not_add(brain, request))
    try:
        found.chat_model = brain.chat_model_name()
    except ChatModelError as error:
        found.chat_model_problem = str(error)
    return found


@router.get("/filters")
def filter_choices(brain: TheBrain) -> FilterChoices:
    def every(column: str, table: str) -> list[str]:
        # As one row, which no limit on rows cuts.
        sql = f"SELECT group_concat(v, char(10)) AS vs FROM (SELECT DISTINCT {column} COLLATE BINARY AS v FROM {table})"
        return sorted(filter(None, str(brain.query(sql).rows[0]["vs"] or "").split("\n")), key=str.casefold)

    return FilterChoices(folders=every("folder", "notes"), tags=every("tag", "tags"), file_types=every("type", "notes"))


@router.post("/folders")
def add_folder(brain: TheBrain, request: Request, body: Folder) -> SyncReport:
    """Answers once the folder is fully indexed. Its notes can be asked before that."""
    if reason := _why_not_add(brain, request):
        raise HTTPException(403, reason)
    return brain.add(_folder_of_notes(body.path))


def _why_not_add(brain: Brain, request: Request) -> str | None:
    """Adding reads the server's own files, so it is for its owner alone."""
    if request.app.state.fixed_folders:
        return "This page was started with `--notes` or `--no-add`, so it adds no folder."
    if brain.settings.database_url:
        return "These notes are in a shared database, so folders are added in a terminal."
    if any(name in request.headers for name in _SET_BY_PROXIES):
        return "This page is reached through a proxy, so folders are added in a terminal on its machine."
    return None


def _folder_of_notes(typed: str) -> Path:
    # A file manager's "Copy as path" puts quotes around it.
    typed = typed.strip().strip("\"'")
    if not (typed.startswith("~") or Path(typed).is_absolute()):
        raise InvalidInputError(f"Give the folder's whole path, such as {Path.home() / 'notes'}.")
    path = existing_path(typed)
    if not path.is_dir():
        raise InvalidInputError(f"{path} is a file. Give the folder that it is in.")
    if path == path.parent or Path.home().resolve().is_relative_to(path):
        raise InvalidInputError(f"{path} holds far more than notes. {_IN_A_TERMINAL}")
    if any(part.startswith(".") for part in path.parts):
        raise InvalidInputError(f"{path} is hidden, and such folders often hold keys. {_IN_A_TERMINAL}")
    return path
