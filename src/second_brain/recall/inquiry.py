"""One request put to one provider: read, compute, and failing that look a little further."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from second_brain.contracts import FollowUp, ReasonCode, RetrievalFilters, RetrievalRequest, TraceStage
from second_brain.errors import StorageError
from second_brain.language.dates import day_of
from second_brain.language.periods import Period
from second_brain.providers.protocol import Hit, MemoryProvider, SearchQuery, SearchResult
from second_brain.recall.assessment import Assessor
from second_brain.recall.computing import Calculator
from second_brain.recall.confidence.model import Estimate
from second_brain.recall.decision import answers, decide
from second_brain.recall.hops import by_two_hops
from second_brain.recall.listing import NAMED_IN_TEXT, list_period
from second_brain.recall.near_misses import outside_filters, outside_period
from second_brain.recall.question import Question, understand
from second_brain.recall.ranking import Ranked
from second_brain.recall.report import Report
from second_brain.recall.router import ProviderFailedError, searched
from second_brain.recall.timeline import from_one_end, is_settled_by_dates, of_the_period
from second_brain.recall.timing import timed

# From each of keyword and vector search. It does not follow top_k, since confidence must not.
_POOL = {"fast": 20, "conversation": 30, "accurate": 60}
_WORTH_A_HOP = 0.3


@dataclass
class Inquiry:
    request: RetrievalRequest
    provider: MemoryProvider
    assessor: Assessor
    calculator: Calculator | None
    date_order: str | None
    stages: list[TraceStage]

    def __post_init__(self) -> None:
        self._today = day_of(self.request.now or datetime.now())
        query, follow_up = " ".join(self.request.query.split()), self.request.follow_up or FollowUp()
        self._question = understand(query, follow_up, self._today, self.date_order)

    def report(self) -> Report:
        question = self._question
        if question.kind == "listing":
            report = self._listed()
        elif not answers(self.request, report := self._through_a_person(self._answer())):
            report = self._near_miss(report)
        return replace(report if report.result.passages else Report(report.result), provider=self.provider.name)

    def _listed(self) -> Report:
        question, filters = self._question, self.request.filters or RetrievalFilters()
        period = question.period or Period(date.min, self._today, "most recently", relative=True)
        listed = list_period(self.request, period, self._search, question.notes_wanted)
        if period.relative or (listed.ranked and listed.ranked[0].hit.dated and not listed.objection):
            return listed
        # Nothing was written in 1969, but a note may tell of it.
        naming = filters.model_copy(update={"exact": filters.exact or period.phrase})
        told = self._read(replace(question, kind="overview", text=period.phrase, period=None), naming)
        return replace(told, estimate=Estimate(max(told.confidence, NAMED_IN_TEXT))) if told.ranked else listed

    def _answer(self) -> Report:
        read = self._from_one_end() or self._read(self._question, self.request.filters)
        if self.calculator is None or not read.result.passages:
            return read
        with timed(self.stages, "compute", len(read.ranked)):
            try:
                return self.calculator.reconsider(self.request, self._today, read)
            except StorageError as error:
                raise ProviderFailedError from error

    def _through_a_person(self, direct: Report) -> Report:
        """A quotation may be sure of itself and yet only say who is meant."""
        if direct.findings.computation and answers(self.request, direct):
            return direct
        hopped = by_two_hops(self.request.query, self._aside)
        if hopped is None or hopped.findings.first_hop is None:
            return direct
        stops_short = direct.key and direct.key.hit.path == hopped.findings.first_hop.origin.path
        stops_short = stops_short and hopped.ranked[0].hit.path != hopped.findings.first_hop.origin.path
        better = hopped.confidence >= min(direct.confidence, self.request.threshold, _WORTH_A_HOP if stops_short else 1)
        return hopped if better else direct

    def _near_miss(self, report: Report) -> Report:
        request, question = self.request, self._question
        if report.findings.computation:
            return report
        if request.filters and request.filters._limits_anything():
            return outside_filters(request, report, self._read(question, None))
        if report.objection is None and report.result.dated_span:
            return outside_period(request, question, report, self._read(question.at_any_time(), request.filters))
        return report

    def _aside(self, query: str) -> Report:
        return replace(self, request=self.request.model_copy(update={"query": query, "follow_up": None}))._answer()

    def _read(self, question: Question, filters: RetrievalFilters | None) -> Report:
        result = self._find(question, filters)
        if is_settled_by_dates(question, result):
            settled = replace(question, end=None).without_time()
            found = result if settled.text == question.text else self._find(settled, filters)
            return self._assess(settled, of_the_period(settled, found), found.hits)
        return self._assess(question, result)

    def _from_one_end(self) -> Report | None:
        """The latest or the earliest entry that answers, if the question asks for one."""
        if not self._question.end or self._question.kind != "answer":
            return None
        question, filters = self._question.without_time(), self.request.filters or RetrievalFilters()
        days = from_one_end(question, filters, self._today, partial(self._find, question))
        reports = (self._assess(question, result) for result in days)
        return next((report for report in reports if decide(self.request, report) != ReasonCode.NOTHING_RELEVANT), None)

    def _assess(self, question: Question, result: SearchResult, found: Sequence[Hit] = ()) -> Report:
        """What was found but set aside for its date is listed last."""
        report = self.assessor.assess(self.request, question, result, self.stages)
        read, lowest = {hit.id for hit in result.hits}, min((entry.score for entry in report.ranked), default=0)
        aside = sorted((hit for hit in found if hit.id not in read), key=lambda hit: -hit.keyword)
        return replace(report, ranked=[*report.ranked, *(Ranked(hit, 0, lowest - 1) for hit in aside)])

    def _find(self, question: Question, filters: RetrievalFilters | None) -> SearchResult:
        pool = _POOL[self.request.mode]
        return self._search(SearchQuery(question.text, pool, question.earlier, filters, question.period))

    def _search(self, query: SearchQuery) -> SearchResult:
        with timed(self.stages, "search", 0) as stage:
            result = searched(self.provider, query)
            stage.candidates_after = len(result.hits)
        return result
