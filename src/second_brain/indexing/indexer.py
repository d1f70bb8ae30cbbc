"""The indexer: passages first, then vectors, and a rebuild whenever the index proves damaged."""

import logging
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

from second_brain.contracts import IndexProgress
from second_brain.errors import ModelUnavailableError
from second_brain.indexing.embedding import VectorFiller
from second_brain.indexing.sync import Changes, Synchroniser
from second_brain.providers.local.index_file import IndexFile, IndexRebuiltError

# A question waits for about this many passages to be embedded, which is a second or two.
EMBEDDED_BEFORE_ANSWERING = 256
logger = logging.getLogger(__name__)
Progress = Callable[[IndexProgress], None]
T = TypeVar("T")


def _unreported(_: IndexProgress) -> None:
    """The default for `progress`."""


def _never() -> bool:
    return False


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
        should_stop: Callable[[], bool] = _never,
    ) -> tuple[Changes, int, list[str]]:
        """Read and embed everything that is behind. Gives the changes, the count embedded and notices."""
        report = progress or _unreported

        def attempt(within: Collection[Path] | None) -> tuple[Changes, int, list[str]]:
            changes = self._passages.sync(within, report, patient=True)
            try:
                return changes, self._vectors.fill(report, should_stop, wait=True), []
            except ModelUnavailableError as error:
                return changes, 0, [f"Keyword search alone will be used, because {error}."]

        try:
            return attempt(within)
        except IndexRebuiltError:
            logger.warning("The index was damaged; building it again.")
            return attempt(None)

    def catch_up(self, within: Collection[Path] | None = None, *, progress: Progress | None = None) -> bool:
        """Do what is quick, so that a question can be answered. Gives whether slow work is left."""
        report = progress or _unreported

        def attempt(within: Collection[Path] | None) -> bool:
            postponed = self._passages.sync(within, report, patient=False).postponed > 0
            try:
                if self._vectors.waiting() > EMBEDDED_BEFORE_ANSWERING:
                    self._vectors.load_model()
                    return True
                self._vectors.fill(report, _never, wait=False)
            except ModelUnavailableError:
                pass  # The reply says so.
            return postponed

        try:
            return attempt(within)
        except IndexRebuiltError:
            logger.warning("The index was damaged; building it again.")
            return attempt(None)

    def mending(self, work: Callable[[], T]) -> T:
        """Do something that reads the index, and once more if the index had to be rebuilt."""
        try:
            return work()
        except IndexRebuiltError:
            self.catch_up()
            return work()

    def has_changed(self, path: str, signature: str) -> bool:
        return self._passages.has_changed(path, signature)

    def refresh(self, paths: Collection[Path] | None = None) -> None:
        self.catch_up(paths)
