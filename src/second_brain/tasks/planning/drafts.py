"""A plan as a chat model writes it. Structured output closes every object, so free-form ones travel as JSON text."""

import logging
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from second_brain.contracts.base import Contract
from second_brain.contracts.tasks import ToolType
from second_brain.tasks.plans.plan_file import parse_json
from second_brain.tasks.plans.references import as_text

logger = logging.getLogger(__name__)

# A server that ignores the schema lets its model send the object itself.
_JsonText = Annotated[
    str,
    BeforeValidator(lambda value: "" if value is None else as_text(value)),
    Field(description="A JSON object, as text."),
]


class DraftStep(Contract):
    step_id: str
    tool: str
    inputs: _JsonText
    expected_output: _JsonText = "{}"
    timeout: float = 300
    dependencies: list[str] = Field(default_factory=list)
    for_each: _JsonText = Field("", description="A reference, or a JSON list as text. Empty to run once.")
    when: _JsonText = Field("", description="A reference. Empty to run always.")


class Draft(Contract):
    steps: list[DraftStep]
    success_criteria: _JsonText = "{}"
    declined: str = Field("", description="Why no plan can reach the goal. Empty if there are steps.")
    missing: list[str] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _declining_needs_no_steps(cls, fields: Any) -> Any:
        return {"steps": [], **fields} if isinstance(fields, dict) and fields.get("declined") else fields

    def unpacked(self) -> tuple[dict[str, Any], list[str]]:
        """The plan's fields, and the places where the JSON text is malformed."""
        if self.declined.strip() and not self.steps:
            return {"declined": self.declined, "missing": self.missing}, []
        malformed = []

        def unpack(text: str, place: str) -> Any:
            try:
                return parse_json(text.strip() or "{}")
            except ValueError as error:
                malformed.append(f"{place} is not valid JSON: {error}")
                return {}

        def repetition(step: DraftStep) -> Any:
            text = step.for_each.strip()
            return unpack(text, f"{step.step_id}: for_each") if text.startswith("[") else text or None

        steps = [
            step.model_dump()
            | {
                "tool": _known_tool(step),
                "inputs": unpack(step.inputs, f"{step.step_id}: inputs"),
                "expected_output": unpack(step.expected_output, f"{step.step_id}: expected_output"),
                "for_each": repetition(step),
                "when": step.when.strip() or None,
            }
            for step in self.steps
        ]
        return {"steps": steps, "success_criteria": unpack(self.success_criteria, "success_criteria")}, malformed


def _known_tool(step: DraftStep) -> ToolType:
    try:
        return ToolType(step.tool.strip().lower())
    except ValueError:
        logger.warning("Step %.64r has the unknown tool %.64r, and becomes code_exec.", step.step_id, step.tool)
        return ToolType.CODE_EXEC
