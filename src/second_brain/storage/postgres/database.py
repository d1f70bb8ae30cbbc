"""One PostgreSQL database, shared safely by threads, processes and machines."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from second_brain.config import Settings
from second_brain.errors import MissingExtraError, SettingsError, StorageError

if TYPE_CHECKING:
    import psycopg

Connection: TypeAlias = "psycopg.Connection[dict[str, Any]]"

_MOST_CONNECTIONS = 10
_BUSY_SECONDS = 30
# So that a machine that vanishes is noticed in seconds. The URL can override each.
_DEFAULTS = {
    "application_name": "second-brain",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
_SET_SEARCH_PATH = """SELECT set_config('search_path', concat_ws(', ', 'second_brain',
    (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')), true)"""


class Postgres:
    """Connects on first use. Nothing outlives a transaction, so a transaction pooler may stand in between.

    The pool is our own because psycopg's logs the address, hides why a connection failed, and backs off after
    an outage; this one fails at once with the cause, and works again the moment the server does.

    Raises:
        MissingExtraError: the driver is not installed.
        SettingsError: `database_url` is not a PostgreSQL URL.
    """

    def __init__(self, settings: Settings) -> None:
        try:
            import psycopg
        except ImportError as error:
            raise MissingExtraError("postgres") from error
        try:
            given = psycopg.conninfo.conninfo_to_dict(settings.database_url or "")
        except (psycopg.Error, UnicodeError):
            raise SettingsError(
                "database_url is not a PostgreSQL URL. Begin it with postgresql, and percent-encode its password."
            ) from None
        self.space = settings.space
        self._parameters: dict[str, Any] = {**_DEFAULTS, **given}
        self._idle: list[Connection] = []
        self._places = threading.BoundedSemaphore(_MOST_CONNECTIONS)
        self._migrated: set[tuple[str, int]] = set()
        weakref.finalize(self, _close_all, self._idle)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Kept whole or not at all. Raises StorageError for whatever the server or the network does wrong."""
        import psycopg

        from second_brain.storage.postgres.problems import explained

        if not self._places.acquire(timeout=_BUSY_SECONDS):
            raise StorageError("Postgres is too busy to answer. Try again shortly.")
        try:
            db = self._begin()
            try:
                yield db
                db.commit()
            finally:
                self._give_back(db)
        except psycopg.Error as error:
            raise explained(error) from None
        finally:
            self._places.release()

    def migrate(self, component: str, migrations: list[list[str]]) -> None:
        """Apply the numbered migrations that a component lacks. After the first success, it costs nothing."""
        if (component, len(migrations)) in self._migrated:
            return
        with self.transaction() as db:
            db.execute("SELECT pg_advisory_xact_lock(hashtext('second_brain.versions'))")
            applied = _version(db, component)
            if applied > len(migrations):
                raise StorageError(
                    f"The database was written by a newer Second Brain ({component} format {applied}; this one reads "
                    f"up to {len(migrations)}). It is untouched. Upgrade."
                )
            for number, statements in enumerate(migrations[applied:], applied + 1):
                for statement in statements:
                    db.execute(statement)
                db.execute(
                    """INSERT INTO versions VALUES (%s, %s)
                    ON CONFLICT (component) DO UPDATE SET version = excluded.version""",
                    (component, number),
                )
        self._migrated.add((component, len(migrations)))

    def close(self) -> None:
        _close_all(self._idle)

    def _begin(self) -> Connection:
        """The first statement also finds out idle connections that died, so a restart costs no caller an error."""
        import psycopg

        try:
            return _begun(self._idle.pop())
        except IndexError:
            pass
        except psycopg.OperationalError:
            _close_all(self._idle)
        return _begun(psycopg.connect(**self._parameters, row_factory=psycopg.rows.dict_row, prepare_threshold=None))

    def _give_back(self, db: Connection) -> None:
        import psycopg

        try:
            db.rollback()
        except psycopg.Error:
            db.close()
        else:
            self._idle.append(db)


def _begun(db: Connection) -> Connection:
    try:
        db.execute(_SET_SEARCH_PATH)
    except BaseException:
        db.close()
        raise
    return db


def _version(db: Connection, component: str) -> int:
    if not db.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'second_brain' AND tablename = 'versions'").rowcount:
        _set_up(db)
    row = db.execute("SELECT version FROM versions WHERE component = %s", (component,)).fetchone()
    return int(row["version"]) if row else 0


def _set_up(db: Connection) -> None:
    if not db.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").rowcount:
        raise StorageError("Postgres lacks pgvector. Install it on the server, then try again.")
    schemas = {row["nspname"] for row in db.execute("SELECT nspname FROM pg_namespace")}
    # Other applications may come to use the extension, so it goes where they expect it. Supabase has `extensions`.
    db.execute(f"CREATE EXTENSION IF NOT EXISTS vector SCHEMA {'extensions' if 'extensions' in schemas else 'public'}")
    # IF NOT EXISTS would need the right to create schemas even when an administrator has made this one.
    if "second_brain" not in schemas:
        db.execute("CREATE SCHEMA second_brain")
    db.execute(_SET_SEARCH_PATH)
    db.execute("CREATE TABLE second_brain.versions (component text PRIMARY KEY, version integer NOT NULL)")


def _close_all(connections: list[Connection]) -> None:
    try:
        while True:
            connections.pop().close()
    except IndexError:
        return
