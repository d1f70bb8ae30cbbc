"""Brain, the one facade. The front doors call it and hold no logic of their own."""

import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

from second_brain.brain.planning import Planning
from second_brain.brain.querying import Querying
from second_brain.config import Settings
from second_brain.contracts import (
    Checkup,
    ConversationSession,
    CouncilRequest,
    CouncilResponse,
    Evaluation,
    Exchange,
    IndexProgress,
    IndexStatus,
    NotePage,
    Participant,
    PlannerResponse,
    RelatedNotes,
    RetrievalFilters,
    RetrievalRequest,
    RetrievalResponse,
    SavedNote,
    SyncReport,
)
from second_brain.contracts.context_packet import MAX_TOP_K
from second_brain.deps import Parts
from second_brain.errors import ChatModelError, InvalidInputError, NotFoundError
from second_brain.index.note_view import NoteView
from second_brain.indexing.paths import existing_path
from second_brain.notes.cited import Cited
from second_brain.services.trace import TraceCollector

PathName = str | os.PathLike[str]
Progress = Callable[[IndexProgress], None]


class Brain(Planning, Querying):
    """A person's notes, and the conversations about them. Safe to share between threads.

    Args:
        home: where state and index live; by default `SECOND_BRAIN_HOME` or the platform's data folder.
        notes: search this folder alone, from an index of its own, without adding it.
        include: see only notes in these folders.
        exclude: never see notes in these folders.
        private: whether notes marked `private: true` can be seen.
        progress: called while files are read and embedded.

    Every method raises a `BrainError` whose message names the cause.
    """

    def __init__(
        self,
        home: PathName | None = None,
        *,
        notes: PathName | None = None,
        include: Sequence[PathName] = (),
        exclude: Sequence[PathName] = (),
        private: bool = True,
        progress: Progress | None = None,
    ) -> None:
        self.settings = Settings.load(home)
        self.trace_collector = TraceCollector()
        self._parts = Parts(self.settings, None if notes is None else existing_path(notes))
        self._library = self._parts.library(include, exclude, private=private, progress=progress)
        self._planner = self._parts.planner(self._library.scope, self.trace_collector)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop watching, and let go of the databases."""
        self._library.stop_watching()
        self._parts.close()

    def add(self, *paths: PathName) -> SyncReport:
        """Register folders or files, and index them fully."""
        report = self._library.add(paths)
        report.notices += self._parts.rerank_service.fetch(report.language)
        return report

    def sync(self) -> SyncReport:
        """Catch up fully with every added folder."""
        return self._library.sync()

    def watch(self, on_change: Callable[[SyncReport], None] | None = None) -> None:
        """Follow edits in the background until `close`."""
        self._library.watch(on_change)

    def forget(self, path: PathName) -> SyncReport:
        """Drop a folder or file from the index, and keep it out. The files stay as they are."""
        return self._library.forget(path)

    def copy(self) -> SyncReport:
        """Copy this home's notes, vectors and history into the database of `database_url`. Nothing is embedded."""
        if self._parts.shared is None:
            raise InvalidInputError("Copying needs SECOND_BRAIN_DATABASE_URL, and a Brain opened without `notes`.")
        report = self._library.copy(self._parts.shared.indexer.copy)
        report.notices.append(f"Entries of the history copied: {self._parts.stores.copy_in():,}.")
        return report

    def remember(
        self,
        text: str,
        title: str | None = None,
        *,
        tags: Sequence[str] = (),
        generated: bool = False,
        provider: str | None = None,
    ) -> SavedNote:
        """Save a new note that the next question finds. `generated` marks it as a model's words.

        With the `provider` mem0 or graphiti it is kept there instead, and its `path` is its address there.
        """
        from second_brain.indexing.inbox import checked_title

        if provider in (None, "postgres" if self._parts.shared else "local"):
            return self._library.remember(text, title, list(tags), generated=generated)
        if tags:
            raise InvalidInputError(f"Only notes have tags, so leave them out to remember in {provider}.")
        if self._library.scope.include:
            raise InvalidInputError(f"This Brain sees only some folders, so it cannot remember in {provider}.")
        title = checked_title(text, title)
        return SavedNote(path=self._parts.integrations.remember_in(str(provider), text, title, generated), title=title)

    def status(self) -> IndexStatus:
        return self._library.status()

    def provider_states(self) -> dict[str, str]:
        """Each provider that may be asked: `available`, `degraded` or `unavailable`, going by the latest searches."""
        return {name: health.state for name, health in self._planner.recall.memory_service.health.items()}

    def chat_model_name(self) -> str | None:
        """None when no chat model is set. The model is not called."""
        model = self._parts.chat_model()
        return model.name if model else None

    def read_note(
        self,
        path: PathName,
        heading: str | None = None,
        page: int = 1,
        *,
        passage: str | None = None,
        compact: bool = False,
    ) -> NotePage:
        """A page of an indexed note, found by path, name or alias.

        With `passage`, a source's text, it is the page from `page` on that holds most of it. `compact` pages are
        smaller, for an MCP host.
        """
        best = self._library.read_note(os.fspath(path), heading, page, compact)
        # By lines, since a passage may repeat a table's header from an earlier page, or have been edited since.
        lines = {line.strip() for line in (passage or "").splitlines()}

        def missing_from(candidate: NotePage) -> int:
            return sum(len(line) for line in lines if line not in candidate.text)

        for later in range(page + 1, best.pages + 1):
            if not missing_from(best):
                break
            best = min(best, self._library.read_note(best.path, heading, later, compact), key=missing_from)
        return best

    def _note_view(self, path: str, cited: Cited, page: int | None) -> NoteView:
        """For the page."""
        return self._library.note_view(path, cited, page)

    def related(self, path: PathName, top_k: int = 5) -> RelatedNotes:
        """A note's links, its backlinks and the `top_k` notes nearest to it. It is found by path, name or alias."""
        if not 1 <= top_k <= MAX_TOP_K:
            raise InvalidInputError(f"top_k must be from 1 to {MAX_TOP_K} (got {top_k})")
        return self._library.related(os.fspath(path), top_k)

    def chat(
        self,
        query: str,
        session_id: str | None = None,
        mode: str = "conversation",
        top_k: int = 5,
        threshold: float = 0.6,
        *,
        provider_override: str | None = None,
        filters: RetrievalFilters | Mapping[str, Any] | None = None,
        now: datetime | None = None,
    ) -> PlannerResponse:
        """One turn. Pass the reply's `session_id` back to follow up."""
        request = RetrievalRequest._of(query, mode, top_k, threshold, provider_override, filters, now)
        with self._library.fresh(request.filters):
            return self._planner._reply_to(request, session_id, self._parts.query_drafter(self._library.scope))

    def search(
        self,
        query: str,
        mode: str = "conversation",
        top_k: int = 5,
        threshold: float = 0.6,
        *,
        provider_override: str | None = None,
        filters: RetrievalFilters | Mapping[str, Any] | None = None,
        now: datetime | None = None,
    ) -> RetrievalResponse:
        """Ranked passages and a confidence, outside any conversation."""
        request = RetrievalRequest._of(query, mode, top_k, threshold, provider_override, filters, now)
        with self._library.fresh(request.filters):
            return self._planner.recall.run(request)

    def write(self, reply: PlannerResponse) -> PlannerResponse:
        """A reply of `chat` that quotes an answer, composed from its sources by the chat model. Others stay as is."""
        from second_brain.llm.chat_model import NO_MODEL
        from second_brain.orchestration.written import written

        if (model := self._parts.chat_model()) is None:
            raise ChatModelError(NO_MODEL)
        return written(reply, model, self._parts.visibility(self._parts.scope_for_models(self._library.scope)))

    def council(
        self,
        request: str | None = None,
        *,
        host: bool = False,
        on_exchange: Callable[[Exchange], None] | None = None,
        wait: float | None = None,
        **call: Any,
    ) -> CouncilResponse:
        """Begin a council or go on with one. The other keywords are the fields of `CouncilRequest`.

        With `host` and no chat model, the caller is given briefs and writes the turns. After `wait` seconds the reply
        is `debating` and the council goes on in the background; call again with `session_id` to pick it up.
        """
        checked = CouncilRequest._checked(request=request, **call)
        convener = self._parts.convener(self._library.scope)

        def discuss(on_exchange: Callable[[Exchange], None] | None) -> CouncilResponse:
            with self._library.fresh(None):
                return convener.discuss(checked, host=host, on_exchange=on_exchange)

        if wait is None:
            return discuss(on_exchange)
        checked.session_id = checked.session_id or str(uuid.uuid4())
        response = self._parts.councils_under_way.within(wait, checked, discuss, on_exchange)
        return response or convener.so_far(checked, host=host)

    def council_personas(self) -> list[Participant]:
        return [persona.participant for persona in self._parts.personas()]

    def council_session(self, session_id: str) -> ConversationSession:
        """A council's whole record, even once it has expired."""
        if (session := self._council_in_sight(self.history_entry(session_id, "council").id)) is None:
            raise NotFoundError(f"There is no council {session_id!r}. `brain history` lists them.")
        return session

    def save_council(self, session_id: str) -> SavedNote:
        """Save a council's answer as a note, once. It supersedes any earlier one on the same request.

        It is private if any note that the council saw is.
        """
        from second_brain.council.saving import TAG, save_decision

        session = self.council_session(session_id)
        public = self._parts.visibility(replace(self._library.scope, private=False))
        private = not all(map(public, session.quoted_paths()))

        def write(text: str, title: str, properties: Mapping[str, object]) -> SavedNote:
            return self._library.remember(text, title, [TAG], generated=True, private=private, properties=properties)

        with self._library.fresh(None):
            return save_decision(session, self._parts.tables(self._library.scope), write)

    def evaluate(
        self, *files: PathName, mode: str = "conversation", most: int | None = None, fit: bool = False
    ) -> Evaluation:
        """Score question sets. With `fit`, recalibrate this home's confidence on them afterwards."""
        from second_brain.evaluation.session import evaluate

        trial = partial(self._parts.trial, scope=self._library.scope)
        return evaluate([Path(file) for file in files], trial, self._parts.calibration, mode, most, fit)

    @staticmethod
    def doctor(home: PathName | None = None) -> Checkup:
        """Check a home and rebuild a damaged index. It works even where a Brain cannot be opened."""
        from second_brain.brain.doctor import check_up

        return check_up(home)
