"""One question held against passages: how much of it each unit has, and whom the unit is about."""

import re
from collections.abc import Iterable
from itertools import chain

from second_brain.index.weights import Term
from second_brain.language.phrasing import FILLER, names_in
from second_brain.language.terms import fold, terms
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.question import Question
from second_brain.recall.reading.units import Unit, units_of

_VALUES = {
    "amount": r"\d+(?:[.,:]\d+)*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|dozen"
    r"|hundred|thousand|million|half|twice)\b",
    "date": r"\d+(?:[.,:]\d+)*|\b(?:January|February|March|April|May|June|July|August|September|October|November"
    r"|December|(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)day|yesterday|today|tomorrow|tonight|ago|weekend|spring"
    r"|summer|autumn|winter|(?:last|next|this) \w+))\b",
}
FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|us|mine)\b", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\byou(?:rs?)?\b", re.IGNORECASE)
# An answer gives the year or the name, and seldom says "year" or "name".
_ASKING_WORDS = {"date": {"year", "date", "day", "time"}, "amount": {"long", "often"}, "name": {"name", "called"}}
# What a neighbouring sentence or the heading says counts for this much.
_NEARBY = 0.6


class Match:
    def __init__(self, question: Question, result: SearchResult) -> None:
        self.question = question
        asked = re.findall(r"\w+", fold(question.text))
        of_notes = {hit.note: hit.speakers for hit in result.hits}
        speakers = {fold(name).split()[0]: name for name in sorted(set[str]().union(*of_notes.values()))}
        self.speakers = list(dict.fromkeys(speakers[word] for word in asked if word in speakers))
        """Those that the question names, in its order."""
        self.subject = next(iter([*self.speakers, *question.names]), None)
        left_out = FILLER | _ASKING_WORDS.get(question.wants, set()) | set(fold(" ".join(self.speakers)).split())
        if (period := question.period) and result.dated_span:
            # A loose period that a note spells out, as in "Q3 roadmap", is part of the subject.
            if period.loose:
                is_subject = any(period.phrase in fold(f"{hit.context} {hit.text}") for hit in result.hits)
            else:
                is_subject = len(period.phrase) <= 4
            left_out |= set() if is_subject else set(re.findall(r"\w+", period.phrase))
        self.terms: list[Term] = [term for term in result.terms if term.word not in left_out] or result.terms
        self._weight = sum(term.weight for term in self.terms) or 1.0
        self.forms = frozenset[str]().union(*(term.forms for term in self.terms))
        self._shares: dict[frozenset[str], float] = {}
        self._reaches: dict[Unit, float] = {}
        self._earlier = set(terms(question.earlier, result.language))
        self._units: dict[str, list[Unit]] = {}
        self._of_subject: dict[Unit, bool] = {}

    def share(self, found: Iterable[str]) -> float:
        """The share of the question's weight among some terms."""
        if (asked := self.forms.intersection(found)) not in self._shares:
            self._shares[asked] = sum(term.weight for term in self.terms if term.forms & asked) / self._weight
        return self._shares[asked]

    def said_already(self, unit: Unit) -> float:
        """The share of its words that the last exchange had."""
        return sum(map(self._earlier.__contains__, unit.terms)) / max(len(unit.terms), 1)

    def units(self, hit: Hit) -> list[Unit]:
        if hit.id not in self._units:
            self._units[hit.id] = units_of(hit)
        return self._units[hit.id]

    def beside(self, unit: Unit, before: int, after: int) -> list[Unit]:
        """The unit and its neighbours in its passage."""
        units = self.units(unit.hit)
        at = units.index(unit)
        return units[max(at - before, 0) : at + 1 + after]

    def reach(self, unit: Unit) -> float:
        """Its share of the question, where its neighbours and its heading count for less."""
        if unit not in self._reaches:
            near = chain(unit.hit.label_terms, *[other.terms for other in self.beside(unit, 1, 1)])
            self._reaches[unit] = (1 - _NEARBY) * self.share(unit.terms) + _NEARBY * self.share(near)
        return self._reaches[unit]

    def closest_unit(self, hit: Hit) -> Unit:
        """By words alone."""
        return max(self.units(hit), key=lambda u: self.reach(u) + 0.3 * bool(self.values(u)) - 0.3 * u.asks)

    def values(self, unit: Unit, kind: str | None = None) -> set[str]:
        """The dates, amounts or names in it, by default of the kind that is asked for, that the question lacks."""
        kind = kind or self.question.wants
        if kind in ("name", "place"):
            found = names_in(unit.current, at_start=kind == "name")
        else:
            found = re.findall(_VALUES[kind], unit.current) if kind in _VALUES else []
        return {value for value in found if value not in self.question.text}

    def is_of_subject(self, unit: Unit) -> bool:
        if unit not in self._of_subject:
            self._of_subject[unit] = self._speaks_of_subject(unit)
        return self._of_subject[unit]

    def _speaks_of_subject(self, unit: Unit) -> bool:
        """In a transcript, people tell their own news and ask after the other's. Elsewhere, whoever is named nearby."""
        name = self.subject or ""
        if unit.speaker and self.speakers:
            to_listener = unit.asks or (_SECOND_PERSON.search(unit.text) and not FIRST_PERSON.search(unit.text))
            spoken_of = re.search(rf"(?<!, )\b{re.escape(name.split()[0])}(?:['’]s| [a-z])", unit.text)
            return bool(spoken_of) or (unit.speaker == name) != bool(to_listener)
        near = {*unit.hit.label_terms, *(term for other in self.beside(unit, 1, 0) for term in other.terms)}
        return not near.isdisjoint(terms(name, unit.hit.language))
