"""Keyword search in Postgres: a GIN index over our own terms finds candidates, and the shared BM25 ranks them."""

from collections.abc import Sequence

from second_brain.index.conditions import Condition
from second_brain.index.keywords import KeywordSearch
from second_brain.index.weights import Term


class PostgresKeywords(KeywordSearch):
    matching = """keywords k JOIN passages p ON p.id = k.passage JOIN notes n ON n.id = p.note
        WHERE words @@ ?::tsquery"""
    matching_passages = "(SELECT passage AS id, length, words FROM keywords) p WHERE words @@ ?::tsquery"
    has_word = "(words @@ ?::tsquery)::int::float8"
    any_word = " | "
    every_word = " & "

    def _quoted(self, form: str) -> str:
        return f"'{form}'"

    def _indexed_among(self, terms: list[str]) -> list[str]:
        return [term for (term,) in self._db.execute("SELECT term FROM vocabulary WHERE term = ANY(?)", (terms,))]

    def _match(self, terms: Sequence[Term], operator: str, condition: Condition, limit: int) -> list[int]:
        # The planner takes a match of thirty words to cost as little as one, and would try it on every passage.
        self._db.execute("SET LOCAL enable_seqscan = off")
        found = super()._match(terms, operator, condition, limit)
        self._db.execute("SET LOCAL enable_seqscan TO DEFAULT")
        return found
