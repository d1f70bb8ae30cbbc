"""One request in, one packet and next action out, with a trace."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from second_brain.contracts import (
    BranchCodes,
    ConfidenceSummary,
    ContextPacket,
    Findings,
    ReasonCode,
    RetrievalFilters,
    RetrievalRequest,
    RetrievalResponse,
    RetrievalTrace,
)
from second_brain.encoders.service import RerankService
from second_brain.index.paths import as_published
from second_brain.language.dates import day_of, spoken_date
from second_brain.providers.protocol import MemoryProvider, SearchQuery, SearchResult
from second_brain.providers.service import MemoryService
from second_brain.recall.assessment import Assessment, Assessor, timed
from second_brain.recall.branches import next_action
from second_brain.recall.citation import candidate_of
from second_brain.recall.confidence.model import ConfidenceModel, sigmoid
from second_brain.recall.confidence.signals import MEANINGS
from second_brain.recall.decision import Decision, decide
from second_brain.recall.listing import list_period
from second_brain.recall.merging import Outcome, answers, merged
from second_brain.recall.question import Question, understand
from second_brain.recall.router import ProviderFailedError, Route, Router
from second_brain.recall.settings import RecallConfig
from second_brain.services.trace import TraceCollector

# From each of keyword and vector search. It does not follow top_k, since confidence must not.
_POOL = {"fast": 20, "conversation": 30, "accurate": 60}
_EVEN_SCORE = 1.5


class RecallOrchestrator:
    """Finds passages and decides whether they answer.

    `feature_flags` switches a provider off with `{"NAME_enabled": False}`, and `provider_status` marks
    one with `{"NAME": "unavailable"}` or `"degraded"`.
    """

    def __init__(
        self,
        memory_service: MemoryService,
        rerank_service: RerankService | None,
        feature_flags: Mapping[str, bool] | None = None,
        provider_status: Mapping[str, str] | None = None,
        config: RecallConfig | None = None,
        trace_collector: TraceCollector | None = None,
    ) -> None:
        self.memory_service = memory_service
        self.rerank_service = rerank_service
        self.feature_flags = dict(feature_flags or {})
        self.provider_status = dict(provider_status or {})
        self.config = config or RecallConfig()
        self.trace_collector = trace_collector
        self._assessor = Assessor(rerank_service, ConfidenceModel(self.config.calibration))

    def run(self, request: RetrievalRequest) -> RetrievalResponse:
        """Raises InvalidInputError if `provider_override` names no provider, or one that is off."""
        trace = RetrievalTrace(request=request)
        router = Router(self.memory_service, self.feature_flags, self.provider_status)
        route = router.route(request, lambda provider: self._ask(provider, request, trace))
        outcome = _outcome_of(request, route)
        response = _response(request, outcome.provider or "none", outcome.decision, outcome.result, outcome.assessment)
        if len(states := router.states()) > 1:
            response.routing_metadata["states"] = states
            _admit_gaps(response, route)
        response.context_packet.unreachable = [failure.provider for failure in route.failures]
        action = response.next_action
        trace.provider = outcome.provider
        trace.error = "; ".join(f"{failure.provider}: {failure.cause}" for failure in route.failures) or None
        trace.branch, trace.action, trace.reason = action.branch_code, action.action, action.reason
        if self.trace_collector is not None:
            self.trace_collector.record(trace)
        if self.memory_service.on_trace:
            self.memory_service.on_trace(trace)
        return response

    def _ask(self, provider: MemoryProvider, request: RetrievalRequest, trace: RetrievalTrace) -> Outcome:
        context = request.follow_up.context if request.follow_up else ""
        today = day_of(request.now or datetime.now())
        question = understand(" ".join(request.query.split()), context, today, self.config.date_order)

        def search(query: SearchQuery) -> SearchResult:
            with timed(trace.stages, "search", 0) as stage:
                try:
                    result = provider.search(query)
                except Exception as error:
                    raise ProviderFailedError from error
                stage.candidates_after = len(result.hits)
            return result

        def attempt(question: Question, filters: RetrievalFilters | None) -> tuple[Decision, Assessment]:
            result = search(SearchQuery(question.text, _POOL[request.mode], context, filters, question.period))
            assessment = self._assessor.assess(request, question, result, trace.stages)
            return decide(request, assessment), assessment

        assessment = None
        if question.kind == "listing" and question.period:
            decision, result = list_period(request, question.period, search)
        else:
            decision, assessment = attempt(question, request.filters)
            result = assessment.result
            filtered = request.filters is not None and request.filters != RetrievalFilters()
            if request.filters and filtered and not answers(decision):
                outside, _ = attempt(question, None)
                decision = _outside_filters(decision, outside, request.filters)
            elif decision.reason in (ReasonCode.BELOW_THRESHOLD, ReasonCode.NOTHING_RELEVANT) and result.dated_span:
                decision = _outside_period(decision, assessment, attempt(question.at_any_time(), request.filters)[0])
        if not result.passages:
            decision = _empty(ReasonCode.NO_NOTES)
        return Outcome(provider.name, decision, result, assessment)


def _empty(reason: ReasonCode) -> Decision:
    return Decision(reason, 0.0, Findings(), [])


def _outcome_of(request: RetrievalRequest, route: Route) -> Outcome:
    if not request.query.strip():
        return Outcome("", _empty(ReasonCode.EMPTY_QUERY), SearchResult([]))
    outcome = merged(route.outcomes) if route.outcomes else None
    # One empty store does not show that there are no notes.
    if outcome is None or (outcome.decision.reason == ReasonCode.NO_NOTES and route.failures):
        failed = route.failures[-1].provider if route.failures else ""
        return Outcome(failed, _empty(ReasonCode.PROVIDERS_DOWN), SearchResult([]))
    if outcome.decision.reason == ReasonCode.NO_NOTES and route.not_asked:
        return replace(outcome, decision=_empty(ReasonCode.NOTHING_RELEVANT))
    return outcome


def _admit_gaps(response: RetrievalResponse, route: Route) -> None:
    """Nothing is said to be missing from a store that was not searched."""
    packet, action = response.context_packet, response.next_action
    packet.not_asked = route.not_asked
    packet.notices += [failure.notice for failure in route.failures]
    if route.not_asked and action.action != "proceed":
        packet.notices.append(f"Not asked: {', '.join(route.not_asked)}.")
    if route.failures or route.not_asked:
        packet.findings.missing_words = []
        if action.reason_code == ReasonCode.NOTHING_RELEVANT:
            action.reason = "What was searched does not have this."


def _outside_period(inside: Decision, assessment: Assessment, anytime: Decision) -> Decision:
    period = assessment.reading.question.period
    hit = anytime.ranked[0].hit if answers(anytime) else None
    if not (period and hit and hit.date and assessment.is_from_another_time(hit)):
        return inside
    findings = anytime.findings.model_copy(
        update={"asked_for": period.spoken(), "found_instead": spoken_date(hit.date), "rivals": []}
    )
    return replace(inside, reason=ReasonCode.OUTSIDE_DATES, findings=findings)


def _outside_filters(inside: Decision, outside: Decision, filters: RetrievalFilters) -> Decision:
    """The candidates stay within the filters; only the findings tell of what lies outside."""
    hit = outside.ranked[0].hit if answers(outside) else None
    if hit is None or hit.id in {entry.hit.id for entry in inside.ranked}:
        return inside
    since, until = filters.since, filters.until
    if hit.date and not (since or hit.date) <= hit.date <= (until or hit.date):
        limits = [f"{word} {spoken_date(day)}" for word, day in (("from", since), ("up to", until)) if day]
        reason, asked, found = ReasonCode.OUTSIDE_DATES, " ".join(limits), spoken_date(hit.date)
    elif filters.folder and not (filters.tags or filters.file_type):
        reason, asked, found = (
            ReasonCode.OUTSIDE_FOLDER,
            f"in {filters.folder}",
            as_published(hit.path or "").parent.name,
        )
    else:
        reason, asked, found = ReasonCode.OUTSIDE_FILTERS, "within your filters", hit.title
    findings = outside.findings.model_copy(update={"asked_for": asked, "found_instead": found, "rivals": []})
    return replace(inside, reason=reason, findings=findings)


def _response(
    request: RetrievalRequest, provider: str, decision: Decision, result: SearchResult, assessment: Assessment | None
) -> RetrievalResponse:
    action = next_action(decision.reason)
    confidence = 0.0 if action.branch_code == BranchCodes.EMPTY_SET else round(decision.confidence, 4)
    if action.branch_code == BranchCodes.EMPTY_SET:
        decision.findings.excerpts, decision.findings.span = [], None
    if request.mode != "accurate":
        decision.findings.span = None
    best = decision.ranked[: request.top_k]
    # Quoted passages lead whatever their score, so the scores are handed out in falling order.
    scores = sorted((sigmoid(2 * (entry.score - _EVEN_SCORE)) for entry in decision.ranked), reverse=True)
    packet = ContextPacket(
        candidates=[candidate_of(entry.hit, score) for entry, score in zip(best, scores, strict=False)],
        summary=ConfidenceSummary(
            top_confidence=confidence,
            candidate_count=len(best),
            threshold_met=bool(best) and decision.confidence >= request.threshold,
            branch=action.branch_code,
        ),
        provider=provider,
        rerank_applied=bool(assessment and assessment.reranked),
        findings=decision.findings,
        calibrated=bool(assessment and assessment.calibrated),
        embedded_fraction=round(result.embedded_fraction, 4),
        notices=result.notices,
    )
    routing: dict[str, Any] = {"mode": request.mode, "provider": provider}
    if assessment and assessment.estimates:
        estimate = assessment.estimates[-1]
        routing |= {"setup": assessment.setup, "profile": estimate.profile, "log_odds": round(estimate.log_odds, 3)}
        strongest = sorted(estimate.contributions.items(), key=lambda pair: -abs(pair[1]))
        routing["why"] = [
            {"signal": MEANINGS[name], "value": round(estimate.signals[name], 2), "effect": round(effect, 2)}
            for name, effect in strongest[:8]
            if abs(effect) >= 0.05
        ]
    return RetrievalResponse(context_packet=packet, next_action=action, routing_metadata=routing)
