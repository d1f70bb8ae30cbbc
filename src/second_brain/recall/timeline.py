"""Settles the time in a question by the notes' dates, so that the models read only what is left of it."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta

from second_brain.contracts import RetrievalFilters
from second_brain.language.terms import fold
from second_brain.providers.protocol import Hit, SearchResult
from second_brain.recall.question import Question
from second_brain.recall.ranking import days_after, in_period
from second_brain.recall.reading.match import Match

# A passage fits when it has this much of the question, and this much of what the best passage has.
_LEAST_SHARE = 0.5
_OF_THE_BEST = 0.8
_MOST_HALVINGS = 10
_LONGEST_JOURNAL_DAYS = 30 * 365
_MOST_DAYS_READ = 3


def is_settled_by_dates(question: Question, result: SearchResult) -> bool:
    """Whether an entry of the period fits, and no note spells the period out, as "Q3 roadmap" does."""
    period = question.period
    if period is None or question.kind != "answer":
        return False
    if not period.relative and any(period.phrase in fold(f"{hit.context} {hit.text}") for hit in result.hits):
        return False
    return any(hit.dated and days_after(period, hit) == 0 for hit in _fitting(question, result))


def of_the_period(question: Question, result: SearchResult) -> SearchResult:
    """Without the passages that the person dated to another time."""
    return replace(result, hits=[hit for hit in result.hits if not hit.dated or in_period(question, hit)])


def from_one_end(
    question: Question, filters: RetrievalFilters, today: date, search: Callable[[RetrievalFilters], SearchResult]
) -> Iterator[SearchResult]:
    """The entries that fit, a day at a time, from the latest or from the earliest."""
    latest, period = question.end == "latest", question.period
    filters = filters.model_copy(update={"until": min(today, filters.until or today)})
    if period and not period.any_year:
        since = max(period.start, filters.since or date.min)
        filters = filters.model_copy(
            update={"since": since if since > date.min else None, "until": min(period.end, filters.until or today)}
        )
    result = search(filters)
    # A note that says "the first time" itself knows better than the date of an entry.
    own_words = re.compile(rf"\b{re.escape(question.end_phrase)}\b")
    if any(own_words.search(fold(hit.text)) and not (latest and hit.dated) for hit in _fitting(question, result)):
        return
    least, entries = _least_share(question, result), dict[str, Hit]()

    def add(found: SearchResult) -> bool:
        match, before = Match(question, result), len(entries)
        dated = (hit for hit in found.hits if hit.dated and not (period and days_after(period, hit)))
        entries.update((hit.id, hit) for hit in dated if match.share(hit.terms) >= least)
        return len(entries) > before

    def days() -> list[date]:
        return sorted({hit.date for hit in entries.values() if hit.date}, reverse=latest)

    def beyond(day: date) -> SearchResult:
        limit = {"since": day + timedelta(1)} if latest else {"until": day - timedelta(1)}
        return search(filters.model_copy(update=limit))

    if not add(result):
        return
    # One search gives the best passages, which need not reach the end of a long journal. Halving gets there.
    bound = today if latest else days()[0] - timedelta(_LONGEST_JOURNAL_DAYS)
    for _ in range(_MOST_HALVINGS):
        if not add(beyond(days()[0])):
            break
        middle = days()[0] + (bound - days()[0]) / 2
        bound = bound if add(beyond(middle)) else middle
    for day in days()[:_MOST_DAYS_READ]:
        yield replace(result, hits=[hit for hit in entries.values() if hit.date == day])


def _least_share(question: Question, result: SearchResult) -> float:
    match = Match(question, result)
    best = max((match.share(hit.terms) for hit in result.hits), default=0)
    # In a transcript, a passage has the same words whoever it is about.
    if match.speakers or not best:
        return math.inf
    # A word that no note has cannot tell the notes apart.
    known = match.share({form for term in match.terms if term.count for form in term.forms})
    return max(_LEAST_SHARE * known, _OF_THE_BEST * best)


def _fitting(question: Question, result: SearchResult) -> list[Hit]:
    match, least = Match(question, result), _least_share(question, result)
    return [hit for hit in result.hits if match.share(hit.terms) >= least]
