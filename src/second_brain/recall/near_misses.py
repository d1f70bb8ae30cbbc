"""An answer that lies just outside the time or the filters that were asked for."""

from dataclasses import replace

from second_brain.contracts import RetrievalFilters, RetrievalRequest
from second_brain.index.paths import as_published
from second_brain.language.dates import spoken_date
from second_brain.providers.protocol import Hit
from second_brain.recall.decision import answers
from second_brain.recall.question import Question
from second_brain.recall.ranking import in_period, is_from_another_time
from second_brain.recall.report import Objection, Report
from second_brain.recall.settings import RELEVANT


def outside_period(request: RetrievalRequest, question: Question, inside: Report, anytime: Report) -> Report:
    hit = anytime.ranked[0].hit if answers(request, anytime) else None
    if not (question.period and hit and hit.date and is_from_another_time(question, inside.result, hit)):
        return inside
    if _fits_as_well(inside, hit) and in_period(question, inside.ranked[0].hit):
        return inside
    return _pointing_to(anytime, inside, "dates", question.period.spoken(), spoken_date(hit.date))


def outside_filters(request: RetrievalRequest, inside: Report, outside: Report) -> Report:
    filters = request.filters or RetrievalFilters()
    hit = outside.ranked[0].hit if answers(request, outside) else None
    if hit is None or hit.id in {entry.hit.id for entry in inside.ranked} or _fits_as_well(inside, hit):
        inside.findings.filtered = True
        return inside
    since, until = filters.since, filters.until
    if hit.date and not (since or hit.date) <= hit.date <= (until or hit.date):
        limits = [f"{word} {spoken_date(day)}" for word, day in (("from", since), ("up to", until)) if day]
        return _pointing_to(outside, inside, "dates", " ".join(limits), spoken_date(hit.date))
    if filters.folder and not (filters.tags or filters.file_type or filters.exact or filters.without or filters.where):
        return _pointing_to(outside, inside, "folder", f"in {filters.folder}", as_published(hit.path or "").parent.name)
    return _pointing_to(outside, inside, "filters", "within your filters", hit.title)


def _fits_as_well(inside: Report, outside: Hit) -> bool:
    """Then it would be false to say that there is nothing inside."""
    shared = [term for term in inside.result.terms if not term.forms.isdisjoint(outside.terms)]
    if not shared or inside.confidence < RELEVANT:
        return False
    return all(not term.forms.isdisjoint(inside.ranked[0].hit.terms) for term in shared)


def _pointing_to(outside: Report, inside: Report, objection: Objection, asked: str, found: str) -> Report:
    """The candidates and the confidence stay within the limits; only the findings tell of what lies outside."""
    findings = outside.findings.model_copy(update={"asked_for": asked, "found_instead": found, "rivals": []})
    return replace(inside, findings=findings, objection=objection)
