"""One request in, one packet and next action out, with a trace."""

from collections.abc import Mapping
from typing import Any

from second_brain.contracts import (
    BranchCodes,
    ConfidenceSummary,
    ContextPacket,
    NextAction,
    ReasonCode,
    RetrievalRequest,
    RetrievalResponse,
    RetrievalTrace,
)
from second_brain.encoders.service import RerankService
from second_brain.providers.gathering import IndexProvider
from second_brain.providers.protocol import MemoryProvider, SearchQuery, SearchResult
from second_brain.providers.service import MemoryService
from second_brain.recall.assessment import Assessor
from second_brain.recall.citation import candidate_of
from second_brain.recall.computing import Calculator
from second_brain.recall.confidence.model import sigmoid
from second_brain.recall.confidence.signals import MEANINGS
from second_brain.recall.decision import decide, next_action
from second_brain.recall.inquiry import Inquiry
from second_brain.recall.merging import merged
from second_brain.recall.ordering import in_order
from second_brain.recall.report import Report
from second_brain.recall.router import Ask, Route, Router, searched
from second_brain.recall.settings import RecallConfig
from second_brain.services.trace import TraceCollector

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
        self._assessor = Assessor(rerank_service, self.config.calibration)
        self._calculators: dict[MemoryProvider, Calculator] = {}

    def run(self, request: RetrievalRequest) -> RetrievalResponse:
        """Raises InvalidInputError if `provider_override` names no provider, or one that is off."""
        trace = RetrievalTrace(request=request)
        route = self._route(request, lambda provider: self._ask(provider, request, trace))
        report = merged(request, route.reports) if route.reports else None
        reason = decide(request, report, some_failed=bool(route.failures), some_not_asked=bool(route.not_asked))
        if report is None or reason == ReasonCode.PROVIDERS_DOWN:
            report = Report(SearchResult([]), provider=route.failures[-1].provider if route.failures else "")
        response = _response(request, report, next_action(reason))
        if len(states := self._router.states()) > 1:
            response.routing_metadata["states"] = states
            _admit_gaps(response, route)
        response.context_packet.candidates = in_order(response.context_packet.candidates, request.filters)
        response.context_packet.unreachable = [failure.provider for failure in route.failures]
        action = response.next_action
        trace.provider = report.provider
        trace.error = "; ".join(f"{failure.provider}: {failure.cause}" for failure in route.failures) or None
        trace.branch, trace.action, trace.reason = action.branch_code, action.action, action.reason
        if self.trace_collector is not None:
            self.trace_collector.record(trace)
        if self.memory_service.on_trace:
            self.memory_service.on_trace(trace)
        return response

    def _report(self, request: RetrievalRequest) -> Report:
        """With the hits themselves, for a caller that cuts them into blocks."""
        trace = RetrievalTrace(request=request)
        reports = self._route(request, lambda provider: self._ask(provider, request, trace)).reports
        return merged(request, reports) if reports else Report(SearchResult([]))

    def _hits(self, query: SearchQuery) -> SearchResult:
        """Found in the first provider that has any notes, and neither read nor weighed."""

        def ask(provider: MemoryProvider) -> Report:
            return Report(searched(provider, query), provider=provider.name)

        reports = self._route(RetrievalRequest(query=query.text, mode="fast"), ask).reports
        return reports[-1].result if reports else SearchResult([])

    @property
    def _router(self) -> Router:
        return Router(self.memory_service, self.feature_flags, self.provider_status)

    def _route(self, request: RetrievalRequest, ask: Ask) -> Route:
        return self._router.route(request, ask)

    def _ask(self, provider: MemoryProvider, request: RetrievalRequest, trace: RetrievalTrace) -> Report:
        date_order = self.config.date_order
        if isinstance(provider, IndexProvider) and provider not in self._calculators:
            self._calculators[provider] = Calculator(provider, date_order)
        calculator = self._calculators.get(provider)
        return Inquiry(request, provider, self._assessor, calculator, date_order, trace.stages).report()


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


def _response(request: RetrievalRequest, report: Report, action: NextAction) -> RetrievalResponse:
    provider, result, estimate = report.provider or "none", report.result, report.estimate
    confidence = 0.0 if action.branch_code == BranchCodes.EMPTY_SET else round(report.confidence, 4)
    if action.branch_code == BranchCodes.EMPTY_SET:
        report.findings.excerpts, report.findings.span, report.findings.short_answer = [], None, None
    best = report.ranked[: request.top_k]
    # Quoted passages lead whatever their score, so the scores are handed out in falling order.
    scores = sorted((sigmoid(2 * (entry.score - _EVEN_SCORE)) for entry in report.ranked), reverse=True)
    packet = ContextPacket(
        candidates=[candidate_of(entry.hit, score) for entry, score in zip(best, scores, strict=False)],
        summary=ConfidenceSummary(
            top_confidence=confidence,
            candidate_count=len(best),
            threshold_met=bool(best) and report.confidence >= request.threshold,
            branch=action.branch_code,
        ),
        provider=provider,
        rerank_applied=report.reranked,
        findings=report.findings,
        calibrated=estimate.calibrated,
        embedded_fraction=round(result.embedded_fraction, 4),
        notices=list(dict.fromkeys(result.notices)),
    )
    routing: dict[str, Any] = {"mode": request.mode, "provider": provider}
    if estimate.signals:
        routing |= {"setup": estimate.setup, "log_odds": round(estimate.log_odds, 3)}
        strongest = sorted(estimate.effects.items(), key=lambda pair: -abs(pair[1]))
        routing["why"] = [
            {
                "signal": MEANINGS[name],
                "value": round(estimate.signals.get(name, effect), 2),
                "effect": round(effect, 2),
            }
            for name, effect in strongest[:8]
            if abs(effect) >= 0.05
        ]
    return RetrievalResponse(context_packet=packet, next_action=action, routing_metadata=routing)
