"""Search by keyword and by vector, in SQLite."""

import sqlite3
from collections.abc import Callable

from second_brain.index.conditions import Condition
from second_brain.index.sqlite.keywords import SQLiteKeywords
from second_brain.index.sqlite.vectors import Floats, VectorSearch, read_vectors
from second_brain.index.view import View


class SQLiteSearches:
    def __init__(self) -> None:
        self._vectors = VectorSearch()

    def keywords(self, db: sqlite3.Connection, view: View) -> SQLiteKeywords:
        return SQLiteKeywords(db, view)

    def stored_vectors(self, db: sqlite3.Connection, ids: list[int]) -> dict[int, Floats]:
        return dict(zip(*read_vectors(db, ids), strict=True))

    def start_nearest(
        self, db: sqlite3.Connection, view: View, vector: Callable[[], Floats], condition: Condition, limit: int
    ) -> Callable[[], list[int]]:
        return self._vectors.start(db, view, vector, condition, limit)
