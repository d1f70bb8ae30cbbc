"""What a run has done so far, for planning the rest of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from second_brain.contracts.tasks import ExecutionPlan, Step


class Failure(NamedTuple):
    step: Step
    error: str


@dataclass
class WorkingMemory:
    """
    Attributes:
        outputs: of the finished steps, by id.
        failures: each failed step with its error, oldest first.
        plan: the plan being run. Without it, a new plan gets the outputs that it refers to as literal values.
        replans: how many new plans `PlannerAgent.replan` has made from this memory.
        failed_checks: those that have just failed, each with what it found, when every step has finished.
    """

    outputs: dict[str, Any] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    plan: ExecutionPlan | None = None
    replans: int = 0
    failed_checks: list[str] = field(default_factory=list)

    def record_output(self, step_id: str, output: Any) -> None:
        self.outputs[step_id] = output

    def record_failure(self, step: Step, error: str | BaseException) -> None:
        failure = Failure(step, str(error))
        if failure not in self.failures:
            self.failures.append(failure)
