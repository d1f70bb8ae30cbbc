"""A run's state, which is what its entries add up to. Nothing here does I/O."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast, get_args

from pydantic import Field, TypeAdapter

from second_brain.contracts.tasks import (
    CheckResult,
    ExecutionPlan,
    PlanChange,
    PlanEffects,
    RunEvent,
    RunStatus,
    Step,
    StepPreview,
    StepReport,
    StepStatus,
    TaskIntent,
    ToolType,
    WrittenFile,
)
from second_brain.index.scope import Scope
from second_brain.tasks.plans.effects import effects_of, widening
from second_brain.tasks.plans.memory import WorkingMemory
from second_brain.tasks.plans.tool_inputs import writes_a_file
from second_brain.tasks.running.nodes import Node, name_in

ROOT = ""
"""Stands for the run itself, where a subplan has the name of its step."""
ENDED = ("succeeded", "failed", "cancelled")
CANCELLED = "Cancelled."
"""Why a step was skipped, if it is to run when the run is reopened."""
REOPENED = "reopened"
SCOPE = TypeAdapter(Scope)
_STEP_STATUSES = {f"step_{status}": status for status in get_args(StepStatus)}


class Entry(RunEvent):
    status: RunStatus | None = None
    """The run's status from here on."""
    data: dict[str, Any] = Field(default_factory=dict)


def step_entry(name: str, status: StepStatus, detail: str = "", output: Any = None) -> Entry:
    return Entry(kind=f"step_{status}", step_id=name, detail=detail, data={"output": output})


class Run:
    """`scope` is what the run may see of the notes, `cited` those that it has seen, `queried` those behind its SQL."""

    def __init__(self, run_id: str, proposal: Entry) -> None:
        self.run_id = run_id
        self.intent = TaskIntent.model_validate(proposal.data["intent"])
        self.workspace = Path(proposal.data["workspace"])
        self.scope = SCOPE.validate_python(proposal.data["scope"])
        self.status: RunStatus = "awaiting_approval"
        self.standing = proposal
        """The entry that set the status."""
        self.entries: list[Entry] = []
        self.plans: dict[str, ExecutionPlan] = {}
        self.nodes: dict[str, Node] = {}
        self.agreed: PlanEffects | None = None
        self.cited: set[str] = set()
        self.queried: set[str] = set()
        self.failures: list[tuple[Step, str]] = []
        self.replans: list[PlanChange] = []
        self.checks: list[CheckResult] = []
        self.files: dict[str, WrittenFile] = {}
        self.deeds: dict[str, list[Any]] = {}
        """The outputs of items that finished in a step that a replan dropped, by `Node.deed`, until they are used."""
        self.failed_criteria: list[str] = []
        """Of every check that has failed, under any of its plans."""
        self.previews: dict[str, StepPreview] = {}
        self._effects: dict[str, PlanEffects] = {}

    def apply(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.cited.update(entry.data.get("cited", ()))
        self.queried.update(entry.data.get("queried", ()))
        if entry.kind in _STEP_STATUSES:
            self._move(self.nodes[entry.step_id or ""], cast(StepStatus, _STEP_STATUSES[entry.kind]), entry)
        elif entry.kind == "repeated":
            self._repeat(self.nodes[entry.step_id or ""], entry.data["items"])
        elif entry.kind == REOPENED:
            self._reopen()
        elif "plan" in entry.data:
            self._adopt(entry.step_id or ROOT, ExecutionPlan.model_validate(entry.data["plan"]), entry.detail)
        elif entry.kind == "approved":
            self.agreed = joined([self.agreed or PlanEffects(), PlanEffects.model_validate(entry.data["effects"])])
        if "checks" in entry.data:
            self.checks = [CheckResult.model_validate(check) for check in entry.data["checks"]]
            self.failed_criteria += [check.criterion for check in self.checks if check.outcome == "failed"]
        if "previews" in entry.data:
            previews = entry.data["previews"].items()
            self.previews = {name_in(entry.step_id or ROOT, name): StepPreview(**each) for name, each in previews}
        if entry.status:
            self.status, self.standing = entry.status, entry

    @property
    def effects(self) -> PlanEffects:
        return joined(self._effects.values())

    @property
    def fingerprint(self) -> str:
        plans = {owner: plan.model_dump(mode="json") for owner, plan in self.plans.items()}
        bound = json.dumps([plans, str(self.workspace), self.effects.model_dump()], sort_keys=True)
        return hashlib.sha256(bound.encode()).hexdigest()

    def widened(self, owner: str | None = None) -> list[str]:
        """What one plan, or all of them, would do beyond what the person agreed to."""
        wanted = self.effects if owner is None else self._effects[owner]
        return widening(wanted, self.agreed) if self.agreed else []

    def nodes_of(self, owner: str) -> list[Node]:
        return [self.nodes[name_in(owner, step.step_id)] for step in self.plans[owner].steps]

    def having(self, *statuses: StepStatus) -> list[Node]:
        return [node for node in self.nodes.values() if node.report.status in statuses]

    def outputs(self, owner: str) -> dict[str, Any]:
        return {n.step.step_id: n.report.output for n in self.nodes_of(owner) if n.report.status == "succeeded"}

    def first_failure(self, owner: str = ROOT) -> Node | None:
        return next((node for node in self.nodes_of(owner) if node.report.status == "failed"), None)

    def depth_of(self, node: Node) -> int:
        return 1 + self.depth_of(self.nodes[node.owner]) if node.owner else 0

    def memory(self) -> WorkingMemory:
        memory = WorkingMemory(outputs=self.outputs(ROOT), failures=[], plan=self.plans[ROOT])
        for step, error in self.failures:
            memory.record_failure(step, error)
        memory.failed_checks = [f"{c.criterion} ({c.detail})" for c in self.checks if c.outcome == "failed"]
        return memory

    def _move(self, node: Node, status: StepStatus, entry: Entry) -> None:
        if status in ("pending", "running"):
            node.attempts += status == "running"
            node.report = StepReport(status=status, started_at=entry.time if status == "running" else None)
            return
        node.report = StepReport(
            status=status,
            output=entry.data.get("output"),
            error=None if status == "succeeded" else entry.detail,
            started_at=node.report.started_at,
            ended_at=entry.time,
        )
        if status == "failed" and node.owner == ROOT and not node.parent:
            self.failures.append((node.step, entry.detail))
        if entry.data.get("done_before"):
            self.deeds[node.deed(self.outputs(node.owner)) or ""].pop(0)
        self._list_file(node)

    def _list_file(self, node: Node) -> None:
        """A step that failed its `expected_output` has written all the same."""
        written, step_id = (node.report.output or {}).get("path"), (node.parent or node).name
        if written and writes_a_file(node.step):
            path = str(self.workspace / written)
            self.files[path] = WrittenFile(path=path, name=written, step_id=step_id)
        elif written and node.step.tool is ToolType.REMEMBER:
            self.files[written] = WrittenFile(path=written, name=None, step_id=step_id)

    def _repeat(self, node: Node, items: list[Any]) -> None:
        node.items = [node.node_for(number, item) for number, item in enumerate(items)]
        self.nodes |= {each.name: each for each in node.items}

    def _reopen(self) -> None:
        """A step that had started is under way again, so that whoever resumes it looks for its checkpoint."""
        for node in self.having("skipped"):
            if node.report.error == CANCELLED:
                started_at = node.report.started_at
                node.report = StepReport(status="running" if started_at else "pending", started_at=started_at)

    def _keep_deeds(self) -> None:
        for node in self.having("succeeded"):
            dropped = node.parent and node.parent.report.status != "succeeded"
            if dropped and (deed := node.deed(self.outputs(node.owner))):
                self.deeds.setdefault(deed, []).append(node.report.output)

    def _adopt(self, owner: str, plan: ExecutionPlan, cause: str) -> None:
        kept: dict[str, Node] = {}
        if owner in self.plans:
            self.replans.append(self._change_to(plan, cause))
            self._keep_deeds()
            finished = self.replans[-1].kept
            kept = {name: node for name, node in self.nodes.items() if re.split(r"[/\[]", name)[0] in finished}
            self.plans = {name: each for name, each in self.plans.items() if name == ROOT or name in kept}
            self._effects = {name: self._effects[name] for name in self.plans}
            self.nodes, self.checks = {}, []
        self.plans[owner], self._effects[owner] = plan, effects_of(plan)
        for number, step in enumerate(plan.steps):
            node = Node(owner, step, f"{self.run_id}.{len(self.entries)}.{number}")
            self.nodes[node.name] = node
        self.nodes |= kept

    def _change_to(self, plan: ExecutionPlan, cause: str) -> PlanChange:
        old = {step.step_id: step for step in self.plans[ROOT].steps}
        new, finished = {step.step_id: step for step in plan.steps}, self.outputs(ROOT)
        return PlanChange(
            cause=cause,
            kept=[name for name in new if name in finished],
            added=[name for name in new if name not in old],
            changed=[name for name in new if name in old and name not in finished and new[name] != old[name]],
            removed=[name for name in old if name not in new],
        )


def joined(parts: Iterable[PlanEffects]) -> PlanEffects:
    whole = PlanEffects().model_dump()
    for part in parts:
        for name, value in part:
            whole[name] = list(dict.fromkeys(whole[name] + value)) if isinstance(value, list) else whole[name] or value
    return PlanEffects(**whole)
