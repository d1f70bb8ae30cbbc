"""Recall: asks a provider, ranks its passages, reads the best, and says how sure it is and what to do."""

from second_brain.recall.orchestrator import RecallOrchestrator
from second_brain.recall.settings import RecallConfig

__all__ = ["RecallConfig", "RecallOrchestrator"]
