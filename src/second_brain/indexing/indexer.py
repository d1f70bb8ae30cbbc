"""The indexer: passages first, then vectors, and a rebuild whenever the index proves damaged."""

import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from second_brain.contracts import IndexProgress
from second_brain.errors import ModelUnavailableError
from second_brain.index.conditions import under
from second_brain.index.sqlite.index_file import IndexFile, IndexRebuiltError
from second_brain.index.sqlite.vectors import vectors_are_consistent
from second_brain.index.sqlite.writer import writing
from second_brain.indexing.embedding import VectorFiller
from second_brain.indexing.sync import Changes, Synchroniser

# A question waits for about this many passages to be embedded, which is a second or two.
EMBEDDED_BEFORE_ANSWERING = 256
logger = logging.getLogger(__name__)
Progress = Callable[[IndexProgress], None]
T = TypeVar("T")


def unreported(_: IndexProgress) -> None:
    """The default for `progress`."""


def never() -> bool:
    return False


def replace_if_damaged(index: IndexFile) -> bool:
    """Check every page, keyword and vector of an index, and start an empty one if any is wrong."""
    with suppress(IndexRebuiltError):
        if (database := index.database()).is_sound():
            # SQLite has no checksums, so a page in the tail of a long value can be wrong in a sound file.
            with index.write() as db:
                db.execute("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")
            with index.read() as db:
                if vectors_are_consistent(db):
                    return False
        index.start_afresh(database)
    return True


class Indexer:
    def __init__(self, index: IndexFile, passages: Synchroniser, vectors: VectorFiller) -> None:
        self.index = index
        self._passages = passages
        self._vectors = vectors

    def sync(
        self,
        within: Collection[Path] | None = None,
        *,
        progress: Progress | None = None,
        should_stop: Callable[[], bool] = never,
    ) -> Changes:
        """Read and embed everything that is behind."""
        report = progress or unreported

        def attempt(within: Collection[Path] | None) -> Changes:
            changes = self._passages.sync(within, report, should_stop, patient=True)
            embed(changes)
            has_scans = bool(self._passages.scans.waiting(within))
            changes.added += self._passages.scans.read(within, report, should_stop)
            if has_scans and not changes.notices:
                embed(changes)
            return changes

        def embed(changes: Changes) -> None:
            try:
                changes.embedded += self._vectors.fill(report, should_stop, wait=True)
            except ModelUnavailableError as error:
                changes.notices.append(f"Keyword search alone will be used, because {error}.")

        return self._rebuilding(lambda: attempt(within), lambda: attempt(None))

    def catch_up(self, within: Collection[Path] | None = None, *, progress: Progress | None = None) -> Changes:
        """Do only what is quick, so that a question can be answered."""
        report = progress or unreported

        def attempt(within: Collection[Path] | None) -> Changes:
            changes = self._passages.sync(within, report, never, patient=False)
            changes.behind |= bool(self._passages.scans.waiting(within))
            try:
                if self._vectors.waiting() > EMBEDDED_BEFORE_ANSWERING:
                    self._vectors.load_model()
                else:
                    changes.embedded = self._vectors.fill(report, never, wait=False)
                changes.behind |= self._vectors.waiting() > 0
            except ModelUnavailableError:
                pass  # The reply says so.
            return changes

        return self._rebuilding(lambda: attempt(within), lambda: attempt(None))

    def mending(self, work: Callable[[], T]) -> T:
        """Do something that reads the index, and once more if the index had to be rebuilt."""

        def refill_and_retry() -> T:
            self.catch_up()
            return work()

        return self._rebuilding(work, refill_and_retry)

    def erase(self, path: Path) -> int:
        """Take everything at or below a path out of the index's file. Gives how many notes that was."""
        where = under([path], "path")
        self._passages.scans.erase(path)
        with writing(self.index) as writer, self.index.read() as db:
            notes = [row[0] for row in db.execute(f"SELECT path FROM notes WHERE {where.sql}", where.values)]
            skipped = [row[0] for row in db.execute(f"SELECT path FROM skipped WHERE {where.sql}", where.values)]
            for name in notes + skipped:
                writer.remove(name)
            writer.erase_deleted_terms()
        self.index.database().scrub()
        return len(notes)

    def has_changed(self, path: str, signature: str) -> bool:
        return self._passages.has_changed(path, signature)

    def refresh(self, paths: Collection[Path] | None = None) -> None:
        self.catch_up(paths)

    def _rebuilding(self, work: Callable[[], T], from_nothing: Callable[[], T]) -> T:
        try:
            return work()
        except IndexRebuiltError:
            logger.warning("The index was damaged or deleted; building it again from your files.")
        # Other processes that met the same damage may replace the file once more.
        with suppress(IndexRebuiltError):
            return from_nothing()
        return from_nothing()
