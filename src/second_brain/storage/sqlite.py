"""One SQLite file, shared safely by threads and processes."""

import os
import re
import sqlite3
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from second_brain.errors import StorageError

_BUSY_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# Damage that SQLite reports as an ordinary error.
_SIGNS_OF_DAMAGE = ("no such table", "already exists", "file format", "vtable constructor failed")
MAKE_ROOM = "Check that the disk has room and the folder is writable, then try again."


class DamagedDatabaseError(StorageError):
    """The file is not a sound database."""


class Database:
    """With `newest`, every transaction refuses a file that has been migrated beyond that version.

    `mode` is SQLite's: only `rwc` creates a file that is missing.
    """

    def __init__(self, path: Path, *, newest: int | None = None, mode: Literal["ro", "rw", "rwc"] = "rwc") -> None:
        self.path = path
        self._newest = newest
        self._mode = mode
        self._idle: list[sqlite3.Connection] = []
        weakref.finalize(self, _close_all, self._idle)

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """A transaction that sees one snapshot and blocks nobody."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """A transaction that waits its turn, and is kept whole or not at all."""
        return self._transaction("BEGIN IMMEDIATE")

    def version(self) -> int:
        with self.read() as db:
            return int(db.execute("PRAGMA user_version").fetchone()[0])

    def migrate(self, migrations: list[list[str]]) -> None:
        """Apply the numbered migrations that the file lacks."""
        if self.version() >= len(migrations):
            return
        self._use_write_ahead_log()
        with self.write() as db:
            applied = db.execute("PRAGMA user_version").fetchone()[0]
            for number, statements in enumerate(migrations[applied:], applied + 1):
                for statement in statements:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {number}")

    def erase(self, statement: str, values: Iterable[object]) -> bool:
        """Run a DELETE for each value, so that no trace stays in the file. Gives whether anything was deleted."""
        with self.write() as db:
            deleted = db.executemany(statement, zip(values)).rowcount > 0
        if deleted:
            self.scrub()
        return deleted

    def scrub(self) -> None:
        """Empty the log, where deleted text would otherwise linger."""
        with self._connection() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_sound(self) -> bool:
        try:
            with self.read() as db:
                return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
        except DamagedDatabaseError:
            return False

    def close(self) -> None:
        _close_all(self._idle)

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for this lock by itself, and several processes may start at once.
        deadline = time.monotonic() + _BUSY_SECONDS
        with self._connection() as db:
            while True:
                try:
                    db.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._connection() as db, db:
            db.execute(begin)
            if self._newest is not None and (found := db.execute("PRAGMA user_version").fetchone()[0]) > self._newest:
                raise StorageError(
                    f"{self.path} was written by a newer Second Brain (format {found}; this one reads up to "
                    f"{self._newest}). It is untouched. Upgrade, or set SECOND_BRAIN_HOME to another folder."
                )
            yield db

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        db = None
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            yield db
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in _DAMAGE or any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
                raise DamagedDatabaseError(f"{self.path} is damaged ({error}). Run `brain doctor`.") from error
            stuck = "Another process is holding it; resume or end that one, then try again."
            advice = stuck if code == sqlite3.SQLITE_BUSY else MAKE_ROOM
            raise StorageError(f"Cannot use {self.path}: {error}. {advice}") from error
        finally:
            if db is not None:
                self._idle.append(db)

    def _connect(self) -> sqlite3.Connection:
        if self._mode == "rwc":
            # If this fails, the file exists already or SQLite is about to say why it cannot.
            with suppress(OSError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        name = f"file:{quote(bytes(self.path), safe='')}?mode={self._mode}"
        db = sqlite3.connect(name, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        try:
            db.row_factory = sqlite3.Row
            db.create_function("regexp_match", 2, _regexp_match, deterministic=True)
            for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
                db.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            db.close()
            raise
        return db


def starts_with(column: str, start: str) -> str:
    """A condition on the parameter `:start`: a range that an index serves, since no text holds the byte ff."""
    return f"{column} >= :start AND {column} < :start || x'ff'" if start else "TRUE"


def _regexp_match(text: str | None, pattern: str) -> bool | None:
    """Like Postgres's function of that name, it is NULL where nothing matches."""
    return True if text and re.search(pattern, text) else None


def _close_all(connections: list[sqlite3.Connection]) -> None:
    while connections:
        connections.pop().close()
