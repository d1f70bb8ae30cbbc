"""Keyword search: the database finds candidates, and our own BM25 ranks them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import accumulate
from string import ascii_lowercase
from typing import Any

from second_brain.index.conditions import EVERYTHING, Condition
from second_brain.index.tables import Tables
from second_brain.index.view import View
from second_brain.index.weights import K1, MOST_TERMS, B, Term, TermWeights
from second_brain.language.terms import ENGLISH, UNTOLD, fold, stem, stems_of_guesses, words

# Every match is scored, so the commonest words of a query stop finding candidates beyond this many.
MOST_MATCHES = 12_000
# Each match is also held against every word, and a long query, such as a conversation's, has rare words to spare.
_LONG_QUERY, _MOST_MATCHES_OF_A_LONG_QUERY = 8, 4_000
_MOST_TYPOS = 3
_FEW = 5
# A shorter stem starts too many terms to go through.
_SHORTEST_STEM = 3
# The database ranks as if each word came once, so it gives this many times the candidates that are wanted.
_SHORTLIST_FACTOR = 5


class KeywordSearch(TermWeights, ABC):
    """The keywords of one view."""

    matching: str
    """SQL for the tables `passages p` and `notes n`, and a condition that keeps those that match a query."""
    matching_passages: str
    """The same, where no more than the `id` and `length` of `p` are needed."""
    has_word: str
    """SQL that is 1 if the passage `p` matches a query, and otherwise 0."""
    any_word: str
    every_word: str

    def __init__(self, db: Tables, view: View) -> None:
        super().__init__(view.totals, self._count_in_view)
        self._db = db
        self._view = view

    def mend_spelling(self, text: str, is_word: Callable[[str], bool]) -> str:
        """Replace a lower-case word that neither the notes nor the language has by a near one in the notes."""
        unknown = [t.word for t in self.terms(text) if not t.count and re.fullmatch("[a-z]{4,20}", t.word)]
        for word in [word for word in unknown if not is_word(word)][:_MOST_TYPOS]:
            edits = _one_edit_away(word)
            stems = stems_of_guesses(edits, self._totals.language)
            unknown_start = self._unknown_start(word)
            possible = sorted({its for its in stems if not its.startswith(unknown_start)})
            for term in sorted(self._indexed_among(possible), key=lambda term: (-self._count(term), term)):
                # Nonsense can share a stem with a real word, so the notes have to hold the very spelling.
                texts = self._texts_with(term)
                near = [edit for edit, its in zip(edits, stems, strict=True) if its == term and _is_in(edit, texts)]
                if near:
                    text = re.sub(rf"\b{word}\b", near[-1], text)
                    break
        return text

    def candidates(self, terms: Sequence[Term], condition: Condition, limit: int) -> list[int]:
        known = sorted((term for term in terms if term.count), key=lambda term: term.count)[:MOST_TERMS]
        if not known:
            return []
        most = _MOST_MATCHES_OF_A_LONG_QUERY if len(known) > _LONG_QUERY else MOST_MATCHES
        matches = accumulate(term.count for term in known)
        rare = [term for term, so_far in zip(known, matches, strict=True) if so_far <= most]
        found = self._match(rare, self.any_word, condition, limit) if rare else []
        if len(rare) < len(known) and len(found) < limit:
            found += self._match(known[len(rare) :][:3], self.every_word, condition, limit)
            found = found or self._match(known, self.any_word, condition, limit)
        return found

    def having(self, term: str, condition: Condition) -> list[int]:
        """A few of the passages that have a term, just as it is indexed."""
        return self._match([Term(term, frozenset([term]), 1, 1.0)], self.any_word, condition, _FEW)

    @abstractmethod
    def _quoted(self, form: str) -> str:
        """A term holds no quotation mark or backslash, so inside quotes nothing in it is syntax."""

    @abstractmethod
    def _indexed_among(self, terms: list[str]) -> list[str]: ...

    def _forms(self, word: str, language: str) -> frozenset[str]:
        """Notes too short to tell are given their collection's language here, and not when they are indexed,
        so that what is stored of a note depends on no other note."""
        forms, usual = super()._forms(word, language), self._totals.language
        if usual == ENGLISH or not self._totals.untold:
            return forms
        root, inflected = stem(word, usual), []
        if len(root) >= _SHORTEST_STEM:
            rows = self._db.execute("SELECT term FROM vocabulary WHERE term > ? AND term < ?", (root, f"{root}\uffff"))
            inflected = [term for (term,) in rows if stem(term, usual) == root]
        return forms.union(filter(self._count, [stem(word, UNTOLD), *inflected]))

    def _unknown_start(self, word: str) -> str:
        """The shortest that no term has, which spares looking up the slips that come after it."""
        following = "SELECT term FROM vocabulary WHERE term >= ? ORDER BY term LIMIT 1"
        for length in range(2, len(word) + 1):
            row = self._db.execute(following, (word[:length],)).fetchone()
            if not (row and row[0].startswith(word[:length])):
                return word[:length]
        return f"{word} "

    def _any_form(self, term: Term) -> str:
        return f"({self.any_word.join(map(self._quoted, sorted(term.forms)))})"

    def _match(self, terms: Sequence[Term], operator: str, condition: Condition, limit: int) -> list[int]:
        each = list(map(self._any_form, terms))
        weighed = terms if operator == self.any_word else []
        weight = " + ".join(f"{self.has_word} * {term.weight}" for term in weighed) or "1"
        per_term = K1 * B * self._totals.passages / max(self._totals.length, 1)
        tables = self.matching_passages if condition == EVERYTHING else self.matching
        matches = f"""SELECT p.id, ({weight}) / ({1 + K1 * (1 - B)} + {per_term} * p.length) AS score
            FROM {tables} AND ({condition.sql}) LIMIT {MOST_MATCHES}"""
        shortlist = f"SELECT id FROM ({matches}) matches ORDER BY score DESC, id LIMIT ?"
        rows = self._db.execute(
            f"SELECT id, terms FROM ({shortlist}) shortlist CROSS JOIN passages USING (id)",
            (*each[: len(weighed)], operator.join(each), *condition.values, _SHORTLIST_FACTOR * limit),
        )
        ranked = sorted((-self.score(terms, found.split()), passage) for passage, found in rows)
        return [passage for _, passage in ranked[:limit]]

    def _texts_with(self, term: str) -> list[str]:
        """Some passages that have a term."""
        written = "coalesce(p.entry, n.title) || ' ' || p.heading || ' ' || p.text"
        rows = self._with(term, written, "ORDER BY p.id LIMIT 40")
        return [text for (text,) in rows]

    def _count_in_view(self, term: str) -> int:
        counts = self._view.term_counts
        if term not in counts:
            whole = self._db.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)).fetchone()
            row = self._with(term, "count(*)").fetchone() if whole and self._view.hidden.size else whole
            counts[term] = row[0] if row else 0
        return counts[term]

    def _with(self, term: str, columns: str, ending: str = "") -> Any:
        visible = self._view.visible
        query = f"SELECT {columns} FROM {self.matching} AND ({visible.sql}) {ending}"
        return self._db.execute(query, (self._quoted(term), *visible.values))


def _is_in(word: str, texts: list[str]) -> bool:
    return any(word in fold(text) and word in words(text) for text in texts)


def _one_edit_away(word: str) -> list[str]:
    """Likelier slips come last, so that they win. A short word is too near to too many others."""
    halves = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    swapped = [left + right[1] + right[0] + right[2:] for left, right in halves if len(right) > 1]
    added = [left + letter + right for left, right in halves for letter in ascii_lowercase]
    dropped = [left + right[1:] for left, right in halves if right and len(word) > 4]
    changed = [a + letter + b[1:] for a, b in halves for letter in ascii_lowercase if b and len(word) > 5]
    return changed + dropped + added + swapped
