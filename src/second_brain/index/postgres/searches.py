"""Search by keyword and by vector, in Postgres."""

from collections.abc import Callable

from second_brain.encoders.network import Floats
from second_brain.index.conditions import Condition
from second_brain.index.postgres.keywords import PostgresKeywords
from second_brain.index.postgres.space import SpaceTables
from second_brain.index.postgres.vectors import nearest, read_vectors
from second_brain.index.view import View


class PostgresSearches:
    def keywords(self, db: SpaceTables, view: View) -> PostgresKeywords:
        # Taken before the embedder's name or a vector is read, this keeps them from changing during the search.
        db.execute("LOCK vectors IN ACCESS SHARE MODE")
        return PostgresKeywords(db, view)

    def stored_vectors(self, db: SpaceTables, ids: list[int]) -> dict[int, Floats]:
        return read_vectors(db, ids)

    def start_nearest(
        self, db: SpaceTables, view: View, vector: Callable[[], Floats], condition: Condition, limit: int
    ) -> Callable[[], list[int]]:
        return lambda: nearest(db, view, vector(), condition, limit)
