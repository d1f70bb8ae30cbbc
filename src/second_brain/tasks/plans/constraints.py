"""The limits that a `TaskIntent` may set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from pydantic import Field, ValidationError

from second_brain.contracts.base import Contract
from second_brain.contracts.tasks import Step, ToolType
from second_brain.errors import InvalidInputError, describe_problems


class Constraints(Contract):
    """Any other key is shown to the model, and not enforced."""

    max_steps: int | None = Field(None, ge=1)
    allowed_tools: list[ToolType] | None = Field(None, min_length=1)
    max_seconds: float | None = Field(None, gt=0)
    max_cost: float | None = Field(None, ge=0)

    @classmethod
    def of(cls, constraints: Mapping[str, Any] | None) -> Self:
        """Raises InvalidInputError, naming the constraint."""
        try:
            return cls.model_validate(constraints or {})
        except ValidationError as error:
            raise InvalidInputError(f"Wrong constraint: {describe_problems(error.errors())}") from None

    def broken_by(self, steps: Sequence[Step], seconds: float, cost: float) -> Iterator[str]:
        if self.max_steps and len(steps) > self.max_steps:
            yield f"the plan has {len(steps)} steps, and max_steps is {self.max_steps}"
        for step in steps:
            if self.allowed_tools and step.tool not in self.allowed_tools:
                yield f"{step.step_id}: {step.tool} is not in allowed_tools ({', '.join(self.allowed_tools)})"
        if self.max_seconds and seconds > self.max_seconds:
            yield f"the plan would take about {seconds:g} s, and max_seconds is {self.max_seconds:g}"
        if self.max_cost is not None and cost > self.max_cost:
            yield f"the plan would cost about ${cost:g}, and max_cost is ${self.max_cost:g}"
