"""One turn of a conversation: resolve the question, recall, and word the reply."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, get_args

from second_brain.contracts import (
    ContextPacket,
    ConversationTurn,
    Excerpt,
    Findings,
    NextAction,
    Origin,
    PlannerResponse,
    ReasonCode,
    RetrievalFilters,
    RetrievalRequest,
    RetrievalResponse,
    Source,
)
from second_brain.contracts.conversation import Action
from second_brain.orchestration import wording
from second_brain.orchestration.channels import other_channel, settles
from second_brain.orchestration.drafted_query import QueryDrafter
from second_brain.orchestration.follow_ups import Meaning, resolve
from second_brain.orchestration.options import labels_of
from second_brain.recall.citation import sources_of
from second_brain.recall.decision import next_action
from second_brain.recall.orchestrator import RecallOrchestrator
from second_brain.recall.ordering import in_order
from second_brain.services.conversation import Conversations, ConversationStore
from second_brain.services.trace import TraceCollector

__all__ = ["Planner"]

_QUOTED = 3


class Planner:
    def __init__(
        self,
        recall_orchestrator: RecallOrchestrator,
        conversation_store: ConversationStore | Conversations,
        trace_collector: TraceCollector | None = None,
    ) -> None:
        self.recall = recall_orchestrator
        self.conversations = conversation_store
        self.trace_collector = trace_collector
        if trace_collector is not None and recall_orchestrator.trace_collector is None:
            recall_orchestrator.trace_collector = trace_collector

    def chat(
        self,
        query: str,
        session_id: str | None = None,
        mode: str = "conversation",
        top_k: int = 5,
        threshold: float = 0.6,
        *,
        provider_override: str | None = None,
        filters: RetrievalFilters | Mapping[str, Any] | None = None,
        now: datetime | None = None,
    ) -> PlannerResponse:
        """Answer, ask back, decline or redirect, and record both turns.

        Raises:
            InvalidInputError: an argument is out of range, or the provider is off. Nothing is recorded then.
        """
        request = RetrievalRequest._of(query, mode, top_k, threshold, provider_override, filters, now)
        return self._reply_to(request, session_id)

    def _reply_to(
        self, request: RetrievalRequest, session_id: str | None, drafter: QueryDrafter | None = None
    ) -> PlannerResponse:
        if request.provider_override:
            self.recall.memory_service.provider(request.provider_override)
        limits = request.filters if request.filters and request.filters._limits_anything() else None
        question = ConversationTurn(role="user", content=request.query, filters=limits)
        session = self.conversations.get_or_create(session_id)
        meaning = resolve(request.query, session.turns)
        # The wording and the next turn rely on the best passage coming first, so only the reply's sources are sorted.
        unsorted = request.filters and request.filters._unsorted()
        meant = {"query": meaning.query, "follow_up": meaning.follow_up, "filters": unsorted}
        response = self.recall.run(request.model_copy(update=meant))
        reply = _reply(_action(response, meaning), response, meaning, session.session_id)
        reply.sources = sources_of(in_order(response.context_packet.candidates, request.filters))
        cited = _everything_cited(response.context_packet)
        if drafter:
            reply, cited = drafter.reconsider(request, meaning.follow_up, reply, cited)
        self.conversations.add_exchange(session.session_id, [question, _turn_of(reply, cited)])
        return reply


def _turn_of(reply: PlannerResponse, cited: list[Source]) -> ConversationTurn:
    return ConversationTurn(
        role="assistant",
        content=reply.response_text,
        branch_code=reply.branch_code.value,
        action_taken=reply.action_taken,
        sources=cited,
        options=reply.options or None,
        confidence=reply.confidence,
        calibrated=reply.calibrated,
        reason_code=reply.reason_code,
        embedded_fraction=reply.embedded_fraction,
        resolved_query=reply.resolved_query,
        why=reply.retrieval_metadata["routing"].get("why"),
        excerpts=reply.excerpts or None,
        computation=reply.computation,
    )


def _action(response: RetrievalResponse, meaning: Meaning) -> NextAction:
    action, packet = response.next_action, response.context_packet
    if action.action not in get_args(Action) or (action.action == "proceed" and not packet.candidates):
        return next_action(ReasonCode.NOTHING_RELEVANT)
    channel = other_channel(meaning.query)
    if channel is None or action.reason_code in (ReasonCode.PROVIDERS_DOWN, ReasonCode.RIVAL_READINGS):
        return action
    settled = settles(packet.findings.excerpts)
    return action if action.action == "proceed" and (settled or channel == ReasonCode.TASK) else next_action(channel)


def _reply(action: NextAction, response: RetrievalResponse, meaning: Meaning, session_id: str) -> PlannerResponse:
    packet, reason = response.context_packet, action.reason_code
    findings, excerpts = packet.findings, _excerpts(packet)
    answer, options = None, []
    if action.action == "proceed":
        text = wording.answer_text(findings, excerpts)
        answer = _answer(findings, excerpts)
    elif action.action == "clarify":
        options = findings.readings or labels_of(findings.rivals)
        text = wording.question_text(reason, findings, excerpts, options, again=meaning.follow_up.asked_back)
    elif action.action == "escalate":
        text = wording.mismatch_text(reason, findings, excerpts)
    else:
        text = wording.fallback_text(reason, packet)
    quoted = [e for e in [*excerpts, findings.superseded] if e and e.text in text and action.action != "fallback"]
    advice = action.suggestion or "Try other words."
    searched = Meaning(findings.searched or meaning.query, meaning.subject)
    return PlannerResponse(
        response_text="\n\n".join([text, *packet.notices]),
        action_taken=action.action,
        branch_code=action.branch_code,
        session_id=session_id,
        suggestions=[] if action.action == "proceed" else [advice],
        candidates_used=len(options or quoted),
        confidence=0.0 if action.action == "fallback" else packet.summary.top_confidence,
        retrieval_metadata={
            "provider": packet.provider,
            "rerank_applied": packet.rerank_applied,
            "routing": response.routing_metadata,
        },
        answer=answer,
        options=options,
        resolved_query=searched.shown,
        sources=sources_of(packet.candidates),
        reason_code=reason,
        calibrated=packet.calibrated,
        embedded_fraction=packet.embedded_fraction,
        unreachable=packet.unreachable,
        excerpts=[excerpt for excerpt in quoted if excerpt.text],
        computation=None if options or action.action == "fallback" else findings.computation,
    )


def _answer(findings: Findings, excerpts: list[Excerpt]) -> str:
    if findings.computation is None:
        return findings.span or findings.short_answer or excerpts[0].text
    listed = [*(excerpt.text for excerpt in excerpts if excerpt.text), *findings.lines]
    return (findings.short_answer or "").rstrip(",") or "\n".join(listed) or findings.computation.description


def _excerpts(packet: ContextPacket) -> list[Excerpt]:
    """Recall's excerpts, or whole passages from a recall that made none."""
    if packet.findings.computation:
        return packet.findings.excerpts
    return packet.findings.excerpts[:_QUOTED] or [
        Excerpt(candidate_id=c.id, text=c.content, origin=c.origin or Origin(title=c.source))
        for c in packet.candidates[:_QUOTED]
    ]


def _everything_cited(packet: ContextPacket) -> list[Source]:
    """A reply may name notes beyond `top_k` or the filters, and a turn is screened by its sources."""
    findings, sources = packet.findings, {source.id: source for source in sources_of(packet.candidates)}
    for e in filter(None, [*findings.excerpts, *findings.rivals, findings.superseded, findings.first_hop]):
        named = Source(id=e.candidate_id, provider=packet.provider, text=e.text, score=0, **dict(e.origin))
        sources.setdefault(named.id, named)
    named_already = {source.path for source in sources.values()}
    used = (path for path in findings.notes_used if path not in named_already)
    return [
        *sources.values(),
        *(Source(id=path, provider=packet.provider, text="", score=0, path=path) for path in used),
    ]
