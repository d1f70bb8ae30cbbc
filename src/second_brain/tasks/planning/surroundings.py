"""What the planner may know about the person's notes, history and set-up."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from second_brain.contracts.base import Contract
from second_brain.contracts.source import Source
from second_brain.contracts.tasks import RunReport, ToolType


@dataclass(frozen=True)
class Surroundings:
    """
    Attributes:
        notes: the passages that bear on a goal. They are shown to a model, so private ones must be left out.
        tables: those that bear on a goal, given the notes that do, described with sample values.
        read: takes the inputs of a step that only reads notes, and gives its output. Without it no step is tried.
        has_host: whether a caller will draft the subplans that no chat model can.
        past_runs: the runs whose goals were like this one.
        step_seconds: how long a tool's steps have taken; None without history.
        cost_of: US dollars for so many input and output tokens; None when the price is unknown.
    """

    notes: Callable[[str], Sequence[Source]] = lambda goal: ()
    tables: Callable[[str, Sequence[Source]], Sequence[Mapping[str, Any]]] = lambda goal, notes: ()
    read: Callable[[Contract], dict[str, Any]] | None = None
    past_runs: Callable[[str], Sequence[RunReport]] = lambda goal: ()
    step_seconds: Callable[[ToolType], float | None] = lambda tool: None
    cost_of: Callable[[int, int], float | None] = lambda input_tokens, output_tokens: None
    mcp_servers: Collection[str] = ()
    has_model: bool = False
    has_host: bool = False
    sandbox: str = "monty"

    def lacks_model_for(self, tool: ToolType) -> bool:
        needs_one = tool in (ToolType.WRITE, ToolType.COUNCIL) or (tool is ToolType.SUBPLAN and not self.has_host)
        return needs_one and not self.has_model
