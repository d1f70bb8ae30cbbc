"""Conversations and replies."""

import uuid
from typing import Any, Literal

from pydantic import Field

from second_brain.contracts.base import Contract, Text, utc_now
from second_brain.contracts.context_packet import BranchCodes, Excerpt, ReasonCode, RetrievalFilters
from second_brain.contracts.source import Source
from second_brain.contracts.tables import Computation

Action = Literal["proceed", "clarify", "fallback", "escalate"]


class ConversationTurn(Contract):
    """A question keeps its `filters`, and a reply the fields after that one. Older turns have none of them."""

    role: Literal["user", "assistant"]
    content: Text
    timestamp: str = Field(default_factory=utc_now)
    branch_code: str | None = None
    action_taken: str | None = None
    sources: list[Source] | None = None
    options: list[str] | None = None
    filters: RetrievalFilters | None = None
    confidence: float | None = None
    calibrated: bool | None = None
    reason_code: str | None = None
    embedded_fraction: float | None = None
    resolved_query: str | None = None
    why: list[dict[str, Any]] | None = Field(None, description="The signals that moved the confidence most.")
    excerpts: list[Excerpt] | None = None
    computation: Computation | None = None


class ConversationState(Contract):
    session_id: Text = Field(default_factory=lambda: str(uuid.uuid4()), min_length=1, max_length=200)
    turns: list[ConversationTurn] = Field(default_factory=list)
    created_at: str = Field(default_factory=utc_now)
    last_active: str = Field(default_factory=utc_now)
    metadata: dict[str, Any] = Field(default_factory=dict)


class PlannerResponse(Contract):
    """A reply. `confidence` is the probability that answering now would be right."""

    response_text: str
    action_taken: Action
    branch_code: BranchCodes
    session_id: str
    suggestions: list[str] = Field(default_factory=list)
    candidates_used: int = 0
    confidence: float = Field(0.0, ge=0, le=1)
    retrieval_metadata: dict[str, Any] = Field(default_factory=dict)
    answer: str | None = None
    options: list[str] = Field(default_factory=list)
    resolved_query: str = ""
    sources: list[Source] = Field(default_factory=list)
    reason_code: ReasonCode | None = None
    calibrated: bool = False
    embedded_fraction: float = 1.0
    unreachable: list[str] = Field(default_factory=list)
    excerpts: list[Excerpt] = Field(default_factory=list, description="What `response_text` quotes, in its order.")
    computation: Computation | None = None


class HistoryEntry(Contract):
    """One line of `brain history`."""

    id: str
    kind: str = "conversation"
    title: str
    last_active: str
    turns: int
