"""Conversations in Postgres."""

import sys
from collections.abc import Collection, Sequence
from contextlib import suppress

from second_brain.contracts import ConversationState, ConversationTurn, HistoryEntry
from second_brain.errors import StorageError
from second_brain.services.conversation import Conversations, new_session, stored_id
from second_brain.services.unreadable import reading, title_of
from second_brain.storage.postgres.database import Connection, Postgres
from second_brain.storage.postgres.state import delete, in_utc, purge, state_transaction, storable


class PostgresConversationStore(Conversations):
    """Any process can go on with any session of its space. Drops nothing, unless `keep_days` is set."""

    def __init__(self, postgres: Postgres, *, keep_days: int | None = None) -> None:
        self._postgres = postgres
        self._keep_days = keep_days
        with suppress(StorageError):
            purge(postgres, "conversations", keep_days)

    def get_or_create(self, session_id: str | None = None) -> ConversationState:
        session_id = new_session(session_id).session_id
        purge(self._postgres, "conversations", self._keep_days)
        with state_transaction(self._postgres) as db:
            self._start_or_touch(db, session_id)
            session = self._load(db, session_id)
        assert session is not None
        return session

    def add_turn(self, session_id: str, turn: ConversationTurn) -> None:
        with state_transaction(self._postgres) as db:
            touch = "UPDATE conversations SET last_active = clock_timestamp() WHERE space = %s AND id = %s"
            if not db.execute(touch, self._key(session_id)).rowcount:
                raise KeyError(session_id)
            self._insert(db, session_id, [turn])

    def add_exchange(self, session_id: str, turns: Sequence[ConversationTurn]) -> None:
        session_id = new_session(session_id).session_id
        with state_transaction(self._postgres) as db:
            self._start_or_touch(db, session_id)
            self._insert(db, session_id, turns)

    def get_session(self, session_id: str) -> ConversationState | None:
        with state_transaction(self._postgres) as db:
            return self._load(db, stored_id(session_id))

    def delete_session(self, session_id: str) -> bool:
        return self.delete_sessions([session_id])

    def delete_sessions(self, session_ids: Collection[str]) -> bool:
        return delete(self._postgres, "conversations", session_ids)

    def list_sessions(self, limit: int | None = None, *, id_start: str = "") -> list[HistoryEntry]:
        with state_transaction(self._postgres) as db:
            rows = db.execute(
                """SELECT id, last_active, opening.turn,
                    (SELECT count(*) FROM turns WHERE space = c.space AND conversation = c.id) AS turns
                FROM conversations c,
                    LATERAL (SELECT turn FROM turns t WHERE space = c.space AND conversation = c.id
                             ORDER BY t.id LIMIT 1) opening
                WHERE space = %s AND starts_with(id, %s) ORDER BY last_active DESC LIMIT %s""",
                (*self._key(stored_id(id_start)), limit and min(limit, sys.maxsize)),
            ).fetchall()
        return [
            HistoryEntry(
                id=row["id"],
                title=title_of(row["turn"]),
                last_active=in_utc(row["last_active"]),
                turns=row["turns"],
            )
            for row in rows
        ]

    def adopt(self, session: ConversationState) -> bool:
        """Take in a session from another store, with its dates. False if its id is here already."""
        with state_transaction(self._postgres) as db:
            insert = "INSERT INTO conversations VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
            values = (*self._key(session.session_id), session.created_at, session.last_active)
            if is_new := db.execute(insert, values).rowcount > 0:
                self._insert(db, session.session_id, session.turns)
        return is_new

    def _key(self, session_id: str) -> tuple[str, str]:
        return self._postgres.space, storable(session_id)

    def _start_or_touch(self, db: Connection, session_id: str) -> None:
        """Also locks the session until the commit, which keeps an exchange's turns side by side."""
        db.execute(
            """INSERT INTO conversations (space, id) VALUES (%s, %s)
            ON CONFLICT (space, id) DO UPDATE SET last_active = clock_timestamp()""",
            self._key(session_id),
        )

    def _insert(self, db: Connection, session_id: str, turns: Sequence[ConversationTurn]) -> None:
        for turn in turns:
            insert = "INSERT INTO turns (space, conversation, turn) VALUES (%s, %s, %s)"
            db.execute(insert, (*self._key(session_id), turn.model_dump_json(exclude_none=True)))

    def _load(self, db: Connection, session_id: str) -> ConversationState | None:
        row = db.execute(
            """SELECT created_at, last_active,
                ARRAY(SELECT turn FROM turns t WHERE space = c.space AND conversation = c.id ORDER BY t.id) AS turns
            FROM conversations c WHERE space = %s AND id = %s""",
            self._key(session_id),
        ).fetchone()
        if row is None:
            return None
        with reading("conversation", session_id):
            turns = [ConversationTurn.model_validate_json(turn) for turn in row["turns"]]
        return ConversationState(
            session_id=session_id,
            turns=turns,
            created_at=in_utc(row["created_at"]),
            last_active=in_utc(row["last_active"]),
        )
