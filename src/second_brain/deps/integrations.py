"""The providers and rerankers that the settings ask for."""

from second_brain.config import Settings
from second_brain.encoders.reader import ENGLISH_READER, Reader
from second_brain.encoders.reranker import ENGLISH_RERANKER, Reranker
from second_brain.encoders.service import RerankService
from second_brain.providers.local.embedders import EmbedderChoice
from second_brain.providers.protocol import MemoryProvider
from second_brain.providers.scope import Scope
from second_brain.providers.service import MemoryService


class Integrations:
    def __init__(self, settings: Settings, embedders: EmbedderChoice) -> None:
        reranker = ENGLISH_RERANKER if settings.reranker == "auto" else settings.reranker
        reader = ENGLISH_READER if settings.reader == "auto" else settings.reader
        self.rerank_service = RerankService(
            None if reranker == "none" else Reranker(reranker, settings.model_cache, threads=settings.threads),
            None if reader == "none" else Reader(reader, settings.model_cache, threads=settings.threads),
        )

    def memory_service(self, notes: MemoryProvider, scope: Scope) -> MemoryService:
        """The provider of the person's notes first, then those that are enabled."""
        return MemoryService([notes])

    def close(self) -> None:
        """Let go of the other stores."""
