"""Keyword search in Postgres: a GIN index over our own terms finds candidates, and the shared BM25 ranks them."""

from collections.abc import Sequence

from second_brain.providers.local.conditions import EVERYTHING, Condition
from second_brain.providers.local.keywords import K1, MOST_MATCHES, B, KeywordSearch
from second_brain.providers.protocol import Term

# The database ranks as if each word came once, so it gives this many times the candidates that are wanted.
_SHORTLIST_FACTOR = 5
_JOINS = "JOIN passages p ON p.id = k.passage JOIN notes n ON n.id = p.note"


def _any_of(forms: frozenset[str]) -> str:
    # A term holds no quotation mark or backslash, so inside quotes nothing in it is syntax.
    return "(" + " | ".join(f"'{form}'" for form in sorted(forms)) + ")"


class PostgresKeywords(KeywordSearch):
    def _match(self, terms: Sequence[Term], operator: str, condition: Condition, limit: int) -> list[int]:
        each = [_any_of(term.forms) for term in terms]
        matches = f"""SELECT k.* FROM keywords k {_JOINS if condition != EVERYTHING else ""}
            WHERE words @@ ?::tsquery AND ({condition.sql}) LIMIT {MOST_MATCHES}"""
        weight = " + ".join(f"(words @@ ?::tsquery)::int * {term.weight}::float8" for term in terms)
        per_term = K1 * B * self._totals.passages / max(self._totals.length, 1)
        shortlist = f"""SELECT passage FROM ({matches}) matches
            ORDER BY ({weight}) / ({1 + K1 * (1 - B)}::float8 + {per_term}::float8 * length) DESC, passage LIMIT ?"""
        query = (" | " if operator == " OR " else " & ").join(each)
        rows = self._db.execute(
            f"SELECT id, terms FROM passages WHERE id = ANY(ARRAY({shortlist}))",
            (query, *condition.values, *each, _SHORTLIST_FACTOR * limit),
        )
        ranked = sorted((-self.score(terms, found.split()), passage) for passage, found in rows)
        return [passage for _, passage in ranked[:limit]]

    def _known_among(self, terms: list[str]) -> list[str]:
        known = "SELECT term FROM vocabulary WHERE term = ANY(?) ORDER BY doc DESC, term"
        return [term for (term,) in self._db.execute(known, (terms,))]

    def _texts_with(self, term: str) -> list[str]:
        rows = self._db.execute(
            f"""SELECT n.title || ' ' || p.heading || ' ' || p.text FROM keywords k {_JOINS}
            WHERE words @@ ?::tsquery LIMIT 40""",
            (_any_of(frozenset([term])),),
        )
        return [text for (text,) in rows]
