"""One space's index: its tables, and transactions on them.

Each space has a schema of its own, so it has its own size of vector and its own HNSW graph, and no query can
reach another's notes. The tables are named as in the local index, so that both are read with the same SQL.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from second_brain.index.tables import Tables

if TYPE_CHECKING:
    from psycopg import Connection

    from second_brain.storage.postgres.database import Postgres

# Paths and dates are compared by range, which needs the order of their bytes.
# Names can be longer than a B-tree allows, hence the hash indexes.
_SCHEMA = """
CREATE TABLE meta (key text PRIMARY KEY, value text);
INSERT INTO meta VALUES ('identity', gen_random_uuid()), ('version', '0');
CREATE TABLE machines (machine text PRIMARY KEY, stamp text);
CREATE TABLE roots (path text COLLATE "C", machine text);
CREATE TABLE skipped (path text COLLATE "C", reason text, machine text);
CREATE TABLE totals (language text PRIMARY KEY, notes bigint, passages bigint, length bigint);
CREATE SEQUENCE ids;
CREATE TABLE notes (
    id bigint PRIMARY KEY, machine text, edition text, path text COLLATE "C" UNIQUE, signature text, digest bytea,
    extension text, title text, own_title text, language text, aliases text, speakers text, private boolean,
    generated boolean, warnings text);
CREATE TABLE names (name text, note bigint);
CREATE INDEX ON names USING hash (name);
CREATE INDEX ON names (note);
CREATE TABLE tags (tag text, note bigint);
CREATE INDEX ON tags (note);
CREATE TABLE links (target text, note bigint);
CREATE INDEX ON links USING hash (target);
CREATE INDEX ON links (note);
CREATE TABLE passages (
    id bigint PRIMARY KEY, note bigint, position integer, date text COLLATE "C", dated smallint, length integer,
    digest bytea, unit text, number integer, kind text, heading text, context text, repeated integer, text text,
    terms text);
CREATE INDEX ON passages (note, position);
CREATE INDEX ON passages (digest);
CREATE INDEX ON passages (dated, date);
CREATE TABLE keywords (passage bigint PRIMARY KEY, length integer, words tsvector);
CREATE INDEX keywords_by_word ON keywords USING gin (words);
CREATE TABLE vocabulary (term text COLLATE "C" PRIMARY KEY, doc bigint);
CREATE TABLE vectors (passage bigint PRIMARY KEY, vector halfvec);
CREATE TABLE unembedded (passage bigint PRIMARY KEY)
"""
_FACTS = """
CREATE TABLE facts (note bigint PRIMARY KEY, date text COLLATE "C", modified text COLLATE "C", words integer);
CREATE TABLE properties (note bigint, key text, value text, folded text, line integer);
CREATE INDEX ON properties (note);
CREATE TABLE tasks (
    note bigint, line integer, heading text, text text, state text, due text, scheduled text, done text,
    priority text);
CREATE INDEX ON tasks (note);
CREATE TABLE grids (
    note bigint, position integer, heading text, unit text, header text, currencies text, size integer, terms text,
    lines text, cells text, decimal_mark text);
CREATE INDEX ON grids (note)
"""
_EXPORTS = "ALTER TABLE passages ADD entry text, ADD part integer DEFAULT 0, ADD by_model boolean DEFAULT false"


class NamedRow:
    """Read by name or by position, like SQLite's."""

    __slots__ = ("_places", "_values")

    def __init__(self, places: dict[str, int], values: Sequence[Any]) -> None:
        self._places = places
        self._values = values

    def __getitem__(self, key: str | int) -> Any:
        return self._values[key if isinstance(key, int) else self._places[key]]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def keys(self) -> Iterable[str]:
        return self._places.keys()


def _rows_of(cursor: Any) -> Callable[[Sequence[Any]], NamedRow]:
    places = {column.name: at for at, column in enumerate(cursor.description or ())}
    return lambda values: NamedRow(places, values)


def _storable(values: Iterable[Any]) -> list[Any]:
    """Postgres has no NUL in text. One character takes its place, so that offsets hold."""
    return [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in values]


class SpaceTables:
    def __init__(self, connection: "Connection[Any]") -> None:
        self._connection = connection

    def execute(self, sql: str, values: Sequence[Any] = (), /) -> Any:
        # To SQLite, CROSS JOIN is an inner join in a fixed order. Postgres finds the order itself.
        sql = sql.replace("?", "%s").replace("CROSS JOIN", "JOIN")
        return self._connection.cursor(row_factory=_rows_of).execute(sql, _storable(values))

    def copy(self, table: str, rows: Iterable[Iterable[Any]], *, binary: Sequence[str] = ()) -> None:
        """Add rows in bulk; with `binary`, in the binary format of those types."""
        with self._connection.cursor().copy(f"COPY {table} FROM STDIN" + " (FORMAT BINARY)" * bool(binary)) as copy:
            if binary:
                copy.set_types(binary)
            for row in rows:
                copy.write_row(_storable(row))

    def set_meta(self, key: str, value: str) -> None:
        self.execute("INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = ?", (key, value, value))


class Space:
    def __init__(self, postgres: "Postgres") -> None:
        self._postgres = postgres
        self._schema = f"second_brain_{hashlib.sha256(postgres.space.encode()).hexdigest()[:16]}"
        self._migrated = False

    @contextmanager
    def read(self) -> Iterator[SpaceTables]:
        enter = f"SELECT set_config('search_path', '{self._schema}, ' || current_setting('search_path'), true)"
        if not self._migrated:
            migrations = [
                [f"CREATE SCHEMA {self._schema}", enter, *_SCHEMA.split(";")],
                [enter, "ALTER TABLE passages ADD layout text"],
                [enter, *_FACTS.split(";")],
                [enter, _EXPORTS],
            ]
            self._postgres.migrate(self._schema, migrations)
            self._migrated = True
        with self._postgres.transaction() as connection:
            # Compiling a query takes longer than any of these runs.
            connection.execute(f"{enter}, set_config('jit', 'off', true)")
            yield SpaceTables(connection)

    @contextmanager
    def write(self) -> Iterator[SpaceTables]:
        """Writers take turns, by the lock on the version's row, so that the counts stay exact. Readers do not wait."""
        with self.read() as db:
            db.execute("SELECT set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true)")
            db.execute("UPDATE meta SET value = value::bigint + 1 WHERE key = 'version'")
            yield db


def published_roots(db: Tables) -> dict[Path, bool]:
    """Every machine's folders. None counts as missing, since the database has their text."""
    return {Path(path): False for (path,) in db.execute("SELECT DISTINCT path FROM roots ORDER BY path")}
