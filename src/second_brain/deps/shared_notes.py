"""The parts that take the local index's place when the notes are kept in Postgres."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from second_brain.config import Settings
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.postgres.catalogue import PostgresCatalogue
from second_brain.index.scope import Scope
from second_brain.index.sources import Sources
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.indexing.publishing import PublishingIndexer
from second_brain.providers.postgres import PostgresProvider

if TYPE_CHECKING:
    from second_brain.storage.postgres.database import Postgres


class SharedNotes:
    def __init__(
        self,
        postgres: "Postgres",
        index: IndexFile,
        sources: Callable[[], Sources],
        embedders: EmbedderChoice,
        settings: Settings,
    ) -> None:
        self.indexer = PublishingIndexer(postgres, index, sources, embedders, settings)
        self._sources = sources
        self._embedders = embedders

    def provider(self, scope: Scope) -> PostgresProvider:
        indexer = self.indexer
        return PostgresProvider(indexer.space, self._embedders, indexer, scope, indexer.publish_held_back)

    def catalogue(self, scope: Scope) -> PostgresCatalogue:
        return PostgresCatalogue(self.indexer.space, self._sources, self.indexer, scope)
