"""The local provider: the index in this home's SQLite file."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from second_brain.index.conditions import Condition
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.freshness import Freshness
from second_brain.index.scope import Scope
from second_brain.index.sources import Sources
from second_brain.index.sqlite.index_file import IndexFile
from second_brain.index.sqlite.searches import SQLiteSearches
from second_brain.providers.gathering import COLUMNS, IndexProvider

NAME = "local"


class LocalProvider(IndexProvider[sqlite3.Connection]):
    name = NAME

    def __init__(
        self,
        index: IndexFile,
        embedders: EmbedderChoice,
        sources: Callable[[], Sources],
        freshness: Freshness,
        scope: Scope,
    ) -> None:
        super().__init__(index, embedders, freshness, scope)
        self._sources = sources
        self._searches = SQLiteSearches()

    def _roots(self, db: sqlite3.Connection) -> dict[Path, bool]:
        return {root.path: root.is_missing() for root in self._sources().roots}

    def _first_passages(self, db: sqlite3.Connection, condition: Condition, limit: int) -> list[sqlite3.Row]:
        return db.execute(
            f"""SELECT {COLUMNS}, min(p.position) FROM passages p JOIN notes n ON n.id = p.note WHERE {condition.sql}
            GROUP BY n.id, p.date ORDER BY p.dated > 0 DESC, p.date DESC, n.path LIMIT ?""",
            (*condition.values, limit),
        ).fetchall()
