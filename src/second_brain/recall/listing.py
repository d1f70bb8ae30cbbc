"""Answers "what did I write yesterday?" with that time's notes."""

from collections.abc import Callable
from datetime import date, timedelta

from second_brain.contracts import Excerpt, Findings, RetrievalFilters, RetrievalRequest
from second_brain.language.dates import spoken_date
from second_brain.language.markup import one_line
from second_brain.language.periods import Period
from second_brain.providers.protocol import SearchQuery, SearchResult
from second_brain.recall.citation import origin_of
from second_brain.recall.confidence.model import Estimate
from second_brain.recall.ranking import Ranked
from second_brain.recall.report import Objection, Report

_OPENING_WORDS = 30
_SHOWN = 3
# A list by date is a look-up, not an estimate. A file's time, though, also changes when it is copied.
_DATED_BY_PERSON = 0.99
_DATED_BY_FILE = 0.75
NAMED_IN_TEXT = 0.75


def list_period(
    request: RetrievalRequest, period: Period, search: Callable[[SearchQuery], SearchResult], count: int | None = None
) -> Report:
    """Newest first. With `count`, only so many are wanted."""
    filters = request.filters or RetrievalFilters()

    def between(start: date, end: date) -> SearchResult:
        since = filters.since if start == date.min else max(start, filters.since or start)
        until = filters.until if end == date.max else min(end, filters.until or end)
        within = filters.model_copy(update={"since": since, "until": until})
        return search(SearchQuery("", count or max(request.top_k, _SHOWN) + 1, filters=within))

    findings = Findings(
        kind="listing", searched=request.query, asked_for=period.spoken(), filtered=filters._limits_anything()
    )
    result = between(period.start, period.end)
    # "In March" is the latest March that has notes. Each look leaps to the year of the next older note.
    start, end = period.start, period.end
    while period.any_year and not result.hits and (older := between(date.min, start - timedelta(1)).hits):
        years = max(start.year - (older[0].date or start).year - 1, 1)
        start, end = _years_before(start, years), _years_before(end + timedelta(1), years) - timedelta(1)
        result = between(start, end)
        findings.asked_for = f"{period.spoken().removesuffix(f' {period.start.year}')} {start.year}"
    if not result.hits:
        findings.asked_for = period.spoken()
    hits = [hit for hit in result.hits if hit.dated] or result.hits
    confidence = 0.0
    objection: Objection | None = None
    if hits:
        confidence = _DATED_BY_PERSON if hits[0].dated else _DATED_BY_FILE
    elif period.start > date.min and (hits := [h for h in between(date.min, period.start).hits[:1] if h.dated]):
        objection, findings.found_instead = "dates", spoken_date(hits[0].date or period.start)
    for hit in hits[: min(request.top_k, count or _SHOWN)]:
        words = one_line(hit.as_markdown(hit.text)).split()
        opening = " ".join(words[:_OPENING_WORDS]) + " …" * (len(words) > _OPENING_WORDS)
        findings.excerpts.append(Excerpt(candidate_id=hit.id, text=opening, origin=origin_of(hit)))
    findings.more_notes = len(hits) > len(findings.excerpts)
    return Report(result, findings, [Ranked(hit, 0, 4) for hit in hits], Estimate(confidence), objection)


def _years_before(day: date, years: int) -> date:
    return date(day.year - years, day.month, 1) + timedelta(day.day - 1)
