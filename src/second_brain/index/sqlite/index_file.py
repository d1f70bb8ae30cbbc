"""The index's file: its schema, and starting a new one when it is damaged.

Everything lies in one database, so a commit is all or nothing. A damaged file is not replaced but
succeeded by one with the next number, because other processes may have it open.
"""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from second_brain.config import make_private_folder
from second_brain.errors import StorageError
from second_brain.index.prepared import FORMAT
from second_brain.storage.sqlite import MAKE_ROOM, DamagedDatabaseError, Database

_SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE totals (language TEXT PRIMARY KEY, notes, passages, length) WITHOUT ROWID;
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, signature, digest, extension, title, own_title, language,
    aliases, speakers, private, generated, warnings);
CREATE TABLE names (name TEXT, note INTEGER REFERENCES notes ON DELETE CASCADE);
CREATE INDEX names_by_name ON names (name);
CREATE INDEX names_by_note ON names (note);
CREATE TABLE tags (tag TEXT, note INTEGER REFERENCES notes ON DELETE CASCADE);
CREATE INDEX tags_by_note ON tags (note);
CREATE TABLE links (target TEXT, label, note INTEGER REFERENCES notes ON DELETE CASCADE);
CREATE INDEX links_by_target ON links (target);
CREATE INDEX links_by_note ON links (note);
CREATE TABLE facts (note INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE, date, modified, words);
CREATE TABLE properties (note INTEGER REFERENCES notes ON DELETE CASCADE, key, value, folded, line);
CREATE INDEX properties_by_note ON properties (note);
CREATE TABLE tasks (
    note INTEGER REFERENCES notes ON DELETE CASCADE, line, heading, text, state, due, scheduled, done, priority);
CREATE INDEX tasks_by_note ON tasks (note);
CREATE TABLE grids (
    note INTEGER REFERENCES notes ON DELETE CASCADE, position, heading, unit, header, currencies, size, terms,
    lines, cells, decimal_mark);
CREATE INDEX grids_by_note ON grids (note);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, note INTEGER REFERENCES notes ON DELETE CASCADE, position, date TEXT, dated,
    length, digest, unit, number, kind, heading, context, repeated, text, terms, layout, entry, part, by_model);
CREATE INDEX passages_by_note ON passages (note, position);
CREATE INDEX passages_by_digest ON passages (digest);
CREATE INDEX passages_by_date ON passages (dated, date, note);
CREATE VIRTUAL TABLE keywords USING fts5 (
    terms, content = passages, content_rowid = id,
    tokenize = "ascii tokenchars '-_.+#'");
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (keywords, row);
CREATE TABLE vectors (passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE, vector BLOB);
CREATE TABLE unembedded (passage INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE, rank);
CREATE INDEX unembedded_by_rank ON unembedded (rank);
CREATE TABLE signs (block INTEGER PRIMARY KEY, version, ids BLOB, bits BLOB);
CREATE INDEX signs_by_version ON signs (version);
CREATE TABLE skipped (path TEXT PRIMARY KEY, reason, signature) WITHOUT ROWID
"""


class IndexRebuiltError(DamagedDatabaseError):
    """The index was damaged or deleted, and another has taken its place: fill it, then try again."""


class IndexFile:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database: Database | None = None
        self._inode: int | None = None
        self._lock = threading.RLock()

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction(write=False)

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction(write=True)

    def database(self) -> Database:
        """The newest file, which another process may have started.

        Raises:
            IndexRebuiltError: it is not the file that was in use until now, so it may be empty.
        """
        with self._lock:
            path = self._newest()
            if former := self._database:
                if former.path == path and _inode(path) == self._inode:
                    return former
                former.close()
                self._database = None
                raise IndexRebuiltError(f"{former.path} was replaced or deleted. Try again.")
            make_private_folder(self.folder)
            database = Database(path)
            try:
                identity = "INSERT INTO meta VALUES ('identity', hex(randomblob(8))), ('version', 0)"
                database.migrate([[*_SCHEMA.split(";"), identity]])
            except DamagedDatabaseError as error:
                self.start_afresh(database)
                raise IndexRebuiltError(str(error)) from error
            self._database, self._inode = database, _inode(path)
            self._remove_files_before(path)
            return database

    def start_afresh(self, damaged: Database) -> None:
        with self._lock:
            damaged.close()
            following = self._path(int(damaged.path.stem.rpartition("-")[2]) + 1)
            try:
                os.close(os.open(following, os.O_CREAT | os.O_EXCL, 0o600))
            except (FileExistsError, FileNotFoundError):
                pass  # Another process was first, or the whole folder is gone.
            except OSError as error:
                raise StorageError(
                    f"Cannot rebuild the index in {self.folder}: {error.strerror}. {MAKE_ROOM}"
                ) from error
            if self._database is damaged:
                self._database = None

    def close(self) -> None:
        if self._database:
            self._database.close()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        database = self.database()
        try:
            with database.write() if write else database.read() as db:
                yield db
        except DamagedDatabaseError as error:
            self.start_afresh(database)
            raise IndexRebuiltError(str(error)) from error

    def _path(self, number: int) -> Path:
        return self.folder / f"format{FORMAT}-{number}.db"

    def _newest(self) -> Path:
        try:
            names = os.listdir(self.folder)
        except OSError:
            names = []
        matches = (re.fullmatch(rf"format{FORMAT}-(\d+)\.db(-wal|-shm)?", name) for name in names)
        numbers = [int(match[1]) for match in matches if match]
        path = self._path(max(numbers, default=1))
        # A deleted file's log may still be in use, and would corrupt a new file of the same name.
        return self._path(max(numbers) + 1) if numbers and not path.exists() else path

    def _remove_files_before(self, current: Path) -> None:
        def age(path: Path) -> list[int]:
            parts = path.name.removeprefix("format").partition(".")[0].split("-")
            return [int(part) for part in parts if part.isdecimal()]

        for file in self.folder.glob("format*.db*"):
            if age(file) < age(current):
                with suppress(OSError):  # Windows keeps a file that another process has open.
                    file.unlink()


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def set_meta(db: sqlite3.Connection, key: str, value: str) -> None:
    db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))
