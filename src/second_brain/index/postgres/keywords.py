"""Keyword search in Postgres: a GIN index over our own terms finds candidates, and the shared BM25 ranks them."""

from second_brain.index.keywords import KeywordSearch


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
