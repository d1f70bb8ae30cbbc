"""The state database: what cannot be rebuilt from the person's files."""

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
    ]
]


def open_state(home: Path) -> Database:
    """Open the home's state, creating or migrating it.

    Raises:
        StorageError: it is damaged, cannot be written, or comes from a newer version.
    """
    make_private_folder(home)
    state = Database(home / "state.db")
    if (version := state.version()) > len(MIGRATIONS):
        state.close()
        raise StorageError(
            f"{state.path} was written by a newer Second Brain (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). It is untouched. Upgrade, or set SECOND_BRAIN_HOME to another folder."
        )
    state.migrate(MIGRATIONS)
    return state
