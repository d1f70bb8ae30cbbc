"""Fills in vectors behind the keywords, a batch a commit, so that it can stop and resume anywhere."""

from collections.abc import Callable

from second_brain.contracts import IndexProgress
from second_brain.errors import StorageError
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.prepared import embedding_texts
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.index.sqlite.vectors import vector_bytes
from second_brain.index.sqlite.writer import writing
from second_brain.index.tables import get_meta
from second_brain.index.view import Totals
from second_brain.storage.sqlite import MAKE_ROOM

_BATCH_PER_THREAD = 32
_WAITING = "unembedded CROSS JOIN passages p ON p.id = passage CROSS JOIN notes n ON n.id = p.note"
# A private note waits for as long as the embedder is remote.
_NEXT = f"""SELECT p.id, p.digest, p.heading, p.context, p.text, coalesce(p.entry, n.own_title) AS own_title
    FROM {_WAITING} WHERE NOT (n.private AND ?) ORDER BY rank, passage LIMIT ?"""


class VectorFiller:
    def __init__(self, index: IndexFile, embedders: EmbedderChoice) -> None:
        self._index = index
        self._embedders = embedders

    def waiting(self) -> int:
        """How many passages lack a vector of the chosen embedder, and may be given to it."""
        with self._index.read() as db:
            totals = Totals.read(db)
            if (embedder := self._embedders.for_language(totals.language)) is None:
                return 0
            if get_meta(db, "embedder") != embedder.identity:
                return totals.passages
            count = int(db.execute("SELECT count(*) FROM unembedded").fetchone()[0])
            if count and embedder.remote:
                return int(db.execute(f"SELECT count(*) FROM {_WAITING} WHERE NOT n.private").fetchone()[0])
            return count

    def load_model(self) -> None:
        """Raises ModelUnavailableError."""
        with self._index.read() as db:
            embedder = self._embedders.for_language(Totals.read(db).language)
        if embedder:
            embedder.load()

    def fill(self, progress: Callable[[IndexProgress], None], should_stop: Callable[[], bool], *, wait: bool) -> int:
        """Embed what lacks a vector. If another process is at it, wait for it or leave it to it.

        Raises:
            ModelUnavailableError: there is work, and no model to do it.
        """
        if not (total := self.waiting()):
            return 0
        from filelock import FileLock, Timeout

        self.load_model()
        lock = FileLock(self._index.folder / "embedding.lock")
        while not should_stop():
            try:
                held = lock.acquire(timeout=0.5 if wait else 0)
            except Timeout:
                if not wait:
                    break
                progress(IndexProgress(stage="embedding", done=max(total - self.waiting(), 0), total=total))
            except OSError as error:
                raise StorageError(f"Cannot use {lock.lock_file}: {error.strerror}. {MAKE_ROOM}") from error
            else:
                with held:
                    return self._fill(total, progress, should_stop)
        return 0

    def _fill(self, total: int, progress: Callable[[IndexProgress], None], should_stop: Callable[[], bool]) -> int:
        with self._index.read() as db:
            embedder = self._embedders.for_language(Totals.read(db).language)
        assert embedder is not None
        identity, done, already = embedder.identity, 0, total - self.waiting()
        # Before the old vectors go, make sure that new ones can be made.
        embedder.load()
        with writing(self._index) as writer:
            writer.use_embedder(identity)
        while not should_stop():
            progress(IndexProgress(stage="embedding", done=min(max(already, 0) + done, total), total=total))
            with self._index.read() as db:
                rows = db.execute(_NEXT, (embedder.remote, _BATCH_PER_THREAD * embedder.threads)).fetchall()
                if not rows or get_meta(db, "embedder") != identity:
                    break
            texts = embedding_texts(rows)
            vectors = map(vector_bytes, embedder.embed_passages(texts))
            with writing(self._index) as writer:
                done += writer.put_vectors(identity, [(r["id"], r["digest"], next(vectors)) for r in rows])
        return done
