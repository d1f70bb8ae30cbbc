"""Councils and runs in Postgres."""

from collections.abc import Sequence
from contextlib import suppress

from second_brain.contracts import HistoryEntry
from second_brain.errors import StorageError
from second_brain.services.journal import Journal, check_next
from second_brain.storage.postgres.database import Postgres
from second_brain.storage.postgres.state import delete, in_utc, purge, state_transaction, storable

_ADD_ENTRY = "INSERT INTO entries VALUES (%s, %s, %s, %s)"


class PostgresJournal(Journal):
    """Drops nothing, unless `keep_days` is set."""

    def __init__(self, postgres: Postgres, *, keep_days: int | None = None) -> None:
        self._postgres = postgres
        self._keep_days = keep_days
        with suppress(StorageError):
            purge(postgres, "records", keep_days)

    def append(self, record_id: str, kind: str, title: str, sequence: int, body: str) -> None:
        if sequence == 1:
            purge(self._postgres, "records", self._keep_days)
        with state_transaction(self._postgres) as db:
            # Writers queue on the record's row. One that is out of turn rolls this back.
            [record] = db.execute(
                """INSERT INTO records VALUES (%s, %s, %s, %s, 1)
                ON CONFLICT (space, id) DO UPDATE SET length = records.length + 1, last_active = clock_timestamp()
                RETURNING length""",
                (*self._key(record_id), kind, storable(title)),
            )
            check_next(record_id, sequence, record["length"] - 1)
            db.execute(_ADD_ENTRY, (*self._key(record_id), sequence, body))

    def read(self, record_id: str, kind: str, *, after: int = 0) -> list[str]:
        with state_transaction(self._postgres) as db:
            query = """SELECT body FROM records r JOIN entries e ON e.space = r.space AND record = id
                WHERE r.space = %s AND id = %s AND kind = %s AND sequence > %s ORDER BY sequence"""
            return [row["body"] for row in db.execute(query, (*self._key(record_id), kind, after))]

    def entries(self, id_start: str = "") -> list[HistoryEntry]:
        with state_transaction(self._postgres) as db:
            query = """SELECT id, kind, title, last_active, length AS turns FROM records
                WHERE space = %s AND starts_with(id, %s)"""
            rows = db.execute(query, self._key(id_start))
            return [HistoryEntry(**row | {"last_active": in_utc(row["last_active"])}) for row in rows]

    def delete(self, *record_ids: str) -> bool:
        return delete(self._postgres, "records", record_ids)

    def adopt(self, entry: HistoryEntry, bodies: Sequence[str]) -> bool:
        """Take in a record from another journal, with its date. False if its id is here already."""
        key = self._key(entry.id)
        with state_transaction(self._postgres) as db:
            insert = "INSERT INTO records VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"
            values = (*key, entry.kind, storable(entry.title), len(bodies), entry.last_active)
            if is_new := db.execute(insert, values).rowcount > 0:
                for sequence, body in enumerate(bodies, 1):
                    db.execute(_ADD_ENTRY, (*key, sequence, body))
        return is_new

    def _key(self, record_id: str) -> tuple[str, str]:
        return self._postgres.space, storable(record_id)
