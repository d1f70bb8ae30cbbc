"""Append-only records, such as a council's turns, in memory or in the state database."""

import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol

from second_brain.contracts import HistoryEntry
from second_brain.contracts.base import utc_now
from second_brain.errors import BrainError
from second_brain.services.conversation import stored_id
from second_brain.services.unreadable import reading
from second_brain.storage.sqlite import Database, starts_with

_MOST_IN_MEMORY = 100


class SequenceTakenError(BrainError):
    """Somebody else wrote to the record, or deleted it, since it was read."""


@dataclass
class _Record:
    kind: str
    title: str
    last_active: str = ""
    bodies: list[str] = field(default_factory=list)


class Journal(Protocol):
    def append(self, record_id: str, kind: str, title: str, sequence: int, body: str) -> None:
        """`sequence` counts from 1. Raises SequenceTakenError unless it is the next."""

    def read(self, record_id: str, kind: str, *, after: int = 0) -> list[str]: ...

    def entries(self, id_start: str = "") -> list[HistoryEntry]: ...

    def delete(self, *record_ids: str) -> bool:
        """Gives whether any of them existed."""


class MemoryJournal(Journal):
    """Keeps the most recently active records in memory. Thread-safe."""

    def __init__(self) -> None:
        self._records: dict[str, _Record] = {}
        self._lock = threading.Lock()

    def append(self, record_id: str, kind: str, title: str, sequence: int, body: str) -> None:
        with self._lock:
            record = self._records.get(record_id) or _Record(kind, title)
            check_next(record_id, sequence, len(record.bodies))
            record.bodies.append(body)
            record.last_active = utc_now()
            self._records.pop(record_id, None)
            self._records[record_id] = record
            if len(self._records) > _MOST_IN_MEMORY:
                del self._records[next(iter(self._records))]

    def read(self, record_id: str, kind: str, *, after: int = 0) -> list[str]:
        with self._lock:
            record = self._records.get(record_id)
            return record.bodies[after:] if record and record.kind == kind else []

    def entries(self, id_start: str = "") -> list[HistoryEntry]:
        with self._lock:
            return [
                HistoryEntry(id=name, kind=r.kind, title=r.title, last_active=r.last_active, turns=len(r.bodies))
                for name, r in self._records.items()
                if name.startswith(id_start)
            ]

    def delete(self, *record_ids: str) -> bool:
        with self._lock:
            return sum(self._records.pop(record_id, None) is not None for record_id in record_ids) > 0


def check_next(record_id: str, sequence: int, length: int) -> None:
    if sequence != length + 1:
        raise SequenceTakenError(f"{record_id} was changed by another caller. Read it again, and go on from there.")


class SQLiteJournal(Journal):
    """Drops nothing, unless `keep_days` is set."""

    def __init__(self, state: Database, *, keep_days: int | None = None) -> None:
        self._state = state
        self._keep_days = keep_days
        self._purge()

    def append(self, record_id: str, kind: str, title: str, sequence: int, body: str) -> None:
        if sequence == 1:
            self._purge()
        with self._state.write() as db:
            last = "SELECT coalesce(max(sequence), 0) FROM entries WHERE record = ?"
            check_next(record_id, sequence, db.execute(last, (record_id,)).fetchone()[0])
            db.execute(
                """INSERT INTO records VALUES (?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET last_active = excluded.last_active""",
                (record_id, kind, title, utc_now()),
            )
            db.execute("INSERT INTO entries VALUES (?, ?, ?)", (record_id, sequence, body))

    def read(self, record_id: str, kind: str, *, after: int = 0) -> list[str]:
        with self._state.read() as db, reading(kind, record_id):
            query = """SELECT CAST(body AS BLOB) FROM entries JOIN records ON id = record
                WHERE id = ? AND kind = ? AND sequence > ? ORDER BY sequence"""
            return [row[0].decode() for row in db.execute(query, (record_id, kind, after))]

    def entries(self, id_start: str = "") -> list[HistoryEntry]:
        with self._state.read() as db:
            query = f"""SELECT *, (SELECT count(*) FROM entries WHERE record = id) AS turns FROM records
                WHERE {starts_with("id", id_start)}"""
            return [HistoryEntry(**row) for row in db.execute(query, {"start": stored_id(id_start)})]

    def delete(self, *record_ids: str) -> bool:
        return self._state.erase("DELETE FROM records WHERE id = ?", record_ids)

    def _purge(self) -> None:
        if self._keep_days:
            oldest = datetime.now(UTC) - timedelta(self._keep_days)
            self._state.erase("DELETE FROM records WHERE last_active < ?", [oldest.isoformat()])
