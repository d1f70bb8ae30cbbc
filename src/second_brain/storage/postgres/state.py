"""The tables for what cannot be rebuilt from the person's files, as one space sees them."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Literal

from second_brain.storage.postgres.database import Connection, Postgres

# Append only: a released migration is never edited. JSON is kept as text, because jsonb cannot hold \u0000.
MIGRATIONS = [
    [
        """CREATE TABLE conversations (
            space text, id text,
            created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            last_active timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (space, id))""",
        "CREATE INDEX conversations_by_activity ON conversations (space, last_active)",
        """CREATE TABLE turns (
            space text, conversation text, id bigint GENERATED ALWAYS AS IDENTITY, turn text NOT NULL,
            PRIMARY KEY (space, conversation, id),
            FOREIGN KEY (space, conversation) REFERENCES conversations ON DELETE CASCADE)""",
        """CREATE TABLE records (
            space text, id text, kind text NOT NULL, title text NOT NULL, length integer NOT NULL,
            last_active timestamptz NOT NULL DEFAULT clock_timestamp(),
            PRIMARY KEY (space, id))""",
        """CREATE TABLE entries (
            space text, record text, sequence integer, body text NOT NULL,
            PRIMARY KEY (space, record, sequence),
            FOREIGN KEY (space, record) REFERENCES records ON DELETE CASCADE)""",
    ],
]


def state_transaction(postgres: Postgres) -> AbstractContextManager[Connection]:
    """Migrates on first use and not on opening, so that a Brain opens while Postgres is away."""
    postgres.migrate("state", MIGRATIONS)
    return postgres.transaction()


def purge(postgres: Postgres, table: Literal["conversations", "records"], keep_days: int | None) -> None:
    if keep_days:
        with state_transaction(postgres) as db:
            expired = f"DELETE FROM {table} WHERE space = %s AND last_active < now() - %s * interval '24 hours'"
            db.execute(expired, (postgres.space, keep_days))


def delete(postgres: Postgres, table: Literal["conversations", "records"], ids: Iterable[str]) -> bool:
    """Gives whether any of them existed."""
    with state_transaction(postgres) as db:
        statement = f"DELETE FROM {table} WHERE space = %s AND id = ANY(%s)"
        return db.execute(statement, (postgres.space, list(map(storable, ids)))).rowcount > 0


def storable(text: str) -> str:
    """Postgres holds neither NUL nor the bytes that a terminal could not decode."""
    return text.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")


def in_utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()
