"""Notes that answer the same question differently: rivals, or an old note and the one that replaces it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from second_brain.language.dates import find_date
from second_brain.language.phrasing import subject_words
from second_brain.language.terms import stem, terms
from second_brain.providers.protocol import Hit
from second_brain.recall.ranking import Ranked
from second_brain.recall.reading.statements import Reading, Statement

MOST_OPTIONS = 4
_CONSIDERED = 6
_RIVAL_GAP = 0.45
_SUPERSEDING_GAP = 1.1
_LEAST_SHARE = 0.55
_MOST_WORDS = 5
_CHANGE = re.compile(
    r"\b(?:mov(?:e|es|ed|ing) (?:\w+ ){0,3}(?:to|from)|is now|are now|now (?:at|on|costs?)"
    r"|from now on|chang(?:es|ed)|instead(?! of)"
    r"|postponed|no longer|rescheduled|pushed (?:back|to)|switch(?:es|ed|ing) to|(?:goes|went|gone"
    r"|going) (?:up|down) to"
    r"|raised to|increased to|reduced to|updated?|replaced|slipped|new)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Disagreement:
    rivals: list[Statement] = field(default_factory=list)
    newer: Statement | None = None
    older: Statement | None = None


def find_disagreement(ranked: Sequence[Ranked], reading: Reading, answer: Statement) -> Disagreement:
    lead = next(entry for entry in ranked if entry.hit is answer.hit)
    others: list[tuple[Ranked, Statement]] = []
    for entry in ranked[:_CONSIDERED]:
        statement = reading.best_statement(entry.hit)
        same_place = (entry.hit.note, entry.hit.date) in [
            (s.hit.note, s.hit.date) for s in [answer, *(s for _, s in others)]
        ]
        fits = statement.reach >= max(_LEAST_SHARE, 0.7 * answer.reach)
        if fits and not same_place and entry.hit.kind != "links" and _differ(answer, statement, reading):
            others.append((entry, statement))
    dated = [answer, *(s for entry, s in others if lead.score - entry.score <= _SUPERSEDING_GAP)]
    dated = sorted((s for s in dated if s.hit.dated), key=lambda s: str(s.hit.date), reverse=True)
    for newer in dated if answer in dated else []:
        if older := next((s for s in dated if answer in (newer, s) and _supersedes(newer, s, reading)), None):
            return Disagreement(newer=newer, older=older)
    if not _assumes_only_one(reading):
        return Disagreement()
    close = [s for entry, s in others if lead.score - entry.score <= _RIVAL_GAP and _parallel(answer, s, reading)]
    rivals = list({(s.hit.title, s.hit.heading): s for s in reversed([answer, *close])}.values())[::-1]
    return Disagreement(rivals[:MOST_OPTIONS] if len(rivals) > 1 else [])


def _claims(statement: Statement, reading: Reading) -> set[str]:
    """What a statement adds to the question."""
    asked = set(terms(reading.question.text))
    if reading.question.wants in ("date", "amount", "name"):
        values = {value for value in statement.values(reading.question.wants) if not set(terms(value)) <= asked}
        if values or not reading.is_answered_by_its_date(statement.hit):
            return values
        return {str(statement.hit.date)}
    return {stem(word) for word in subject_words(statement.text)} - asked


def _differ(first: Statement, second: Statement, reading: Reading) -> bool:
    ours, theirs = _claims(first, reading), _claims(second, reading)
    if not ours or not theirs or first.is_code or second.is_code or second.text.endswith("?"):
        return False
    if _CHANGE.search(first.text + second.text) and first.values("date") != second.values("date"):
        return True
    return not (ours <= theirs or theirs <= ours)


def _supersedes(newer: Statement, older: Statement, reading: Reading) -> bool:
    """Only dates that the person wrote count, and never a note that a model wrote over one of theirs."""
    question = reading.question
    if str(newer.hit.date) <= str(older.hit.date) or question.period or question.past:
        return False
    if (newer.hit.generated and not older.hit.generated) or (newer.about != older.about and reading.people):
        return False
    if _CHANGE.search(newer.text) and min(newer.share, older.share) >= _LEAST_SHARE:
        return _is_entry(newer.hit) or _series(newer.hit) == _series(older.hit) or _says_the_same_of(newer, older)
    exact = question.wants in ("date", "amount", "name", "place") or bool(
        newer.values("amount") and older.values("amount")
    )
    in_series = (_is_entry(newer.hit) and _is_entry(older.hit)) or _series(newer.hit) == _series(older.hit)
    return exact and in_series and min(newer.share, older.share) > 0.8 and _says_the_same_of(newer, older)


def _says_the_same_of(newer: Statement, older: Statement) -> bool:
    """Whether they are not plainly about two different people or places."""
    first, second = (s.values("place") for s in (newer, older))
    return not first or not second or bool(first & second)


def _is_entry(hit: Hit) -> bool:
    """A journal entry or minutes, as against a page about one thing."""
    name = re.split(r"[\\/]", hit.path or "")[-1]
    return find_date(f"{name} {hit.title}") is not None


def _series(hit: Hit) -> list[str]:
    return [word for word in subject_words(hit.title) if word.isalpha() and word not in ("new", "old", "update")]


def _assumes_only_one(reading: Reading) -> bool:
    """ "The vet" or "wifi password" expects one answer; "how do I…" is glad of several."""
    question = reading.question
    if question.wants in ("method", "reason", "yes_no") or reading.people or question.period:
        return False
    if len(reading.terms) > _MOST_WORDS or re.search(r"\b(?:both|each|all|every|two)\b", question.text):
        return False
    definite = question.unnamed or question.pronoun or re.search(r"\b(?:the|my|our) \w", question.text)
    return bool(definite or question.wants == "keywords") and not reading.names


def _parallel(first: Statement, second: Statement, reading: Reading) -> bool:
    """Two notes about different things that say the same kind of thing, with nothing to choose between them."""
    if _is_entry(first.hit) or _is_entry(second.hit) or abs(first.reach - second.reach) > 0.25:
        return False
    ours, theirs = (reading.share(set(s.hit.terms)) for s in (first, second))
    titles = [reading.share(set(terms(s.hit.title))) for s in (first, second)]
    # A note named after the subject is about it, and then the other only adds to it.
    about_it = max(titles) > 0.75 or abs(titles[0] - titles[1]) > 0.3
    exact = reading.question.wants in ("date", "amount", "name", "place")
    same_shape = first.hit.heading.split()[:1] == second.hit.heading.split()[:1] != [] or _same_wording(
        first, second, reading
    )
    return abs(ours - theirs) < 0.1 and not about_it and (same_shape or (exact and bool(reading.question.unnamed)))


def _same_wording(first: Statement, second: Statement, reading: Reading) -> bool:
    asked = {form for term in reading.terms for form in term.forms}
    triples = [set(zip(s.terms, s.terms[1:], s.terms[2:], strict=False)) for s in (first, second)]
    return any(len(asked.intersection(triple)) >= min(2, len(reading.terms)) for triple in triples[0] & triples[1])
