"""Conversations in the state database."""

import json
import sqlite3
import sys
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from second_brain.contracts import ConversationState, ConversationTurn, HistoryEntry
from second_brain.contracts.base import utc_now
from second_brain.services.conversation import Conversations, new_session, stored_id
from second_brain.services.unreadable import reading, title_of
from second_brain.storage.sqlite import Database, starts_with


class SQLiteConversationStore(Conversations):
    """The twin that drops nothing, unless `keep_days` is set."""

    def __init__(self, state: Database, *, keep_days: int | None = None) -> None:
        self._state = state
        self._keep_days = keep_days
        self._purge()

    def get_or_create(self, session_id: str | None = None) -> ConversationState:
        self._purge()
        with self._state.write() as db:
            session_id = _touch(db, new_session(session_id))
            session = _load(db, session_id)
        assert session is not None
        return session

    def add_turn(self, session_id: str, turn: ConversationTurn) -> None:
        with self._state.write() as db:
            if not db.execute("SELECT 1 FROM conversations WHERE id = ?", (stored_id(session_id),)).fetchone():
                raise KeyError(session_id)
            _append(db, session_id, [turn])

    def add_exchange(self, session_id: str, turns: Sequence[ConversationTurn]) -> None:
        with self._state.write() as db:
            _append(db, session_id, turns)

    def get_session(self, session_id: str) -> ConversationState | None:
        with self._state.read() as db:
            return _load(db, stored_id(session_id))

    def delete_session(self, session_id: str) -> bool:
        return self.delete_sessions([session_id])

    def delete_sessions(self, session_ids: Collection[str]) -> bool:
        return self._state.erase("DELETE FROM conversations WHERE id = ?", map(stored_id, session_ids))

    def list_sessions(self, limit: int | None = None, *, id_start: str = "") -> list[HistoryEntry]:
        with self._state.read() as db:
            rows = db.execute(
                f"""SELECT id, last_active,
                    (SELECT count(*) FROM turns WHERE conversation = c.id) AS turns,
                    (SELECT CAST(turn AS BLOB) FROM turns WHERE conversation = c.id ORDER BY id LIMIT 1) AS title
                FROM conversations c WHERE {starts_with("id", id_start)} AND title IS NOT NULL
                ORDER BY last_active DESC LIMIT :limit""",
                {"start": stored_id(id_start), "limit": -1 if limit is None else min(limit, sys.maxsize)},
            )
            return [HistoryEntry(**dict(row) | {"title": title_of(row["title"])}) for row in rows]

    def _purge(self) -> None:
        if self._keep_days:
            oldest = datetime.now(UTC) - timedelta(self._keep_days)
            self._state.erase("DELETE FROM conversations WHERE last_active < ?", [oldest.isoformat()])


def _touch(db: sqlite3.Connection, session: ConversationState) -> str:
    db.execute(
        "INSERT INTO conversations VALUES (?, ?, ?, '{}') ON CONFLICT (id) DO UPDATE SET last_active = ?",
        (session.session_id, session.created_at, session.last_active, utc_now()),
    )
    return session.session_id


def _append(db: sqlite3.Connection, session_id: str, turns: Sequence[ConversationTurn]) -> None:
    session_id = _touch(db, new_session(session_id))
    rows = [(session_id, turn.model_dump_json(exclude_none=True)) for turn in turns]
    db.executemany("INSERT INTO turns (conversation, turn) VALUES (?, ?)", rows)


def _load(db: sqlite3.Connection, session_id: str) -> ConversationState | None:
    if not (row := db.execute("SELECT * FROM conversations WHERE id = ?", (session_id,)).fetchone()):
        return None
    turns = db.execute("SELECT CAST(turn AS BLOB) FROM turns WHERE conversation = ? ORDER BY id", (session_id,))
    with reading("conversation", session_id):
        return ConversationState(
            session_id=session_id,
            turns=[ConversationTurn.model_validate_json(turn) for (turn,) in turns],
            created_at=row["created_at"],
            last_active=row["last_active"],
            metadata=json.loads(row["metadata"]),
        )
