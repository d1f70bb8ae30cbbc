"""The searches that SQLite and Postgres each do in their own way."""

from collections.abc import Callable
from typing import Any, Protocol

from second_brain.encoders.network import Floats
from second_brain.index.conditions import Condition
from second_brain.index.keywords import KeywordSearch
from second_brain.index.view import View


class Searches(Protocol):
    def keywords(self, db: Any, view: View) -> KeywordSearch: ...

    def stored_vectors(self, db: Any, ids: list[int]) -> dict[int, Floats]: ...

    def start_nearest(
        self, db: Any, view: View, vector: Callable[[], Floats], condition: Condition, limit: int
    ) -> Callable[[], list[int]]:
        """What it gives finishes the search. Until that is called, `db` is free, and `vector` is not waited for."""
