"""Wiring: the only place that chooses implementations."""

from second_brain.deps.parts import Parts as Parts
from second_brain.deps.parts import PathName as PathName
from second_brain.deps.parts import create_conversation_store, create_planner

__all__ = ["create_conversation_store", "create_planner"]
