"""One home's parts, put together."""

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from second_brain.config import Settings, make_private_folder
from second_brain.contracts import (
    CouncilRequest,
    CouncilResponse,
    NotePage,
    Participant,
    PlannerResponse,
    QueryResult,
    RetrievalRequest,
    Source,
)
from second_brain.contracts.tables import Cell
from second_brain.council.background import Background
from second_brain.deps.anchored_recall import AnchoredRecall
from second_brain.deps.integrations import Integrations
from second_brain.deps.running import run_folder, run_storage
from second_brain.deps.shared_notes import SharedNotes
from second_brain.deps.stores import Stores
from second_brain.encoders.embedder import Embedder, Embeds
from second_brain.encoders.served import ServedEmbedder, is_served
from second_brain.encoders.service import RerankService
from second_brain.errors import BrainError, ChatModelError, StorageError
from second_brain.index.catalogue import Catalogue
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.scope import Scope
from second_brain.index.sources import Root, SourceRegistry, Sources
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.indexing.anchors import Anchors
from second_brain.indexing.embedding import VectorFiller
from second_brain.indexing.folder_index import let_back_in, sources_of_folder
from second_brain.indexing.indexer import Indexer, Progress
from second_brain.indexing.library import Library, inbox_for, listed, scope_of
from second_brain.indexing.sync import Synchroniser
from second_brain.orchestration.drafted_query import QueryDrafter, Sight
from second_brain.orchestration.planner import Planner
from second_brain.orchestration.widening import with_whole_section
from second_brain.providers.local import LocalProvider
from second_brain.providers.postgres import PostgresProvider
from second_brain.providers.service import MemoryService
from second_brain.querying.note_tables import NoteTables
from second_brain.recall.citation import sources_of
from second_brain.recall.orchestrator import RecallOrchestrator
from second_brain.recall.settings import RecallConfig
from second_brain.services.conversation import ConversationStore
from second_brain.services.journal import Journal, MemoryJournal
from second_brain.services.screened_conversation import ScreenedConversationStore
from second_brain.services.trace import TraceCollector
from second_brain.storage.state import open_state

if TYPE_CHECKING:
    from second_brain.council.convener import Convener
    from second_brain.council.personas import Persona
    from second_brain.llm.chat_model import ChatModel
    from second_brain.tasks.running.access import Access
    from second_brain.tasks.running.runs import Runs

T = TypeVar("T")
PathName = str | os.PathLike[str]
_LONGEST_GOAL_SEARCHED = 1000
_PASSAGES_FOR_A_PLAN = 8


class Parts:
    """One home's parts. With `notes`, they search that folder alone, from an index of its own."""

    def __init__(self, settings: Settings, notes: Path | None = None) -> None:
        self.settings = settings
        self.notes = notes
        self.state = open_state(settings.home)
        self.registry = SourceRegistry(self.state, settings.home, inbox_for(settings, Scope()))
        self.registry.find_inbox()
        self.folder_indexes = settings.home / "folder-indexes"
        self.calibration = settings.home / "calibration.json"
        self._only = Root.at(notes) if notes else None
        name = hashlib.sha256(bytes(notes or Path())).hexdigest()[:16]
        self.index = IndexFile(self.folder_indexes / name if notes else settings.home / "index")
        if notes:
            make_private_folder(self.folder_indexes)
        self.embedders = EmbedderChoice(settings.embedder, self._embedder)
        self.stores = Stores(settings, self.state)
        self.shared = None
        if self.stores.postgres and not notes:
            self.shared = SharedNotes(self.stores.postgres, self.index, self.sources, self.embedders, settings)
        self.indexer = self.shared.indexer if self.shared else self._indexer_for(self.index)
        self._anchors = Anchors(
            self.shared.indexer.machine if self.shared else "", self._catalogue(Scope()).sources_for
        )
        self.journal = self.stores.journal
        self.integrations = Integrations(settings, self.embedders)
        self.rerank_service = self.integrations.rerank_service
        self._chat_models: dict[str | None, ChatModel | None] = {}
        self.councils_under_way = Background()
        self._tables: dict[Scope, NoteTables] = {}
        self._runs: Runs | None = None
        self._runs_lock = threading.Lock()
        self._run_folder = run_folder(settings)
        if settings.history_days and self._run_folder.exists():
            from second_brain.tasks.running.storage import RunStorage

            # A Brain has to open while its database is away; the next one sweeps.
            with suppress(StorageError):
                RunStorage(self._run_folder).sweep(self.stores.stored_journal)

    def sources(self) -> Sources:
        if self._only is None:
            return self.registry.current()
        inbox = inbox_for(self.settings, Scope((self._only.path,)))
        return sources_of_folder(self.index.folder, [self._only, Root.at(inbox)] if inbox.exists() else [self._only])

    def library(
        self, include: Sequence[PathName], exclude: Sequence[PathName], *, private: bool, progress: Progress | None
    ) -> Library:
        def folder_indexers() -> list[Indexer]:
            return [self._indexer_for(IndexFile(folder)) for folder in self.folder_indexes.glob("*/")]

        if self.notes:
            let_back_in(self.index.folder)
        named = [name for names in (include, exclude) for name in listed(names)]
        scope = scope_of(include, exclude, private, self._catalogue(Scope()).sources_for(named))
        return Library(
            self.settings,
            self.registry,
            self.sources,
            self.indexer,
            notes=self.notes,
            scope=self._anchors.anchored(scope),
            confirm_scope=self._anchors.confirm,
            progress=progress,
            other_indexers=folder_indexers,
            catalogue_for=self._catalogue,
        )

    @contextmanager
    def trial(self, folder: Path | None, scope: Scope) -> Iterator[Planner]:
        """A Planner that keeps no history, over a folder indexed just for now, or over the home's notes."""
        with ExitStack() as stack:
            parts = self
            if folder:
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                parts = stack.enter_context(closing(Parts(self.settings.model_copy(update={"home": scratch}), folder)))
            parts.indexer.sync()
            seen = Scope(private=scope.private) if folder else scope
            yield Planner(self.recall(seen, parts.memory_service(seen)), ConversationStore())

    def _embedder(self, name: str) -> Embeds:
        if is_served(name):
            return ServedEmbedder(name, self.settings, self.index.folder / "served-embedder.json")
        return Embedder(name, self.settings.model_cache, threads=self.settings.threads)

    def _indexer_for(self, index: IndexFile) -> Indexer:
        return Indexer(index, Synchroniser(index, self.sources, self.settings), VectorFiller(index, self.embedders))

    def _catalogue(self, scope: Scope) -> Catalogue:
        return self.shared.catalogue(scope) if self.shared else Catalogue(self.index, self.sources, self.indexer, scope)

    def memory_service(self, scope: Scope) -> MemoryService:
        # One folder alone is searched without the other stores.
        return self.integrations.memory_service(
            self._notes_provider(scope), Scope((self.notes,)) if self.notes else scope
        )

    def tables(self, scope: Scope) -> NoteTables:
        """Kept, since filling them takes time."""
        if scope not in self._tables:
            self._tables[scope] = NoteTables(self._notes_provider(scope), self.settings.date_order)
        return self._tables[scope]

    def _notes_provider(self, scope: Scope) -> LocalProvider | PostgresProvider:
        if self.shared:
            return self.shared.provider(scope)
        return LocalProvider(self.index, self.embedders, self.sources, self.indexer, scope)

    def recall_config(self) -> RecallConfig:
        return RecallConfig(calibration=self.calibration, date_order=self.settings.date_order)

    def planner(self, scope: Scope, traces: TraceCollector) -> Planner:
        store = self.stores.conversations
        if scope != Scope():
            store = ScreenedConversationStore(store, self.visibility(scope))
        return Planner(self.recall(scope), store, traces)

    def query_drafter(self, scope: Scope) -> QueryDrafter | None:
        def sight() -> Sight:
            seen = self.scope_for_models(scope)
            return Sight(self.tables(seen), self._notes_provider(seen), self.visibility(seen))

        if not self.settings.model_queries:
            return None
        return QueryDrafter(self.tables(scope), self.chat_model, sight, self.stores.conversations)

    def recall(self, scope: Scope, memory: MemoryService | None = None) -> RecallOrchestrator:
        memory, config = memory or self.memory_service(scope), self.recall_config()
        return AnchoredRecall(memory, self.rerank_service, config, lambda: self._anchors.confirm(scope))

    def visibility(self, scope: Scope) -> Callable[[str], bool]:
        """Whether a note may be shown to a caller with this scope."""
        catalogue = self._catalogue(scope)

        def is_visible(path: str) -> bool:
            visible = scope == Scope() or self.indexer.mending(lambda: catalogue.is_visible(path))
            self._anchors.confirm(scope)
            return visible

        return is_visible

    def chat_model(self, name: str | None = None) -> "ChatModel | None":
        from second_brain.llm.chat_model import chat_model_for

        if name not in self._chat_models:
            self._chat_models[name] = chat_model_for(self.settings, name)
        return self._chat_models[name]

    def scope_for_models(self, scope: Scope, names: Iterable[str | None] = ()) -> Scope:
        """Private notes are out of sight as soon as any of the models is remote."""
        # A search that is made from what a note says goes to the embedder.
        if is_served(self.settings.embedder) and self._embedder(self.settings.embedder).remote:
            return replace(scope, private=False)
        for name in {None, *names}:
            # A model that is set up wrongly is sent nothing, and its persona fails alone.
            with suppress(ChatModelError):
                if (model := self.chat_model(name)) and model.remote:
                    return replace(scope, private=False)
        return scope

    def personas(self) -> "list[Persona]":
        from second_brain.council.personas import load_personas

        return load_personas(self.settings.home / "personas")

    def convener(self, scope: Scope, journal: Journal | None = None) -> "Convener":
        from second_brain.council.convener import Convener
        from second_brain.council.evidence import Evidence

        def evidence_for(seated: Sequence[Participant]) -> Evidence:
            seen = self.scope_for_models(scope, [persona.model for persona in seated])
            return Evidence(self.recall(seen), self.visibility(seen), self.tables(seen), self.embedders)

        return Convener(journal or self.journal, evidence_for, self.personas(), self.chat_model, self.settings)

    def runs(self, library: Library) -> "Runs":
        from second_brain.tasks.running.runs import Runs

        with self._runs_lock:
            if self._runs is None:
                storage = run_storage(self.settings, self.stores.postgres)
                self._runs = Runs(self.settings, self.journal, storage, self.access_for_runs(library))
            return self._runs

    def access_for_runs(self, library: Library) -> "Access":
        from second_brain.querying.description import describe_for
        from second_brain.querying.guarded import notes_behind, run_select
        from second_brain.tasks.running.access import Access

        def for_models(scope: Scope) -> Scope:
            # Whatever a run has read can end up in a council's request, and so with any persona's model.
            with suppress(BrainError):
                return self.scope_for_models(scope, [persona.participant.model for persona in self.personas()])
            return self.scope_for_models(scope)

        def search(scope: Scope, goal: str) -> list[Source]:
            if not goal.strip():
                return []
            asked = RetrievalRequest(query=goal[:_LONGEST_GOAL_SEARCHED], mode="fast", top_k=_PASSAGES_FOR_A_PLAN)
            with library.fresh(None):
                return sources_of(self.recall(scope).run(asked).context_packet.candidates)

        def research(scope: Scope, query: str) -> PlannerResponse:
            with library.fresh(None):
                reply = Planner(self.recall(scope), ConversationStore()).chat(query)
            return with_whole_section(reply, library.read_note)

        def in_scope(scope: Scope, read: Callable[[], T]) -> T:
            found = self.indexer.mending(read)
            self._anchors.confirm(scope)
            return found

        def query(scope: Scope, sql: str) -> QueryResult:
            with library.fresh(None):
                return in_scope(scope, lambda: run_select(self.tables(scope), sql))

        def tables(scope: Scope, goal: str, found: Container[str | None]) -> tuple[list[dict[str, Cell]], list[str]]:
            with self.tables(scope).opened() as snapshot:
                described = describe_for(snapshot, goal, found) if snapshot.notes else []
                sampled = [str(table["name"]) for table in described if "rows" in table]
                return described, [*snapshot.signatures_behind(sampled)]

        def read_note(scope: Scope, name: str, heading: str | None) -> NotePage:
            with library.fresh(None):
                return in_scope(scope, lambda: self._catalogue(scope).whole_note(name, heading))

        def council(scope: Scope, request: str) -> CouncilResponse:
            call = CouncilRequest._checked(request=request, interactive=False)
            with library.fresh(None):
                # The run's record holds the answer, so deleting the run leaves no council behind.
                return self.convener(scope, MemoryJournal()).discuss(call, host=False, on_exchange=None)

        def protected_folders() -> list[Path]:
            settings, roots = self.settings, (*self.registry.current().roots, *self.sources().roots)
            return [settings.home, settings.model_cache, inbox_for(settings, Scope()), *(root.path for root in roots)]

        return Access(
            scope=library.scope,
            model=self.chat_model,
            for_models=for_models,
            visibility=self.visibility,
            hidden=lambda scope: set() if scope == Scope() else in_scope(scope, self._catalogue(scope).hidden),
            search=search,
            research=research,
            query=query,
            notes_behind=lambda scope, sql: in_scope(scope, lambda: notes_behind(self.tables(scope), sql)),
            tables=lambda scope, goal, found: in_scope(scope, lambda: tables(scope, goal, found)),
            read_note=read_note,
            council=council,
            remember=lambda text, title, private: library.remember(text, title, [], generated=True, private=private),
            protected_folders=protected_folders,
        )

    def close(self) -> None:
        self.councils_under_way.abandon()
        if self._runs:
            self._runs.close()
        self.integrations.close()
        self.stores.close()
        self.index.close()
        self.state.close()


def create_conversation_store(max_turns: int = 50, max_sessions: int = 100) -> ConversationStore:
    return ConversationStore(max_turns_per_session=max_turns, max_sessions=max_sessions)


def create_planner(
    memory_service: MemoryService | None = None,
    rerank_service: RerankService | None = None,
    conversation_store: ConversationStore | None = None,
    trace_collector: TraceCollector | None = None,
) -> Planner:
    """A Planner that by default answers from the home's notes and keeps conversations in memory."""
    parts = Parts(Settings.load())
    if memory_service is None:
        parts.indexer.catch_up()
    recall = RecallOrchestrator(
        memory_service or parts.memory_service(Scope()),
        rerank_service or parts.rerank_service,
        config=parts.recall_config(),
    )
    return Planner(recall, conversation_store or create_conversation_store(), trace_collector)
