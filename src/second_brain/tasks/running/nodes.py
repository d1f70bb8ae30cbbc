"""A step as it stands in a run, and the values that it is given."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from second_brain.contracts.tasks import Step, StepReport, ToolType
from second_brain.tasks.plans.references import ITEM, as_text, resolve
from second_brain.tasks.plans.tool_inputs import file_action

_LONGEST_LABEL = 80


def name_in(owner: str, step_id: str) -> str:
    return f"{owner}/{step_id}" if owner else step_id


@dataclass(eq=False)
class Node:
    """A step of the plan or of a subplan, or one item of a repeated step, and how far it has come."""

    owner: str
    step: Step
    key: str
    attempts: int = 0
    report: StepReport = field(default_factory=StepReport)
    items: "list[Node] | None" = None
    """Of a repeated step, once its list is known."""
    parent: "Node | None" = None
    item: Any = None

    @property
    def name(self) -> str:
        return name_in(self.owner, self.step.step_id)

    @property
    def attempt_id(self) -> str:
        return f"{self.key}.{self.attempts}"

    @property
    def is_repeated(self) -> bool:
        return self.step.for_each is not None

    @property
    def is_subplan(self) -> bool:
        return self.step.tool is ToolType.SUBPLAN and not self.is_repeated

    @property
    def has_parts(self) -> bool:
        """Whether other nodes do its work."""
        return self.is_repeated or self.is_subplan

    @property
    def appends(self) -> bool:
        return self.step.tool is ToolType.FILESYSTEM and file_action(self.step.inputs) == "append"

    @property
    def label(self) -> str:
        """An item in a few words."""
        text = ", ".join(map(as_text, self.item.values())) if isinstance(self.item, Mapping) else as_text(self.item)
        return text if len(text) <= _LONGEST_LABEL else f"{text[:30]}…{text[31 - _LONGEST_LABEL :]}"

    def node_for(self, number: int, item: Any) -> "Node":
        """No step_id has brackets, so an item's name is no step's."""
        step_id = f"{self.step.step_id}[{number}]"
        once = self.step.model_copy(update={"step_id": step_id, "for_each": None, "expected_output": {}})
        return Node(self.owner, once, f"{self.key}i{number}", parent=self, item=item)

    def values(self, outputs: Mapping[str, Any]) -> Mapping[str, Any]:
        """What its references stand for, given the outputs of its plan."""
        return {**outputs, ITEM: self.item} if self.parent else outputs

    def deed(self, outputs: Mapping[str, Any]) -> str | None:
        """What it does, if doing that twice would show or cost. Raises ValueError if a reference leads nowhere."""
        lasting = (ToolType.MCP, ToolType.REMEMBER, ToolType.WRITE, ToolType.COUNCIL)
        if self.step.tool not in lasting and not self.appends:
            return None
        return json.dumps([self.step.tool, resolve(self.step.inputs, self.values(outputs))], sort_keys=True)
