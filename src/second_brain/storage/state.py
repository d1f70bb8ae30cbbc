"""The state database: what cannot be rebuilt from the person's files."""

from contextlib import closing
from pathlib import Path

from second_brain.config import make_private_folder
from second_brain.errors import StorageError
from second_brain.storage.sqlite import MAKE_ROOM, DamagedDatabaseError, Database

_SMALLEST_DATABASE_BYTES = 512
# Append only: a released migration is never edited.
MIGRATIONS = [
    [
        "CREATE TABLE sources (path TEXT PRIMARY KEY, forgotten INTEGER NOT NULL, device TEXT NOT NULL)",
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, created_at TEXT NOT NULL, last_active TEXT NOT NULL, metadata TEXT NOT NULL)""",
        "CREATE INDEX conversations_by_activity ON conversations (last_active)",
        """CREATE TABLE turns (
            id INTEGER PRIMARY KEY,
            conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            turn TEXT NOT NULL)""",
        "CREATE INDEX turns_by_conversation ON turns (conversation)",
    ],
    [
        """CREATE TABLE records (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, title TEXT NOT NULL, last_active TEXT NOT NULL)""",
        """CREATE TABLE entries (
            record TEXT NOT NULL REFERENCES records ON DELETE CASCADE,
            sequence INTEGER NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (record, sequence))""",
    ],
]


def open_state(home: Path) -> Database:
    """Open the home's state, creating or migrating it.

    Raises:
        StorageError: it is damaged, cannot be written, or comes from a newer version.
    """
    make_private_folder(home)
    path = home / "state.db"
    try:
        if not path.exists():
            _create(path)
        # SQLite would take an empty file for a new one, and delete its log.
        if (size := path.stat().st_size) < _SMALLEST_DATABASE_BYTES:
            raise DamagedDatabaseError(f"{path} is damaged (cut to {size} bytes). Run `brain doctor`.")
    except OSError as error:
        raise StorageError(f"Cannot use {path}: {error.strerror}. {MAKE_ROOM}") from error
    if _log_of(path).exists():
        # Closing an ordinary connection would fold a newer version's log into its file.
        with closing(Database(path, newest=len(MIGRATIONS), mode="ro")) as untouched:
            untouched.version()
    state = Database(path, newest=len(MIGRATIONS), mode="rw")
    try:
        state.migrate(MIGRATIONS)
    except StorageError:
        state.close()
        raise
    return state


def _create(path: Path) -> None:
    """It gets its name only once it is whole, so an empty one is always damage, never another process's start."""
    from filelock import FileLock

    with FileLock(path.with_suffix(".lock"), mode=0o600):
        if path.exists():
            return
        if _log_of(path).exists() and _log_of(path).stat().st_size:
            raise DamagedDatabaseError(f"{path} is missing, but its log is there. Run `brain doctor`.")
        with closing(Database(path.with_suffix(".new"))) as draft:
            draft.migrate(MIGRATIONS)
            draft.scrub()
        draft.path.replace(path)


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")
