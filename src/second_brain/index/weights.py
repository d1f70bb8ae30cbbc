"""BM25, where a word may have several forms."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from second_brain.index.view import Totals
from second_brain.language.detection import detect_language
from second_brain.language.terms import ENGLISH, content_words, stem, words

K1 = 1.2
B = 0.6
MOST_TERMS = 64
# In a handful of notes every word looks common, and one that they lack would outweigh the whole question.
_FEWEST_PASSAGES = 100


@dataclass(frozen=True)
class Term:
    """A word of the query: the forms it is indexed under, and how many passages have it."""

    word: str
    forms: frozenset[str]
    count: int
    weight: float


class TermWeights:
    """`count` gives how many passages have a term."""

    def __init__(self, totals: Totals, count: Callable[[str], int]) -> None:
        self._totals = totals
        self._count = count

    def terms(self, text: str, *, or_small_words: bool = True) -> list[Term]:
        if not text:
            return []
        language = detect_language(text, self._totals.language, expected={ENGLISH, *self._totals.languages})
        meant = content_words(text, language) or (words(text) if or_small_words else [])
        found: dict[frozenset[str], Term] = {}
        for word in meant[: 2 * MOST_TERMS]:
            forms = self._forms(word, language)
            count = max(map(self._count, forms))
            rarity = math.log(1 + (max(self._totals.passages, _FEWEST_PASSAGES) - count + 0.5) / (count + 0.5))
            found.setdefault(forms, Term(word, forms, count, rarity))
        return list(found.values())

    def _forms(self, word: str, language: str) -> frozenset[str]:
        return frozenset(stem(word, name) for name in {*self._totals.languages, language})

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
