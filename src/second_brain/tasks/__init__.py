"""From a goal to a checked graph of steps, and the running of it."""

from second_brain.tasks.agent import PlannerAgent
from second_brain.tasks.memory import WorkingMemory

__all__ = ["PlannerAgent", "WorkingMemory"]
