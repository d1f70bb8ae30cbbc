"""Looks up every machine's notes, whether or not this one has the files."""

import os
from collections.abc import Sequence
from pathlib import Path

from second_brain.index.catalogue import Catalogue
from second_brain.index.conditions import folders_meant, under
from second_brain.index.postgres.searches import PostgresSearches
from second_brain.index.postgres.space import published_roots
from second_brain.index.searches import Searches
from second_brain.index.sources import Root, Sources
from second_brain.index.tables import Tables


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

    def _new_searches(self) -> Searches:
        return PostgresSearches()

    def _roots(self, db: Tables) -> dict[Path, bool]:
        return published_roots(db)

    def _can_be_read(self, path: str) -> bool:
        return True
