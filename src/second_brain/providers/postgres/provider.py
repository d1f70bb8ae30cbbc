"""The Postgres provider and catalogue: every machine's notes, whether or not this one has the files."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from second_brain.encoders.network import Floats
from second_brain.providers.gathering import COLUMNS, Freshness, IndexProvider
from second_brain.providers.local.catalogue import Catalogue
from second_brain.providers.local.conditions import Condition, folders_meant, under
from second_brain.providers.local.embedders import EmbedderChoice
from second_brain.providers.local.keywords import KeywordSearch
from second_brain.providers.local.view import View
from second_brain.providers.postgres.keywords import PostgresKeywords
from second_brain.providers.postgres.space import Space, SpaceTables, published_roots
from second_brain.providers.postgres.vectors import nearest, read_vectors
from second_brain.providers.protocol import SearchQuery, SearchResult
from second_brain.providers.scope import Scope
from second_brain.providers.tables import Tables
from second_brain.services.sources import Root, Sources


class PostgresProvider(IndexProvider[SpaceTables]):
    name = "postgres"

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

    def _keywords(self, db: SpaceTables, view: View) -> KeywordSearch:
        # Taken before the embedder's name is read, this keeps it from changing during the search.
        db.execute("LOCK vectors IN ACCESS SHARE MODE")
        return PostgresKeywords(db, view)

    def _nearest(self, db: SpaceTables, view: View, vector: Floats, condition: Condition, limit: int) -> list[int]:
        return nearest(db, view, vector, condition, limit)

    def _stored_vectors(self, db: SpaceTables, ids: list[int]) -> dict[int, Floats]:
        return read_vectors(db, ids)

    def _first_passages(self, db: SpaceTables, condition: Condition, limit: int) -> list[Any]:
        firsts = f"""SELECT DISTINCT ON (n.id, p.date) p.id, p.dated, p.date, n.path FROM passages p
            JOIN notes n ON n.id = p.note WHERE {condition.sql} ORDER BY n.id, p.date, p.position"""
        rows = db.execute(
            f"""SELECT {COLUMNS} FROM passages p JOIN notes n ON n.id = p.note
            WHERE p.id IN (SELECT id FROM ({firsts}) firsts ORDER BY dated DESC, date DESC, path LIMIT ?)
            ORDER BY p.dated DESC, p.date DESC, n.path""",
            (*condition.values, limit),
        )
        return list(rows)


class PostgresCatalogue(Catalogue):
    def sources_for(self, names: Sequence[str | os.PathLike[str]]) -> Sources:
        """A folder that only another machine has counts as a root here, if notes lie in it."""
        roots = list(self._sources().roots)
        if names:
            with self._index.read() as db:
                published = published_roots(db)
                roots += [Root(path, "") for path in published]
                usable = [name for name in names if "\0" not in os.fspath(name)]
                for path in (path for name in usable for path in folders_meant(name, published)):
                    inside = under([path])
                    if db.execute(f"SELECT 1 FROM notes n WHERE {inside.sql} LIMIT 1", inside.values).fetchone():
                        roots.append(Root(path, ""))
        return Sources(tuple(roots))

    def _roots(self, db: Tables) -> dict[Path, bool]:
        return published_roots(db)

    def _can_be_read(self, path: str) -> bool:
        return True
