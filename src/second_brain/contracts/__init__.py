"""The Pydantic models that cross package boundaries and reach callers."""

from second_brain.contracts.context_packet import (
    BranchCodes, ConfidenceSummary, ContextCandidate, ContextPacket, Excerpt, Findings, NextAction, ReasonCode,
    RetrievalFilters, RetrievalRequest, RetrievalResponse, RetrievalTrace, TraceStage,
)
from second_brain.contracts.conversation import ConversationState, ConversationTurn, HistoryEntry, PlannerResponse
from second_brain.contracts.library import (
    Check, Checkup, FileRemark, FolderStatus, IndexProgress, IndexStatus, NotePage, SavedNote, SyncReport,
)
from second_brain.contracts.source import Location, Origin, Source

__all__ = [
    "BranchCodes", "Check", "Checkup", "ConfidenceSummary", "ContextCandidate", "ContextPacket", "ConversationState",
    "ConversationTurn", "Excerpt", "FileRemark", "Findings", "FolderStatus", "HistoryEntry", "IndexProgress",
    "IndexStatus", "Location", "NextAction", "NotePage", "Origin", "PlannerResponse", "ReasonCode",
    "RetrievalFilters", "RetrievalRequest", "RetrievalResponse", "RetrievalTrace", "SavedNote", "Source",
    "SyncReport", "TraceStage",
]
