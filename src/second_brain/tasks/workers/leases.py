"""Rights that one process has at a time, and that another may take once it stops renewing them."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from second_brain.errors import BrainError, StorageError
from second_brain.storage.postgres.database import Connection, Postgres

# A process that stalls inside a transaction would otherwise keep its row locks, and nobody could take over.
IDLE_TRANSACTION_SECONDS = 3
_RENEWALS_A_TERM = 4
_MIGRATIONS = [
    [
        """CREATE TABLE leases (
            space text, name text, holder text NOT NULL, expires timestamptz NOT NULL, PRIMARY KEY (space, name))""",
        """CREATE TABLE jobs (
            space text, attempt text, run text NOT NULL, timeout float8 NOT NULL, outcome text,
            begun boolean NOT NULL DEFAULT false, stopped boolean NOT NULL DEFAULT false,
            PRIMARY KEY (space, attempt))""",
    ]
]


class LeaseLostError(BrainError):
    """This process was silent for so long that another took over its work."""


class Leases:
    """Times are the database's, so the machines' clocks need not agree."""

    def __init__(self, postgres: Postgres) -> None:
        self.space = postgres.space
        self._postgres = postgres

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        self._postgres.migrate("workers", _MIGRATIONS)
        with self._postgres.transaction() as db:
            db.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'")
            yield db

    def take(self, name: str, seconds: float) -> "Lease | None":
        """None if another has it."""
        holder = str(uuid.uuid4())
        with self.transaction() as db:
            taken = db.execute(
                """INSERT INTO leases VALUES (%s, %s, %s, clock_timestamp() + make_interval(secs => %s))
                ON CONFLICT (space, name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
                WHERE leases.expires < clock_timestamp()""",
                (self.space, name, holder, seconds),
            ).rowcount
        return Lease(self, name, holder, seconds) if taken else None

    def live(self, prefix: str) -> set[str]:
        """The rest of each name that starts with `prefix` and is being renewed."""
        with self.transaction() as db:
            rows = db.execute(
                "SELECT name FROM leases WHERE space = %s AND starts_with(name, %s) AND expires >= clock_timestamp()",
                (self.space, prefix),
            )
            return {row["name"].removeprefix(prefix) for row in rows}


class Lease:
    """Renews itself until it is released. One that ran out is still good if nobody took it, as after an outage."""

    def __init__(self, leases: Leases, name: str, holder: str, seconds: float) -> None:
        self._leases = leases
        self._key = (leases.space, name, holder)
        self._seconds = seconds
        self._released = threading.Event()
        threading.Thread(target=self._keep, name="second-brain-lease", daemon=True).start()

    @contextmanager
    def held(self) -> Iterator[Connection]:
        """A transaction during which nobody can take the lease. Raises LeaseLostError if somebody has."""
        with self._leases.transaction() as db:
            if db.execute(
                """UPDATE leases SET expires = clock_timestamp() + make_interval(secs => %s)
                WHERE space = %s AND name = %s AND holder = %s""",
                (self._seconds, *self._key),
            ).rowcount:
                yield db
                return
        raise LeaseLostError("This process was stalled or cut off, and another has taken over its work.")

    def confirm(self) -> None:
        with self.held():
            pass

    def release(self) -> None:
        self._released.set()
        # If the database is away, the lease runs out by itself.
        with suppress(StorageError), self._leases.transaction() as db:
            db.execute("DELETE FROM leases WHERE space = %s AND name = %s AND holder = %s", self._key)

    def _keep(self) -> None:
        with suppress(LeaseLostError):
            while not self._released.wait(self._seconds / _RENEWALS_A_TERM):
                with suppress(StorageError):
                    self.confirm()
