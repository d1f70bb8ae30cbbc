"""The state database: what cannot be rebuilt from the person's files."""

from contextlib import closing
from pathlib import Path

from second_brain.config import make_private_folder
from second_brain.errors import StorageError
from second_brain.services.sqlite import Database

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
    if (home / "state.db-wal").exists():
        # Closing an ordinary connection would fold a newer version's log into its file.
        with closing(Database(path, newest=len(MIGRATIONS), read_only=True)) as untouched:
            untouched.version()
    state = Database(path, newest=len(MIGRATIONS))
    try:
        state.migrate(MIGRATIONS)
    except StorageError:
        state.close()
        raise
    return state
