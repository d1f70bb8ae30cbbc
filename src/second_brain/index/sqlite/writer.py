"""Changes to the index."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from second_brain.index.prepared import PreparedNote
from second_brain.index.sqlite.index_file import IndexFile, set_meta
from second_brain.index.sqlite.vectors import SIGN_BLOCK, write_signs
from second_brain.index.tables import get_meta
from second_brain.notes.formats import LIGHT_EXTENSIONS
from second_brain.notes.links import link_name

_LONG_NOTE_PASSAGES = 50


@contextmanager
def writing(index: IndexFile) -> Iterator["IndexWriter"]:
    """One transaction of changes."""
    with index.write() as db:
        writer = IndexWriter(db)
        yield writer
        writer.finish()


class IndexWriter:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._touched_blocks: set[int] = set()

    def put(self, prepared: PreparedNote) -> None:
        """Add or replace a note. A passage whose text is indexed anywhere keeps its vector."""
        db, note, path = self._db, prepared.note, prepared.path
        reuse = "SELECT vector FROM passages JOIN vectors ON passage = id WHERE digest = ? LIMIT 1"
        vectors = [db.execute(reuse, (digest,)).fetchone() for _, _, digest in prepared.rows]
        self.remove(str(path))
        note_id = db.execute(
            "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(str(path), prepared.signature, prepared.digest, path.suffix.lower()),
                *(note.title, note.own_title, note.language, "\n".join(note.aliases), "\n".join(note.speakers)),
                *(note.private, note.generated, "\n".join(note.warnings)),
            ),
        ).lastrowid
        names = dict.fromkeys(map(link_name, [path.name, *note.aliases]))
        db.executemany("INSERT INTO names VALUES (?, ?)", [(name, note_id) for name in names])
        db.executemany("INSERT INTO tags VALUES (?, ?)", [(tag, note_id) for tag in note.tags])
        db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(*link, note_id) for link in note.links])
        for table, facts in prepared.facts.items():
            if facts:
                places = ", ?" * len(facts[0])
                db.executemany(f"INSERT INTO {table} VALUES (?{places})", [(note_id, *fact) for fact in facts])
        # Notes are embedded before long documents.
        rank = (len(note.passages) > _LONG_NOTE_PASSAGES) + (path.suffix.lower() not in LIGHT_EXTENSIONS)
        for position, (passage, row, vector) in enumerate(zip(note.passages, prepared.rows, vectors, strict=True)):
            found, length, digest = row
            passage_id = db.execute(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(note_id, position, str(passage.date), passage.dated * passage.days, length, digest),
                    *passage.place,
                    *(passage.kind, passage.heading, passage.context, passage.repeated, passage.text, found),
                    json.dumps(passage.layout, separators=(",", ":")),
                    *(passage.title or None, passage.part, passage.generated),
                ),
            ).lastrowid
            assert passage_id is not None
            db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (passage_id, found))
            if vector:
                self._store_vector(passage_id, vector[0])
            else:
                db.execute("INSERT INTO unembedded VALUES (?, ?)", (passage_id, rank))
        self._count(note.language, 1, len(prepared.rows), sum(row[1] for row in prepared.rows))

    def remove(self, path: str) -> None:
        db = self._db
        db.execute("DELETE FROM skipped WHERE path = ?", (path,))
        if not (note := db.execute("SELECT id, language FROM notes WHERE path = ?", (path,)).fetchone()):
            return
        rows = db.execute("SELECT id, terms, length FROM passages WHERE note = ?", (note["id"],)).fetchall()
        erase = "INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', ?, ?)"
        db.executemany(erase, [(row["id"], row["terms"]) for row in rows])
        db.execute("DELETE FROM notes WHERE id = ?", (note["id"],))
        self._touched_blocks.update(row["id"] // SIGN_BLOCK for row in rows)
        self._count(note["language"], -1, -len(rows), -sum(row["length"] for row in rows))

    def skip(self, path: str, reason: str, signature: str | None, *, keep_note: bool = False) -> None:
        """With a signature, the file is not tried again until it changes."""
        if not keep_note:
            self.remove(path)
        self._db.execute("REPLACE INTO skipped VALUES (?, ?, ?)", (path, reason, signature))

    def put_vectors(self, embedder: str, vectors: Iterable[tuple[int, bytes, bytes]]) -> int:
        """Store (passage, digest, vector), unless the passage or the embedder changed meanwhile."""
        if get_meta(self._db, "embedder") != embedder:
            return 0
        still = "DELETE FROM unembedded WHERE passage = (SELECT id FROM passages WHERE id = ? AND digest = ?)"
        stored = 0
        for passage_id, digest, vector in vectors:
            if self._db.execute(still, (passage_id, digest)).rowcount:
                self._store_vector(passage_id, vector)
                stored += 1
        return stored

    def use_embedder(self, embedder: str) -> None:
        """Vectors of two models mean nothing to each other, so all the old ones go."""
        if get_meta(self._db, "embedder") == embedder:
            return
        self._db.execute("INSERT INTO unembedded SELECT passage, 0 FROM vectors")
        self._db.execute("DELETE FROM vectors")
        self._db.execute("DELETE FROM signs")
        set_meta(self._db, "embedder", embedder)

    def erase_deleted_terms(self) -> None:
        """FTS5 only marks a deletion; merging is what takes the words out of the file."""
        self._db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")

    def finish(self) -> None:
        db = self._db
        db.execute("UPDATE meta SET value = value + 1 WHERE key = 'version'")
        for block in self._touched_blocks:
            write_signs(db, block)

    def _store_vector(self, passage_id: int, vector: bytes) -> None:
        self._db.execute("INSERT INTO vectors VALUES (?, ?)", (passage_id, vector))
        self._touched_blocks.add(passage_id // SIGN_BLOCK)

    def _count(self, language: str, notes: int, passages: int, length: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO totals VALUES (?, 0, 0, 0)", (language,))
        self._db.execute(
            "UPDATE totals SET notes = notes + ?, passages = passages + ?, length = length + ? WHERE language = ?",
            (notes, passages, length, language),
        )
