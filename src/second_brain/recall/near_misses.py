"""An answer that lies just outside the time or the filters that were asked for."""

from dataclasses import replace

from second_brain.contracts import RetrievalFilters, RetrievalRequest
from second_brain.index.paths import as_published
from second_brain.language.dates import spoken_date
from second_brain.recall.decision import answers
from second_brain.recall.question import Question
from second_brain.recall.ranking import is_from_another_time
from second_brain.recall.report import Objection, Report


def outside_period(request: RetrievalRequest, question: Question, inside: Report, anytime: Report) -> Report:
    hit = anytime.ranked[0].hit if answers(request, anytime) else None
    if not (question.period and hit and hit.date and is_from_another_time(question, inside.result, hit)):
        return inside
    return _pointing_to(anytime, inside, "dates", question.period.spoken(), spoken_date(hit.date))


def outside_filters(request: RetrievalRequest, inside: Report, outside: Report) -> Report:
    filters = request.filters or RetrievalFilters()
    hit = outside.ranked[0].hit if answers(request, outside) else None
    if hit is None or hit.id in {entry.hit.id for entry in inside.ranked}:
        inside.findings.filtered = True
        return inside
    since, until = filters.since, filters.until
    if hit.date and not (since or hit.date) <= hit.date <= (until or hit.date):
        limits = [f"{word} {spoken_date(day)}" for word, day in (("from", since), ("up to", until)) if day]
        return _pointing_to(outside, inside, "dates", " ".join(limits), spoken_date(hit.date))
    if filters.folder and not (filters.tags or filters.file_type or filters.exact or filters.without or filters.where):
        return _pointing_to(outside, inside, "folder", f"in {filters.folder}", as_published(hit.path or "").parent.name)
    return _pointing_to(outside, inside, "filters", "within your filters", hit.title)


def _pointing_to(outside: Report, inside: Report, objection: Objection, asked: str, found: str) -> Report:
    """The candidates and the confidence stay within the limits; only the findings tell of what lies outside."""
    findings = outside.findings.model_copy(update={"asked_for": asked, "found_instead": found, "rivals": []})
    return replace(inside, findings=findings, objection=objection)
