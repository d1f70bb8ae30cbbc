"""Answers from your own notes, with sources and an honest probability."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from second_brain.brain import Brain
    from second_brain.config import Settings
    from second_brain.contracts import (
        BranchCodes,
        Check,
        Checkup,
        ConfidenceSummary,
        ContextCandidate,
        ContextPacket,
        ConversationState,
        ConversationTurn,
        Evaluation,
        Excerpt,
        FileRemark,
        Findings,
        FolderStatus,
        FollowUp,
        HistoryEntry,
        IndexProgress,
        IndexStatus,
        Location,
        NextAction,
        NotePage,
        Origin,
        PlannerResponse,
        ReasonCode,
        ReliabilityBin,
        RetrievalFilters,
        RetrievalRequest,
        RetrievalResponse,
        RetrievalTrace,
        SavedNote,
        SetScore,
        Source,
        SyncReport,
        TraceStage,
    )
    from second_brain.deps import create_conversation_store, create_planner
    from second_brain.errors import (
        BrainError,
        InvalidInputError,
        ModelUnavailableError,
        NotFoundError,
        SettingsError,
        StorageError,
    )
    from second_brain.mcp_server import MCPServer, chat_tool, get_mcp_server
    from second_brain.orchestration import Planner
    from second_brain.recall import RecallConfig, RecallOrchestrator
    from second_brain.services import ConversationStore, TraceCollector

__all__ = [
    "Brain",
    "BrainError",
    "BranchCodes",
    "Check",
    "Checkup",
    "ConfidenceSummary",
    "ContextCandidate",
    "ContextPacket",
    "ConversationState",
    "ConversationStore",
    "ConversationTurn",
    "Evaluation",
    "Excerpt",
    "FileRemark",
    "Findings",
    "FolderStatus",
    "FollowUp",
    "HistoryEntry",
    "IndexProgress",
    "IndexStatus",
    "InvalidInputError",
    "Location",
    "MCPServer",
    "ModelUnavailableError",
    "NextAction",
    "NotFoundError",
    "NotePage",
    "Origin",
    "Planner",
    "PlannerResponse",
    "ReasonCode",
    "RecallConfig",
    "RecallOrchestrator",
    "ReliabilityBin",
    "RetrievalFilters",
    "RetrievalRequest",
    "RetrievalResponse",
    "RetrievalTrace",
    "SavedNote",
    "SetScore",
    "Settings",
    "SettingsError",
    "Source",
    "StorageError",
    "SyncReport",
    "TraceCollector",
    "TraceStage",
    "chat_tool",
    "create_conversation_store",
    "create_planner",
    "get_mcp_server",
]

# The lightest first: a name is imported only when it is used, which keeps `brain --help` quick.
_MODULES = ("errors", "config", "contracts", "services", "recall", "orchestration", "deps", "brain", "mcp_server")


def __getattr__(name: str) -> Any:
    for module in (import_module(f"{__name__}.{part}") for part in _MODULES if name in __all__):
        if name in module.__all__:
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
