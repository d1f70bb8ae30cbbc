"""The providers, rerankers and trace export that the settings ask for."""

from contextlib import suppress
from functools import partial

from second_brain.config import Settings
from second_brain.encoders.reader import ENGLISH_READER, Reader
from second_brain.encoders.reranker import ENGLISH_RERANKER, MULTILINGUAL_RERANKER, Reranker
from second_brain.encoders.service import RerankService
from second_brain.encoders.voyage import VOYAGE_PREFIX, VoyageRerankService
from second_brain.errors import InvalidInputError, ModelUnavailableError
from second_brain.health import Health
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.scope import Scope
from second_brain.language.terms import ENGLISH
from second_brain.providers.deadline import TimedStore
from second_brain.providers.protocol import MemoryProvider, MemoryStore
from second_brain.providers.service import MemoryService
from second_brain.services.trace_export import TraceExporter

_LIBRARIES = {"mem0": "mem0", "graphiti": "graphiti_core"}


class Integrations:
    def __init__(self, settings: Settings, embedders: EmbedderChoice) -> None:
        self._settings = settings
        self._embedders = embedders
        self.rerank_service = _rerank_service(settings)
        self._stores: dict[str, TimedStore] = {
            name: TimedStore(name, partial(self._open, name), settings.provider_timeout) for name in settings.providers
        }
        self._off = {
            name: f"The provider {name} is off. Add it to the `providers` setting."
            for name in _LIBRARIES
            if name not in self._stores
        }
        self._health: dict[str, Health] = {}
        self._exporter = TraceExporter(settings.otlp_endpoint) if settings.otlp_endpoint else None

    def memory_service(self, notes: MemoryProvider, scope: Scope) -> MemoryService:
        """The provider of the person's notes first, then those that are enabled. Those lie in no folder."""
        hidden = self._stores if scope.include else {}
        return MemoryService(
            [notes, *(store for name, store in self._stores.items() if name not in hidden)],
            off=self._off | {name: f"The provider {name} is off while only some folders are seen." for name in hidden},
            health=self._health,
            on_trace=self._exporter.export if self._exporter else None,
        )

    def remember_in(self, name: str, text: str, title: str | None, generated: bool) -> str:
        """Gives the memory's uri. It has no deadline, which would leave it unknown whether the text was saved."""
        if name not in self._stores:
            unknown = f"There is no store {name!r} to remember in. Choose from: {', '.join(_LIBRARIES)}."
            raise InvalidInputError(self._off.get(name, unknown))
        if not text.strip():
            raise InvalidInputError("There is nothing to remember.")
        return self._stores[name].opened().remember(text, title, generated=generated)

    def close(self) -> None:
        """Let go of the other stores, and send the last traces."""
        for store in self._stores.values():
            store.close()
        if self._exporter:
            self._exporter.close()

    def _open(self, name: str) -> MemoryStore:
        from second_brain.providers.graphiti import GraphitiProvider
        from second_brain.providers.mem0 import Mem0Provider
        from second_brain.providers.memories import import_quietly

        # The slow import and any download come now, before a deadline runs.
        import_quietly(_LIBRARIES[name], name)
        with suppress(ModelUnavailableError):
            if embedder := self._embedders.for_language(ENGLISH):
                embedder.load()
        if name == "mem0":
            return Mem0Provider(self._settings.mem0, self._embedders)
        return GraphitiProvider(self._settings.graphiti, self._embedders)


def _rerank_service(settings: Settings) -> RerankService:
    remote = settings.reranker.startswith(VOYAGE_PREFIX)
    automatic = remote or settings.reranker == "auto"
    reranker_name = ENGLISH_RERANKER if automatic else settings.reranker
    reader_name = ENGLISH_READER if settings.reader == "auto" else settings.reader
    cache, threads = settings.model_cache, settings.threads
    reranker = None if reranker_name == "none" else Reranker(reranker_name, cache, threads=threads)
    reader = None if reader_name == "none" else Reader(reader_name, cache, threads=threads)
    multilingual = Reranker(MULTILINGUAL_RERANKER, cache, threads=threads) if automatic else None
    if remote:
        model = settings.reranker.removeprefix(VOYAGE_PREFIX)
        return VoyageRerankService(model, reranker, reader, multilingual, timeout=settings.provider_timeout)
    return RerankService(reranker, reader, multilingual)
