"""Checks a home from end to end, and says what to do about whatever is wrong."""

import os
import re
import shlex
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from second_brain.config import Settings, make_private_folder
from second_brain.contracts import Check, Checkup, IndexStatus
from second_brain.council.convener import load_session
from second_brain.deps import Parts
from second_brain.deps.running import run_folder
from second_brain.encoders.served import is_served
from second_brain.errors import BrainError, ModelUnavailableError, NotFoundError
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.indexing.indexer import replace_if_damaged
from second_brain.language.terms import ENGLISH
from second_brain.llm.chat_model import NO_MODEL
from second_brain.llm.discovery import find_ollama, listed_models, why_remote
from second_brain.llm.endpoint import endpoint_for
from second_brain.recall.confidence.model import read_calibration
from second_brain.services.unreadable import UnreadableEntryError
from second_brain.storage.postgres import Postgres
from second_brain.storage.postgres.state import state_transaction
from second_brain.storage.sqlite import DamagedDatabaseError, Database
from second_brain.storage.state import open_state
from second_brain.tasks.running.ledger import Ledger
from second_brain.tasks.running.storage import CHECKPOINTS

_LOW_DISK_MEGABYTES = 200
_MOST_MODELS_NAMED = 8
_OLDEST_PGVECTOR = [0, 8]  # The first whose filtered searches go on until they have enough rows.
_SAVE_STATE = (
    "Restore it from a backup, or move state.db* aside and `brain add` your folders again; your notes are not affected."
)


def check_up(home: str | os.PathLike[str] | None) -> Checkup:
    checks = [_keyword_search(), *_guarded("home", lambda: _home(Settings.load(home)))]
    return Checkup(ok=all(check.ok for check in checks), checks=checks)


def _guarded(name: str, checks: Callable[[], Iterator[Check]]) -> Iterator[Check]:
    """An error fails the named check."""
    try:
        yield from checks()
    except BrainError as error:
        yield _failure(name, error)


def _failure(name: str, error: BrainError) -> Check:
    """The error's first sentence is the cause, and the rest is what to do."""
    cause, _, advice = str(error).partition(". ")
    if name in ("state", "history") and isinstance(error, DamagedDatabaseError):
        advice = _SAVE_STATE
    return Check(name=name, ok=False, detail=cause, advice=advice or None)


def _check(name: str, ok: bool, detail: str, advice: str) -> Check:
    return Check(name=name, ok=ok, detail=detail, advice=None if ok else advice)


def _keyword_search() -> Check:
    with closing(sqlite3.connect(":memory:")) as db:
        has_fts = bool(db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0])
    detail = f"SQLite {sqlite3.sqlite_version}, {'with' if has_fts else 'without'} FTS5"
    return _check("sqlite", has_fts, detail, "Use a Python whose SQLite has FTS5, such as python.org's.")


def _home(settings: Settings) -> Iterator[Check]:
    make_private_folder(settings.home)
    free = shutil.disk_usage(settings.home).free // 1_000_000
    yield _check("disk", free > _LOW_DISK_MEGABYTES, f"{free:,} MB free in {settings.home}", "Free some space.")
    stores = [*_guarded("state", lambda: _state(settings)), *_guarded("postgres", lambda: _postgres(settings))]
    yield from stores
    yield from _guarded("runs", lambda: _checkpoints(settings))
    if all(store.ok for store in stores):
        with closing(Parts(settings)) as parts:
            yield from _guarded("history", lambda: _history(parts))
            yield from _guarded("confidence", lambda: _calibration(parts))
            yield from _guarded("index", lambda: _folder_indexes(parts))
            yield from _guarded("index", lambda: _index(parts))
    yield from _guarded("chat model", lambda: _chat_model(settings))


def _state(settings: Settings) -> Iterator[Check]:
    with closing(open_state(settings.home)) as state:
        if sound := state.is_sound():
            with state.write():
                pass  # Fails if a stuck process keeps the others from writing.
    yield _check("state", sound, str(state.path) if sound else f"{state.path} is damaged", _SAVE_STATE)


def _postgres(settings: Settings) -> Iterator[Check]:
    if not settings.database_url:
        return
    with closing(Postgres(settings)) as postgres, state_transaction(postgres) as db:
        [found] = db.execute(
            """SELECT split_part(current_setting('server_version'), ' ', 1) AS server,
                (SELECT extversion FROM pg_extension WHERE extname = 'vector') AS pgvector,
                current_setting('transaction_read_only')::boolean AS read_only"""
        )
    detail = f"PostgreSQL {found['server']}, pgvector {found['pgvector']}, space {settings.space!r}"
    if found["read_only"]:
        yield _check("postgres", False, f"{detail}; read-only", "Point database_url at the primary server.")
    else:
        is_recent = [int(part) for part in re.findall(r"\d+", found["pgvector"] or "")] >= _OLDEST_PGVECTOR
        yield _check("postgres", is_recent, detail, "Install pgvector 0.8 or newer, and ALTER EXTENSION vector UPDATE.")


def _checkpoints(settings: Settings) -> Iterator[Check]:
    if (file := run_folder(settings) / CHECKPOINTS).exists():
        with closing(Database(file, mode="rw")) as checkpoints:
            sound = checkpoints.is_sound()
        advice = f"Move {CHECKPOINTS}* aside. Runs are kept; only a step that was under way counts as cut off."
        yield _check("runs", sound, str(file) if sound else f"{file} is damaged", advice)


def _history(parts: Parts) -> Iterator[Check]:
    """Sound pages can hold damaged text, so every entry is read as it would be to go on with it."""
    conversations, journal = parts.stores.conversations, parts.journal
    readers: dict[str, Callable[[str], object]] = {
        "conversation": conversations.get_session,
        "council": lambda name: load_session(journal, name),
        "run": lambda name: Ledger(journal, name),
    }
    entries, failures = conversations.list_sessions() + journal.entries(), []
    for entry in entries:
        try:
            with suppress(NotFoundError):
                readers[entry.kind](entry.id)
        except UnreadableEntryError as error:
            failures.append(_failure("history", error))
    yield from failures or [Check(name="history", ok=True, detail=f"{len(entries)} read")]


def _calibration(parts: Parts) -> Iterator[Check]:
    if parts.calibration.exists():
        read_calibration(parts.calibration)
        yield Check(name="confidence", ok=True, detail=str(parts.calibration))


def _folder_indexes(parts: Parts) -> Iterator[Check]:
    for folder in sorted(parts.folder_indexes.glob("*/")):
        with closing(IndexFile(folder)) as index:
            if replace_if_damaged(index):
                yield Check(name="index", ok=True, detail=f"{folder} was damaged; the next use of --notes rebuilds it")


def _index(parts: Parts) -> Iterator[Check]:
    rebuilt = replace_if_damaged(parts.index)
    changes = parts.indexer.catch_up()
    status = parts.library((), (), private=True, progress=None).status()
    detail = f"{status.notes} notes, {status.passages} passages; {len(status.skipped)} files skipped"
    yield Check(name="index", ok=True, detail=f"was damaged, and has been rebuilt: {detail}" if rebuilt else detail)
    chosen = parts.embedders.for_language(status.language or ENGLISH)
    usable = status.embedded if chosen and chosen.identity == status.embedder else 0
    behind = f"{usable} of {status.passages} passages embedded"
    yield _check("freshness", not changes.behind, behind, "Run `brain sync` to finish.")
    yield from _folders(status)
    yield from _models(parts, status.language or ENGLISH)


def _folders(status: IndexStatus) -> Iterator[Check]:
    if not status.folders:
        yield Check(name="folders", ok=True, detail="none yet", advice="Add one with `brain add FOLDER`.")
    for folder in status.folders:
        detail = f"{folder.path} is missing" if folder.missing else folder.path
        yield _check("folder", not folder.missing, detail, "Plug its disk in, or drop it with `brain forget`.")


def _models(parts: Parts, language: str) -> Iterator[Check]:
    judges = parts.rerank_service
    models = {
        "embedder": parts.embedders.for_language(language),
        "reranker": judges.reranker_for(language),
        "reader": judges.reader_for(language),
    }
    for name, model in models.items():
        try:
            if model:
                model.load()
            yield Check(name=name, ok=True, detail=model.name if model else "not used")
        except ModelUnavailableError as error:
            advice = f"Check the network, proxy and HF_ENDPOINT, or set {name} to a model's folder."
            if model and is_served(model.name):
                advice = "Check that its server is running, and embedder_url and embedder_key."
            yield Check(name=name, ok=False, detail=str(error), advice=advice)


def _chat_model(settings: Settings) -> Iterator[Check]:
    if not (endpoint := endpoint_for(settings)):
        yield _no_chat_model()
        return
    listed = listed_models(endpoint)
    # Only advice: llama.cpp answers to any name, and services leave aliases off their lists.
    is_unlisted = listed and not {endpoint.model, f"{endpoint.model}:latest"} & set(listed)
    advice = f"The server does not list that model. It has {_some(listed)}." if is_unlisted else None
    place = f"private notes are kept from it, because {why}" if (why := why_remote(endpoint)) else "on this machine"
    yield Check(name="chat model", ok=True, detail=f"{endpoint}; {place}", advice=advice)


def _no_chat_model() -> Check:
    if not (ollama := find_ollama()):
        return Check(name="chat model", ok=True, detail="none; `ask` needs none", advice=NO_MODEL)
    address, models = ollama
    detail = f"none, but Ollama is running at {address} with {_some(models) or 'no chat model'}"
    advice = "Fetch one with `ollama pull`, then run this again."
    if models:
        advice = f"To use it, set SECOND_BRAIN_MODEL={shlex.quote(models[0])} SECOND_BRAIN_BASE_URL={address}/v1"
    return Check(name="chat model", ok=True, detail=detail, advice=advice)


def _some(models: list[str]) -> str:
    more = len(models) - _MOST_MODELS_NAMED
    return ", ".join(models[:_MOST_MODELS_NAMED]) + (f" and {more} more" if more > 0 else "")
