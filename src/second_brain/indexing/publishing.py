"""The indexer of a machine that shares a brain: it indexes locally, then publishes to Postgres."""

import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from second_brain.config import Settings
from second_brain.errors import ModelUnavailableError, StorageError
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.postgres.embedding import embed_batch, waiting_batches
from second_brain.index.postgres.publisher import Publisher
from second_brain.index.postgres.space import Space
from second_brain.index.sources import Sources
from second_brain.index.sqlite.index_file import IndexFile, set_meta
from second_brain.index.tables import get_meta
from second_brain.index.view import Totals
from second_brain.indexing.embedding import VectorFiller
from second_brain.indexing.indexer import Indexer, Progress, never, unreported
from second_brain.indexing.sync import Changes, Synchroniser
from second_brain.storage.drafts import draft_in
from second_brain.storage.sqlite import MAKE_ROOM

if TYPE_CHECKING:
    from second_brain.storage.postgres.database import Postgres

_BATCH = 128


def _machine_of(home: Path) -> str:
    """A name for this home that outlives its index. Creating the file is all or nothing."""
    file = home / "machine-id"
    try:
        if not file.exists():
            with draft_in(home, home) as draft:
                if not file.exists():
                    draft.write_text(uuid.uuid4().hex, encoding="utf-8")
                    draft.replace(file)
        return file.read_text(encoding="utf-8", errors="replace").strip()
    except OSError as error:
        raise StorageError(f"Cannot use {file}: {error.strerror}. {MAKE_ROOM}") from error


class PublishingIndexer(Indexer):
    def __init__(
        self,
        postgres: "Postgres",
        index: IndexFile,
        sources: Callable[[], Sources],
        embedders: EmbedderChoice,
        settings: Settings,
    ) -> None:
        own = EmbedderChoice("none", embedders.create) if settings.workers else embedders
        super().__init__(index, Synchroniser(index, sources, settings), VectorFiller(index, own))
        self.space = Space(postgres)
        self._postgres = postgres
        self._sources = sources
        self._embedders = embedders
        self._workers = settings.workers
        self.machine = _machine_of(settings.home)
        self._publisher = Publisher(self.space, index, sources, self.machine)
        self._held_back = False

    def sync(
        self,
        within: Collection[Path] | None = None,
        *,
        progress: Progress | None = None,
        should_stop: Callable[[], bool] = never,
    ) -> Changes:
        changes = super().sync(self._widened(within), progress=progress, should_stop=should_stop)
        self._publish()
        if not self._workers and self._embedder():
            try:
                # What is left came from a machine with no embedder, or with another.
                for batch in waiting_batches(self._postgres, _BATCH, self._embedders):
                    if not should_stop():
                        changes.embedded += embed_batch(self._postgres, self._embedders, batch)
            except ModelUnavailableError as error:
                changes.notices.append(f"Some passages are searched by keyword alone, because {error}.")
        return changes

    def catch_up(self, within: Collection[Path] | None = None, *, progress: Progress | None = None) -> Changes:
        changes = super().catch_up(self._widened(within), progress=progress)
        with suppress(StorageError):  # The search tries again, and its reply tells of the outage.
            self._publish()
        return changes

    def copy(self, progress: Progress | None) -> Changes:
        """Publish the notes with the vectors that they have, and make no others."""
        self.mending(lambda: self._passages.sync(None, progress or unreported, never, patient=True))
        return Changes(added=self._publish())

    def publish_held_back(self) -> None:
        if self._held_back:
            self._publish()

    def erase(self, path: Path) -> int:
        return max(super().erase(path), self._publisher.erase(path))

    def has_changed(self, path: str, signature: str) -> bool:
        """Only a file that this machine indexes, and can reach, is checked. The signature may be another's."""
        query = "SELECT signature FROM notes WHERE path = ?"

        def check() -> bool:
            with self.index.read() as db:
                note = db.execute(query, (path,)).fetchone()
            if note is None or not self._passages.has_changed(path, note["signature"]):
                return False
            root = self._sources().root_of(Path(path))
            return root is None or not root.is_missing()

        return self.mending(check)

    def _widened(self, within: Collection[Path] | None) -> Collection[Path] | None:
        """A new index is filled whole before it is published, or the notes that it lacks would look deleted."""
        return within if self._rebuilding(self._was_published, lambda: False) else None

    def _was_published(self) -> bool:
        with self.index.read() as db:
            return get_meta(db, "published") is not None

    def _publish(self) -> int:
        self._held_back = True
        sent = self.mending(lambda: self._publisher.publish(self._embedder() if self._workers else None))
        self._held_back = False
        if not self._was_published():
            with self.index.write() as db:
                set_meta(db, "published", "yes")
        return sent

    def _embedder(self) -> str | None:
        with self.index.read() as db:
            embedder = self._embedders.for_language(Totals.read(db).language)
        return embedder.identity if embedder else None
