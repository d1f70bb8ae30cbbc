"""Keyword search in SQLite, on FTS5."""

import json
from collections.abc import Sequence

from second_brain.index.conditions import EVERYTHING, Condition
from second_brain.index.keywords import MOST_MATCHES, KeywordSearch
from second_brain.index.weights import Term


class SQLiteKeywords(KeywordSearch):
    matching = """keywords CROSS JOIN passages p ON p.id = keywords.rowid CROSS JOIN notes n ON n.id = p.note
        WHERE keywords MATCH ?"""
    matching_passages = matching
    has_word = "(p.id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?))"
    any_word = " OR "
    every_word = " AND "

    def _quoted(self, form: str) -> str:
        return f'"{form}"'

    def _indexed_among(self, terms: list[str]) -> list[str]:
        known = "SELECT DISTINCT term FROM json_each(?) CROSS JOIN vocabulary ON term = value"
        return [term for (term,) in self._db.execute(known, (json.dumps(terms),))]

    def _match(self, terms: Sequence[Term], operator: str, condition: Condition, limit: int) -> list[int]:
        # FTS5's own ranking is quicker, but it counts every note.
        if self._view.visible != EVERYTHING:
            return super()._match(terms, operator, condition, limit)
        tables = "keywords WHERE keywords MATCH ?" if condition == EVERYTHING else self.matching
        matches = f"""SELECT keywords.rowid AS id, bm25(keywords) AS score
            FROM {tables} AND ({condition.sql}) ORDER BY keywords.rowid DESC LIMIT {MOST_MATCHES}"""
        values = (operator.join(map(self._any_form, terms)), *condition.values, limit)
        return [row[0] for row in self._db.execute(f"SELECT id FROM ({matches}) ORDER BY score LIMIT ?", values)]
