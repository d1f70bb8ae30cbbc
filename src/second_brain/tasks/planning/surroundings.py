"""What the planner may know about the person's notes, history and set-up."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from second_brain.contracts.source import Source
from second_brain.contracts.tasks import RunReport, ToolType


@dataclass(frozen=True)
class Surroundings:
    """
    Attributes:
        notes: the passages that bear on a goal. They are shown to a model, so private ones must be left out.
        past_runs: the runs whose goals were like this one.
        step_seconds: how long a tool's steps have taken; None without history.
        cost_of: US dollars for so many input and output tokens; None when the price is unknown.
    """

    notes: Callable[[str], Sequence[Source]] = lambda goal: ()
    past_runs: Callable[[str], Sequence[RunReport]] = lambda goal: ()
    step_seconds: Callable[[ToolType], float | None] = lambda tool: None
    cost_of: Callable[[int, int], float | None] = lambda input_tokens, output_tokens: None
    mcp_servers: Collection[str] = ()
    has_model: bool = False
    sandbox: str = "monty"
