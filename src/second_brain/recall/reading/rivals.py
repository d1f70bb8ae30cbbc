"""Notes that answer the same question differently: rivals, or an old note and the one that replaces it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from second_brain.index.paths import as_published
from second_brain.language.dates import find_date
from second_brain.language.phrasing import subject_words
from second_brain.language.terms import stem, terms
from second_brain.providers.protocol import Hit
from second_brain.recall.ranking import Ranked
from second_brain.recall.reading.match import Match
from second_brain.recall.reading.units import Unit

MOST_OPTIONS = 4
_CONSIDERED = 6
_RIVAL_GAP = 0.45
_SUPERSEDING_GAP = 1.1
_LEAST_SHARE = 0.55
_MOST_WORDS = 5
_EXACT = ("date", "amount", "name", "place")
_CHANGE = re.compile(
    r"\b(?:mov(?:e|es|ed|ing) (?:\w+ ){0,3}(?:to|from)|is now|are now|now (?:at|on|costs?)"
    r"|from now on|chang(?:es|ed)|instead(?! of)"
    r"|postponed|no longer|rescheduled|pushed (?:back|to)|switch(?:es|ed|ing) (?:\w+ ){0,3}to|(?:goes|went|gone"
    r"|going) (?:up|down) to"
    r"|raised to|increased to|reduced to|updated?|replaced|slipped|new)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Disagreement:
    rivals: list[Unit] = field(default_factory=list)
    newer: Unit | None = None
    older: Unit | None = None


def find_disagreement(ranked: Sequence[Ranked], match: Match, answer: Unit) -> Disagreement:
    lead = next(entry.score for entry in ranked if entry.hit is answer.hit)
    others: dict[Unit, float] = {}
    for entry in ranked[:_CONSIDERED]:
        seen = any((entry.hit.note, entry.hit.date) == (unit.hit.note, unit.hit.date) for unit in [answer, *others])
        # News of a change is worded less like the question than the fact that it ends.
        is_near = lead - entry.score <= _SUPERSEDING_GAP or (entry.hit.dated and _CHANGE.search(entry.hit.text))
        if not seen and entry.hit.kind != "links" and is_near:
            unit = match.closest_unit(entry.hit)
            if match.reach(unit) >= max(_LEAST_SHARE, 0.7 * match.reach(answer)) and _differ(answer, unit, match):
                others[unit] = lead - entry.score
    for other in sorted(others, key=lambda unit: str(unit.hit.date), reverse=True):
        older, newer = sorted([answer, other], key=lambda unit: (unit.hit.dated, str(unit.hit.date)))
        if _supersedes(newer, older, match):
            return Disagreement(newer=newer, older=older)
    close = [unit for unit, gap in others.items() if gap <= _RIVAL_GAP and _parallel(answer, unit, match)]
    return Disagreement([answer, *close][:MOST_OPTIONS] if close and _assumes_only_one(match) else [])


def _differ(first: Unit, second: Unit, match: Match) -> bool:
    asked = set(terms(match.question.text))
    ours, theirs = (
        match.values(unit) if match.question.wants in _EXACT[:3] else set(map(stem, subject_words(unit.text))) - asked
        for unit in (first, second)
    )
    comparable = "code" not in (first.piece.kind, second.piece.kind) and not second.asks
    moved = _CHANGE.search(first.text + second.text) and match.values(first, "date") != match.values(second, "date")
    return bool(comparable and ours and theirs and (moved or not (ours <= theirs or theirs <= ours)))


def _supersedes(newer: Unit, older: Unit, match: Match) -> bool:
    """Only dates that the person wrote count, and never a note that a model wrote over one of theirs."""
    question, new, old = match.question, newer.hit, older.hit
    # A page without a date gives way only to an entry that tells of a change.
    in_order = new.date != old.date if old.dated else _is_entry(new) and _CHANGE.search(newer.text)
    if not (new.dated and in_order) or new.generated > old.generated:
        return False
    if question.period or question.past or match.speakers:
        return False
    share = min(match.share(newer.terms), match.share(older.terms))
    places = [match.values(unit, "place") for unit in (newer, older)]
    of_the_same = not all(places) or bool(places[0] & places[1])
    in_series = (_is_entry(new) and _is_entry(old)) or _series(new) == _series(old)
    if _CHANGE.search(newer.text):
        return share >= _LEAST_SHARE and (in_series or of_the_same or _is_entry(new))
    exact = question.wants in _EXACT or all(match.values(unit, "amount") for unit in (newer, older))
    return exact and in_series and share > 0.8 and of_the_same


def _is_entry(hit: Hit) -> bool:
    """A journal entry or minutes, as against a page about one thing."""
    return find_date(f"{as_published(hit.path or '').name} {hit.title}") is not None


def _series(hit: Hit) -> list[str]:
    return [word for word in subject_words(hit.title) if word.isalpha() and word not in ("new", "old", "update")]


def _assumes_only_one(match: Match) -> bool:
    """ "The vet" or "wifi password" expects one answer; "how do I…" is glad of several."""
    question = match.question
    several = question.wants in ("method", "reason", "yes_no") or re.search(
        r"\b(both|each|all|every|two)\b", question.text
    )
    definite = question.wants == "keywords" or question.pronoun or re.search(r"\b(?:the|my|our) \w", question.text)
    return bool(definite) and len(match.terms) <= _MOST_WORDS and not (several or match.subject or question.period)


def _parallel(first: Unit, second: Unit, match: Match) -> bool:
    """Two notes about different things that say the same kind of thing, with nothing to choose between them."""
    hits = first.hit, second.hit
    (ours, theirs), titles = (match.share(hit.terms) for hit in hits), [match.share(terms(hit.title)) for hit in hits]
    # A note named after the subject is about it, and then the other only adds to it.
    about_it = hits[0].title != hits[1].title and (max(titles) > 0.75 or abs(titles[0] - titles[1]) > 0.3)
    if about_it or any(map(_is_entry, hits)) or abs(ours - theirs) >= 0.1:
        return False
    asked = {form for term in match.terms for form in term.forms}
    triples = [set(zip(u.terms, u.terms[1:], u.terms[2:], strict=False)) for u in (first, second)]
    same_wording = any(len(asked & set(triple)) >= min(2, len(match.terms)) for triple in triples[0] & triples[1])
    same_heading = hits[0].heading.split()[:1] == hits[1].heading.split()[:1] != []
    return same_wording or same_heading or (match.question.wants in _EXACT and bool(match.question.unnamed))
