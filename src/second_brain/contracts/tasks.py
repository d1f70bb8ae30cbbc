"""Goals, plans and runs."""

import uuid
from collections.abc import Collection
from enum import StrEnum
from typing import Any, Literal

from pydantic import ConfigDict, Field

from second_brain.contracts.base import Contract, Text, utc_now
from second_brain.contracts.tables import Cell

RunStatus = Literal["awaiting_approval", "running", "awaiting_replan", "succeeded", "failed", "cancelled"]
StepStatus = Literal["pending", "running", "succeeded", "failed", "skipped", "unknown"]


class ToolType(StrEnum):
    RESEARCH = "research"
    CODE_EXEC = "code_exec"
    FILESYSTEM = "filesystem"
    WRITE = "write"
    COUNCIL = "council"
    REMEMBER = "remember"
    SUBPLAN = "subplan"
    MCP = "mcp"
    QUERY = "query"
    READ_NOTE = "read_note"


class TaskIntent(Contract):
    goal: Text = Field(max_length=4000)
    context: dict[str, Any] | Text = Field(default_factory=dict)
    constraints: dict[str, Any] = Field(
        default_factory=dict, description="max_steps, allowed_tools, max_seconds and max_cost are enforced."
    )
    user_id: str = "local"
    task_id: str = Field(default_factory=lambda: str(uuid.uuid4()))


def _is_unset(value: object) -> bool:
    return value is None


class Step(Contract):
    model_config = ConfigDict(extra="forbid")

    step_id: str
    tool: ToolType
    inputs: dict[str, Any]
    expected_output: dict[str, Any] = Field(default_factory=dict, description="A JSON Schema.")
    timeout: float = Field(300, gt=0, le=86_400, description="In seconds.")
    dependencies: list[str] = Field(default_factory=list)
    # Left out when not set, so that a plan without them keeps the fingerprint under which it was shown.
    for_each: list[Any] | str | None = Field(
        None, exclude_if=_is_unset, description="A list, or a reference to one. The step runs once for each ${item}."
    )
    when: str | None = Field(
        None, exclude_if=_is_unset, description="A reference. If it is false or empty, the step is skipped."
    )


class ExecutionPlan(Contract):
    model_config = ConfigDict(extra="forbid")

    schema_version: Literal["v1"] = "v1"
    task_id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    steps: list[Step]
    success_criteria: dict[str, Any] = Field(
        default_factory=dict, description="Runnable checks under `checks`; lists of prose under any other key."
    )
    estimated_duration: float = Field(0, ge=0, description="In seconds.")
    estimated_cost: float = Field(0, ge=0, description="In US dollars.")

    def get_ready_steps(self, completed_ids: Collection[str]) -> list[Step]:
        """The unfinished steps whose dependencies are all complete."""
        done = set(completed_ids)
        return [step for step in self.steps if step.step_id not in done and done.issuperset(step.dependencies)]


class PlanEffects(Contract):
    """What a plan may do beyond reading. This is what a person agrees to."""

    writes: list[str] = Field(default_factory=list, description="Paths or patterns in the workspace.")
    calls: list[str] = Field(default_factory=list, description="MCP tools, as server/tool.")
    remembers: bool = False
    uses_model: bool = False
    runs_code: bool = False


class StepPreview(Contract):
    """What a step that only reads notes gave when it was tried, before the run. Long values are cut."""

    row_count: int | None = Field(None, description="Of a query.")
    rows: list[dict[str, Cell]] = Field(default_factory=list, description="The first few.")
    text: str = Field("", description="The start of a note, or of an answer.")
    notices: list[str] = Field(default_factory=list)


class PlanReview(Contract):
    """A `brief` to draft from, the `problems` of a draft, a valid `plan`, or the `reason` why there can be none."""

    status: Literal["awaiting_draft", "invalid", "valid", "declined"]
    brief: str | None = None
    problems: list[str] = Field(default_factory=list)
    plan: ExecutionPlan | None = None
    effects: PlanEffects | None = None
    previews: dict[str, StepPreview] = Field(default_factory=dict, description="By step id.")
    not_checked: list[str] = Field(default_factory=list, description="What the plan's checks leave open.")
    reason: str | None = Field(None, description="Why the goal was declined.")
    missing: list[str] = Field(default_factory=list, description="What a declined goal would need.")
    display_markdown: str = ""


class ItemReport(Contract):
    """One item of a step with `for_each`. Its output is among the step's."""

    label: str = Field(description="The item, shortened.")
    status: StepStatus = "pending"
    error: str | None = None


class StepReport(Contract):
    status: StepStatus = "pending"
    output: Any = None
    error: str | None = None
    started_at: str | None = None
    ended_at: str | None = None
    items: list[ItemReport] | None = Field(None, exclude_if=_is_unset, description="Of a step with `for_each`.")


class WrittenFile(Contract):
    path: str = Field(description="Absolute.")
    name: str | None = Field(description="Relative to the workspace. None for a note saved in the inbox.")
    step_id: str = Field(description="The last step that wrote to it.")


class CheckResult(Contract):
    criterion: str
    outcome: Literal["passed", "failed", "unchecked"]
    detail: str = ""


class PlanChange(Contract):
    """What one replan did, by step id."""

    cause: str
    kept: list[str] = Field(default_factory=list)
    added: list[str] = Field(default_factory=list)
    changed: list[str] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)


class RunEvent(Contract):
    """One line of a run's audit trail."""

    time: str = Field(default_factory=utc_now)
    kind: str
    step_id: str | None = None
    detail: str = ""


class RunReport(Contract):
    """`verified` means that every check passed, one could have shown a wrong result, and nothing was unsure or cut."""

    run_id: str
    status: RunStatus
    verified: bool = False
    goal: str = ""
    plan: ExecutionPlan
    workspace: str
    effects: PlanEffects
    fingerprint: str = Field(description="Of this plan, workspace and effects. An approval has to name it.")
    widened: list[str] = Field(default_factory=list, description="Effects beyond what was agreed so far.")
    steps: dict[str, StepReport] = Field(default_factory=dict)
    files: list[WrittenFile] = Field(default_factory=list, description="Written so far, by any of its plans.")
    checks: list[CheckResult] = Field(default_factory=list)
    not_checked: list[str] = Field(default_factory=list, description="What the checks leave open, in words.")
    previews: dict[str, StepPreview] = Field(default_factory=dict, description="By step id, while it awaits approval.")
    replans: list[PlanChange] = Field(default_factory=list)
    interrupted: bool = Field(False, description="It is running, but no process is at work on it: resume it.")
    error: str | None = None
    brief: str | None = Field(None, description="While it awaits a replan or a subplan: what to draft from.")
    audit: list[RunEvent] = Field(default_factory=list)
    display_markdown: str = ""
