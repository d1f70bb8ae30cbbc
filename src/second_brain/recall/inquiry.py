"""One request put to one provider: read, compute, and failing that look a little further."""

from dataclasses import dataclass, replace
from datetime import datetime

from second_brain.contracts import FollowUp, RetrievalFilters, RetrievalRequest, TraceStage
from second_brain.errors import StorageError
from second_brain.language.dates import day_of
from second_brain.providers.protocol import MemoryProvider, SearchQuery, SearchResult
from second_brain.recall.assessment import Assessor
from second_brain.recall.computing import Calculator
from second_brain.recall.decision import answers
from second_brain.recall.hops import by_two_hops
from second_brain.recall.listing import list_period
from second_brain.recall.near_misses import outside_filters, outside_period
from second_brain.recall.question import Question, understand
from second_brain.recall.report import Report
from second_brain.recall.router import ProviderFailedError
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
        if question.kind == "listing" and question.period:
            report = list_period(self.request, question.period, self._search)
        elif not answers(self.request, report := self._through_a_person(self._answer())):
            report = self._near_miss(report)
        return replace(report if report.result.passages else Report(report.result), provider=self.provider.name)

    def _answer(self) -> Report:
        read = self._read(self._question, self.request.filters)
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
        query = SearchQuery(question.text, _POOL[self.request.mode], question.earlier, filters, question.period)
        return self.assessor.assess(self.request, question, self._search(query), self.stages)

    def _search(self, query: SearchQuery) -> SearchResult:
        with timed(self.stages, "search", 0) as stage:
            try:
                result = self.provider.search(query)
            except Exception as error:
                raise ProviderFailedError from error
            stage.candidates_after = len(result.hits)
        return result
