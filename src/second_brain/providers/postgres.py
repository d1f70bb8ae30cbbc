"""The Postgres provider: every machine's notes, whether or not this one has the files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from second_brain.index.conditions import Condition
from second_brain.index.embedders import EmbedderChoice
from second_brain.index.freshness import Freshness
from second_brain.index.postgres.searches import PostgresSearches
from second_brain.index.postgres.space import Space, SpaceTables, published_roots
from second_brain.index.scope import Scope
from second_brain.providers.gathering import COLUMNS, IndexProvider
from second_brain.providers.protocol import SearchQuery, SearchResult


class PostgresProvider(IndexProvider[SpaceTables]):
    name = "postgres"
    _searches = PostgresSearches()

    def __init__(
        self, space: Space, embedders: EmbedderChoice, freshness: Freshness, scope: Scope, prepare: Callable[[], None]
    ) -> None:
        """`prepare` publishes whatever an outage held back."""
        super().__init__(space, embedders, freshness, scope)
        self._prepare = prepare

    def search(self, query: SearchQuery) -> SearchResult:
        self._prepare()
        return super().search(query)

    def _roots(self, db: SpaceTables) -> dict[Path, bool]:
        return published_roots(db)

    def _first_passages(self, db: SpaceTables, condition: Condition, limit: int) -> list[Any]:
        firsts = f"""SELECT DISTINCT ON (n.id, p.date) p.id, p.dated, p.date, n.path FROM passages p
            JOIN notes n ON n.id = p.note WHERE {condition.sql} ORDER BY n.id, p.date, p.position"""
        rows = db.execute(
            f"""SELECT {COLUMNS} FROM passages p JOIN notes n ON n.id = p.note
            WHERE p.id IN (SELECT id FROM ({firsts}) firsts ORDER BY dated > 0 DESC, date DESC, path LIMIT ?)
            ORDER BY p.dated > 0 DESC, p.date DESC, n.path""",
            (*condition.values, limit),
        )
        return list(rows)
