"""Which words of a question name a relation, and which name its columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from second_brain.encoders.network import Floats
from second_brain.querying.parsing.asked import Asked, lexicon, stems_of
from second_brain.querying.parsing.meanings import Meanings
from second_brain.querying.relations import Column, Relation

Used = Mapping[int, float]
"""By a word's place: from 0 to 1, how fully it is accounted for."""
_UNRELATED, _ALIKE = 0.25, 0.85
_MONEY = stems_of("amount cost price paid fee debit spent spend total sum charge charged out expense gross")
_IMPLIED = 0.8


@dataclass(frozen=True)
class Link:
    used: Used = field(default_factory=dict)
    spelled: float = 0.0
    """The share of the name's words that the question has."""
    meant: float = 0.0

    @property
    def strength(self) -> float:
        return max(self.spelled, self.meant)


def joined(uses: Iterable[Used]) -> dict[int, float]:
    together: dict[int, float] = {}
    for used in uses:
        for at, strength in used.items():
            if strength > together.get(at, 0):
                together[at] = strength
    return together


def strength_of(closeness: float) -> float:
    return min(max((closeness - _UNRELATED) / (_ALIKE - _UNRELATED), 0.0), 0.95)


def is_money(column: Column) -> bool:
    typing = column.typing
    return typing.type == "number" and (typing.is_money or (not typing.after and bool(stems_of(column.name) & _MONEY)))


def _lexicon_words(text: str) -> set[str]:
    return set(re.findall(r"(?:to[ -])?\w+", text.lower()))


def _groups_of(words: set[str]) -> list[list[str]]:
    return [group for group in lexicon().alike if words.intersection(group)]


class Links:
    def __init__(self, asked: Asked, relation: Relation, meanings: Meanings) -> None:
        self.asked, self.relation, self.meanings = asked, relation, meanings
        stands_for = lexicon().stands_for
        passed_over = asked.period_at | asked.at("sum", "average", "list", "each", "not", "different")
        self.telling = {
            at: stands_for.get(word.text, word.text)
            for at, word in enumerate(asked.words)
            if (word.weight or word.text in stands_for) and word.number is None and at not in passed_over
        }
        named = [column for column in relation.columns if column.role in ("own", "dated")]
        close = self.closeness(list(self.telling), [column.name.replace("_", " ") for column in named])
        self.columns = dict.fromkeys(relation.columns, Link())
        self.columns |= {c: Link(self.spelled(c.name)) for c in relation.columns if c.role in ("folder", "tag")}
        self.columns |= {column: self._link(column, close[:, at].tolist()) for at, column in enumerate(named)}

    def spelled(self, text: str) -> dict[int, float]:
        stems = stems_of(text)
        found = {
            at: 1.0
            for at, word in enumerate(self.asked.words)
            if word.stem in stems and (word.weight or len(stems) == 1)
        }
        return found | {at: 1.0 for stem in stems & self.initials.keys() for at in self.initials[stem]}

    def alike(self, text: str) -> dict[int, float]:
        """The words that are known to mean the same as a short name or value."""
        own = _lexicon_words(text)
        same = {word for group in _groups_of(own) if len(own) <= 2 for word in group}
        return {at: _IMPLIED for at, word in enumerate(self.asked.words) if word.weight and word.text in same - own}

    def tells_apart(self, word: str, value: str) -> bool:
        """Whether the two are known to differ, whatever their stems: a book that was "read" is not "to read"."""
        ours, theirs = _groups_of({word}), _groups_of(_lexicon_words(value))
        return bool(ours and theirs) and not any(group in theirs for group in ours) and not self.asked.has(value)

    @cached_property
    def initials(self) -> dict[str, tuple[int, int]]:
        """Of two words running, as HR is of "heart rate"."""
        words = self.asked.words
        return {
            words[at].text[0] + words[at + 1].text[0]: (at, at + 1) for at in self.telling if at + 1 in self.telling
        }

    def closeness(self, places: list[int], names: list[str]) -> Floats:
        """A row for the word at each place, by itself or with a neighbour, whichever is closer."""
        close = self.meanings.closeness([self.telling[at] for at in places], names)
        rows = [row for row, (at, following) in enumerate(pairwise(places)) if following == at + 1]
        pairs = [" ".join(self.asked.words[at].text for at in places[row : row + 2]) for row in rows]
        alone = close.copy()
        for row, together in zip(rows, self.meanings.closeness(pairs, names), strict=True):
            better = together * (together > alone[row : row + 2].max(axis=0))
            close[row : row + 2] = np.maximum(close[row : row + 2], better)
        return close

    @cached_property
    def named(self) -> dict[int, float]:
        """The words that are its title, heading or folder."""
        return (
            dict.fromkeys(self.asked.at("task"), 1.0)
            if self.relation.kind == "tasks"
            else self.spelled(self.relation.about)
        )

    @cached_property
    def on_topic(self) -> dict[int, float]:
        """How close each word is to its name, or to that of any of its columns."""
        names = re.findall(r"[^\W\d_]{3,}", self.relation.about)[:6]
        names += [column.name for column in self.relation.columns if column.role == "own"] * (
            self.relation.kind == "table"
        )
        close = self.meanings.closeness(list(self.telling.values()), names).max(axis=1, initial=0)
        return dict(zip(self.telling, map(strength_of, close.tolist()), strict=True))

    @cached_property
    def meant(self) -> float:
        """How close any word is to its name, as "expenses" is to Spending."""
        names = re.findall(r"[^\W\d_]{3,}", self.relation.about)[:6]
        return strength_of(float(self.meanings.closeness(list(self.telling.values()), names).max(initial=0)))

    def best(self, kind: str, most: int) -> list[Column]:
        """The columns of a type, the most strongly named first."""
        columns = [c for c in self.relation.columns if c.typing.type == kind and c.role != "tag" and c.filled]
        return sorted(columns, key=lambda column: -self.columns[column].strength)[:most]

    def _link(self, column: Column, closeness: list[float]) -> Link:
        name, typing = column.name.replace("_", " "), column.typing
        used = self.spelled(name)
        spelled = min(len({self.asked.words[at].stem for at in used}) / max(len(stems_of(name)), 1), 1)
        by_meaning = dict(zip(self.telling, map(strength_of, closeness), strict=True))
        if is_money(column):
            by_meaning = joined([by_meaning, dict.fromkeys(self.asked.at("money", "income"), _IMPLIED)])
        by_meaning = joined([by_meaning, self.alike(name)])
        if typing.after:
            by_meaning |= dict.fromkeys(self.spelled(typing.after), _IMPLIED)
        meant = max(by_meaning.values(), default=0.0)
        return Link(joined([used, {at: s for at, s in by_meaning.items() if s > 0.6 * meant}]), spelled, meant)
