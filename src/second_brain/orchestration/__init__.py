"""The chat Planner: what the person meant, the conversation, and the wording of the reply."""

from second_brain.orchestration.planner import Planner

__all__ = ["Planner"]
