"""From a goal to a checked graph of steps, and the running of it."""

from second_brain.tasks.planning.agent import PlannerAgent
from second_brain.tasks.plans.memory import WorkingMemory

__all__ = ["PlannerAgent", "WorkingMemory"]
