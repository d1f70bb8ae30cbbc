"""Keyword search: FTS5 finds candidates, and BM25 is worked out here, where a word may have several forms."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from second_brain.language.terms import ENGLISH, content_words, detect_language, stem, words
from second_brain.providers.local.conditions import EVERYTHING, Condition
from second_brain.providers.protocol import Term
from second_brain.providers.tables import Tables

K1 = 1.2
B = 0.6
# FTS5 scores every match, so the commonest words of a query stop finding candidates beyond this many.
MOST_MATCHES = 12_000
_MOST_TERMS = 64
_MOST_TYPOS = 3
# In a handful of notes every word looks common, and one that they lack would outweigh the whole question.
_FEWEST_PASSAGES = 100
_MINOR_LANGUAGE_SHARE = 0.002


@dataclass(frozen=True)
class Totals:
    notes: int
    passages: int
    length: int
    languages: tuple[str, ...]
    """The commonest first."""
    language: str
    """English, unless most of the text is not."""

    @classmethod
    def read(cls, db: Tables) -> "Totals":
        rows = db.execute("SELECT * FROM totals WHERE notes > 0 ORDER BY passages DESC, language").fetchall()
        notes, passages, length = (sum(row[column] for row in rows) for column in ("notes", "passages", "length"))
        languages = tuple(r["language"] for r in rows if r["passages"] >= _MINOR_LANGUAGE_SHARE * passages)
        english = sum(row["passages"] for row in rows if row["language"] == ENGLISH)
        language = ENGLISH if 2 * english >= passages else next(n for n in languages if n != ENGLISH)
        return cls(notes, passages, length, languages or (ENGLISH,), language)


class KeywordSearch:
    """One snapshot's keywords. `counts` caches how many passages have each term."""

    def __init__(self, db: Tables, totals: Totals, counts: dict[str, int]) -> None:
        self._db = db
        self._totals = totals
        self._counts = counts

    def terms(self, text: str, *, or_small_words: bool = True) -> list[Term]:
        language = detect_language(text, default=self._totals.language)
        meant = content_words(text, language) or (words(text) if or_small_words else [])
        found: dict[frozenset[str], Term] = {}
        for word in meant[: 2 * _MOST_TERMS]:
            forms = frozenset(stem(word, name) for name in {*self._totals.languages, language})
            count = max(map(self._count, forms))
            rarity = math.log(1 + (max(self._totals.passages, _FEWEST_PASSAGES) - count + 0.5) / (count + 0.5))
            found.setdefault(forms, Term(word, forms, count, rarity))
        return list(found.values())

    def mend_spelling(self, text: str, is_word: Callable[[str], bool]) -> str:
        """Replace a lower-case word that neither the notes nor the language has by a near one in the notes."""
        unknown = [t.word for t in self.terms(text) if not t.count and re.fullmatch("[a-z]{4,20}", t.word)]
        for word in [word for word in unknown if not is_word(word)][:_MOST_TYPOS]:
            edits = _one_edit_away(word)
            for term in self._known_among([stem(edit, self._totals.language) for edit in edits]):
                # Nonsense can share a stem with a real word, so the notes have to hold the very spelling.
                written = {word for text in self._texts_with(term) for word in words(text)}
                near = [edit for edit in edits if edit in written and stem(edit, self._totals.language) == term]
                if near:
                    text = re.sub(rf"\b{word}\b", near[-1], text)
                    break
        return text

    def candidates(self, terms: Sequence[Term], condition: Condition, limit: int) -> list[int]:
        known = sorted((term for term in terms if term.count), key=lambda term: term.count)[:_MOST_TERMS]
        if not known:
            return []
        rare, matches = [], 0
        for term in known:
            if (matches := matches + term.count) <= MOST_MATCHES:
                rare.append(term)
        found = self._match(rare, " OR ", condition, limit) if rare else []
        if len(rare) < len(known) and len(found) < limit:
            found += self._match(known[len(rare) :][:3], " AND ", condition, limit)
            found = found or self._match(known, " OR ", condition, limit)
        return found

    def score(self, terms: Sequence[Term], passage: list[str]) -> float:
        """BM25 as a share of the query's whole weight, so that it compares between collections."""
        if not terms:
            return 0.0
        damping = K1 * (1 - B + B * len(passage) * self._totals.passages / max(self._totals.length, 1))
        present, total = set(passage), 0.0
        for term in terms:
            if not present.isdisjoint(term.forms):
                frequency = sum(map(passage.count, term.forms))
                total += term.weight * frequency * (K1 + 1) / (frequency + damping)
        return total / sum(term.weight for term in terms)

    def _match(self, terms: Sequence[Term], operator: str, condition: Condition, limit: int) -> list[int]:
        # A term holds no quotation mark, so inside quotes nothing in it is syntax.
        query = operator.join("(" + " OR ".join(f'"{form}"' for form in sorted(t.forms)) + ")" for t in terms)
        joins = "CROSS JOIN passages p ON p.id = keywords.rowid CROSS JOIN notes n ON n.id = p.note"
        matches = f"""SELECT keywords.rowid AS id, bm25(keywords) AS score
            FROM keywords {joins if condition != EVERYTHING else ""}
            WHERE keywords MATCH ? AND ({condition.sql}) ORDER BY keywords.rowid DESC LIMIT {MOST_MATCHES}"""
        best = f"SELECT id FROM ({matches}) ORDER BY score LIMIT ?"
        return [row[0] for row in self._db.execute(best, (query, *condition.values, limit))]

    def _known_among(self, terms: list[str]) -> list[str]:
        """The commonest first."""
        known = "SELECT DISTINCT term FROM json_each(?) CROSS JOIN vocabulary ON term = value ORDER BY doc DESC"
        return [term for (term,) in self._db.execute(known, (json.dumps(terms),))]

    def _texts_with(self, term: str) -> list[str]:
        """Some passages that have a term."""
        rows = self._db.execute(
            """SELECT n.title || ' ' || p.heading || ' ' || p.text FROM keywords CROSS JOIN passages p
            ON p.id = keywords.rowid CROSS JOIN notes n ON n.id = p.note WHERE keywords MATCH ? LIMIT 40""",
            (f'"{term}"',),
        )
        return [text for (text,) in rows]

    def _count(self, term: str) -> int:
        if term not in self._counts:
            row = self._db.execute("SELECT doc FROM vocabulary WHERE term = ?", (term,)).fetchone()
            self._counts[term] = row[0] if row else 0
        return self._counts[term]


def _one_edit_away(word: str) -> list[str]:
    """Likelier slips come last, so that they win. A short word is too near to too many others."""
    halves = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    swapped = [left + right[1] + right[0] + right[2:] for left, right in halves if len(right) > 1]
    added = [left + letter + right for left, right in halves for letter in ascii_lowercase]
    dropped = [left + right[1:] for left, right in halves if right and len(word) > 4]
    changed = [a + letter + b[1:] for a, b in halves for letter in ascii_lowercase if b and len(word) > 5]
    return changed + dropped + added + swapped
