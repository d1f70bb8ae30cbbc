"""Makes this machine's notes in a space equal to its local index, which stays as its parse and vector cache."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from second_brain.index.conditions import under
from second_brain.index.paths import at_and_above
from second_brain.index.postgres.space import Space
from second_brain.index.postgres.vectors import build_graph, use_embedder
from second_brain.index.postgres.writer import copy_vectors, remove_notes, replace_notes
from second_brain.index.prepared import FORMAT
from second_brain.index.sources import Sources
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.index.tables import get_meta

_PASSAGES_A_COMMIT = 2000
# After this many notes the planner's statistics are renewed at once, not when autovacuum comes round.
_MANY_NOTES = 50


class Publisher:
    """A note belongs to the machine that last published it, and only that machine's sync removes it."""

    def __init__(self, space: Space, index: IndexFile, sources: Callable[[], Sources], machine: str) -> None:
        self._space = space
        self._index = index
        self._sources = sources
        self._machine = machine
        self._lock = threading.Lock()

    def publish(self, embedder: str | None = None) -> int:
        """Gives how many notes were sent. `embedder` is the one wanted, by default that of the local vectors."""
        with self._lock:
            sources = self._sources()
            with self._index.read() as local:
                embedder = embedder or get_meta(local, "embedder")
                state = [get_meta(local, "identity"), get_meta(local, "version"), embedder]
            stamp = hashlib.sha256(repr([*state, sources.roots]).encode()).hexdigest()
            with self._space.read() as db:
                known = db.execute("SELECT stamp FROM machines WHERE machine = ?", (self._machine,)).fetchone()
            # A machine that never had a folder only reads.
            if known[0] == stamp if known else not sources.roots:
                return 0
            self._choose_embedder(embedder)
            sent = self._send_notes({root.path for root in sources.roots if root.is_missing()})
            self._send_vectors()
            build_graph(self._space)
            self._finish(stamp, analyse=sent >= _MANY_NOTES)
            return sent

    def erase(self, path: Path) -> int:
        """Delete everything at or below a path, whoever published it. Gives how many notes that was."""
        where = under([path], "path")
        with self._space.write() as db:
            paths = [row[0] for row in db.execute(f"SELECT path FROM notes WHERE {where.sql}", where.values)]
            remove_notes(db, paths)
            for table in ("skipped", "roots"):
                db.execute(f"DELETE FROM {table} WHERE {where.sql}", where.values)
        return len(paths)

    def _choose_embedder(self, embedder: str | None) -> None:
        """One machine's setting never throws away the vectors of another's notes."""
        with self._space.write() as db:
            current = get_meta(db, "embedder")
            if embedder in (None, current):
                return
            others = db.execute("SELECT 1 FROM notes WHERE machine != ? LIMIT 1", (self._machine,)).fetchone()
            if embedder and (current is None or not others):
                use_embedder(db, embedder)

    def _send_notes(self, missing: set[Path]) -> int:
        # Read first: a note that another process publishes meanwhile must not look deleted.
        with self._space.read() as db:
            rows = db.execute("SELECT path, machine, edition, signature, digest FROM notes")
            published = {row["path"]: row for row in rows}
        with self._index.read() as local:
            reading = f"{FORMAT} {get_meta(local, 'date_order') or ''}"
            notes = {row["path"]: row for row in local.execute("SELECT id, path, signature, digest FROM notes")}
            editions = {path: _edition(note, reading) for path, note in notes.items()}
            due = [note for path, note in notes.items() if self._is_due(note, editions[path], published.get(path))]
            batches = list(_batches(local, due))
        for batch in batches:
            with self._space.write() as db, self._index.read() as local:
                replace_notes(db, local, self._machine, {path: editions[path] for path in batch})
        # Removals come last, so that a renamed note finds its old vectors.
        gone = [
            path
            for path, row in published.items()
            if row["machine"] == self._machine and path not in notes
            if missing.isdisjoint(at_and_above(Path(path)))
        ]
        if gone:
            with self._space.write() as db:
                own = db.execute("SELECT path FROM notes WHERE path = ANY(?) AND machine = ?", (gone, self._machine))
                remove_notes(db, [path for (path,) in own])
                # Another machine may have a note at one of those paths, and should now publish it.
                db.execute("UPDATE machines SET stamp = ''")
        return len(due)

    def _is_due(self, note: sqlite3.Row, edition: str, published: Any) -> bool:
        """Where two machines have different files at one path, the one written later counts."""
        if published is None:
            return True
        if published["machine"] == self._machine:
            return bool(published["edition"] != edition)
        return published["digest"] != note["digest"] and _written(note) > _written(published)

    def _send_vectors(self) -> None:
        """Those that were made after their notes were sent."""
        with self._space.read() as db:
            query = "SELECT id, digest FROM unembedded JOIN passages ON id = passage"
            waiting = [(passage, digest) for passage, digest in db.execute(query)] if get_meta(db, "embedder") else []
        for start in range(0, len(waiting), _PASSAGES_A_COMMIT):
            with self._space.write() as db, self._index.read() as local:
                copy_vectors(db, local, waiting[start : start + _PASSAGES_A_COMMIT])

    def _finish(self, stamp: str, *, analyse: bool) -> None:
        machine = self._machine
        with self._space.write() as db, self._index.read() as local:
            for table in ("roots", "skipped", "machines"):
                db.execute(f"DELETE FROM {table} WHERE machine = ?", (machine,))
            # Read under the lock, so that a folder forgotten meanwhile is not listed again.
            db.copy("roots", [(str(root.path), machine) for root in self._sources().roots])
            db.copy("skipped", [(*row, machine) for row in local.execute("SELECT path, reason FROM skipped")])
            db.copy("machines", [(machine, stamp)])
            if analyse:
                db.execute("SELECT gin_clean_pending_list('keywords_by_word')")
                db.execute("ANALYZE notes, names, tags, links, passages, keywords, vocabulary, vectors, unembedded")


def _edition(note: sqlite3.Row, reading: str) -> str:
    """Changes with the file's bytes, with its time (which dates an undated note), and with how files are read."""
    return f"{note['digest'].hex()} {_written(note)} {reading}"


def _written(note: Any) -> int:
    """The modification time in a note's signature, which is empty while the note waits to be read again."""
    return int(note["signature"].split()[1]) if note["signature"] else 0


def _batches(local: sqlite3.Connection, notes: list[sqlite3.Row]) -> Iterator[list[str]]:
    batch, passages = [], 0
    for note in notes:
        batch.append(note["path"])
        passages += 1 + local.execute("SELECT count(*) FROM passages WHERE note = ?", (note["id"],)).fetchone()[0]
        if passages >= _PASSAGES_A_COMMIT:
            yield batch
            batch, passages = [], 0
    if batch:
        yield batch
