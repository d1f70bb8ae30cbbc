"""A run as a caller gets it."""

from second_brain.contracts.tasks import ExecutionPlan, ItemReport, RunEvent, RunReport, Step, StepReport
from second_brain.tasks.plans.drawing import run_markdown
from second_brain.tasks.plans.plan_file import is_a_goal
from second_brain.tasks.plans.verdict import verdict_on
from second_brain.tasks.running.nodes import Node, name_in
from second_brain.tasks.running.record import ROOT, Run


def report_of(run: Run, *, at_work: bool) -> RunReport:
    plan, ended = _with_subplans(run), sorted(run.having("succeeded"), key=lambda node: node.report.ended_at or "")
    verdict = verdict_on(
        plan,
        {node.name: node.report.output for node in ended},
        has_goal=is_a_goal(run.intent.goal),
        skipped={node.name for node in run.having("skipped")},
        failed_before=run.failed_criteria,
    )
    report = RunReport(
        run_id=run.run_id,
        status=run.status,
        verified=run.status == "succeeded" and not verdict.bars,
        goal=run.intent.goal,
        plan=plan,
        workspace=str(run.workspace),
        effects=run.effects,
        fingerprint=run.fingerprint,
        widened=run.widened(),
        steps={node.name: _with_items(node) for node in _steps_of(run)},
        files=list(run.files.values()),
        checks=run.checks,
        not_checked=verdict.not_checked if run.status in ("awaiting_approval", "succeeded") else [],
        previews=run.previews if run.status == "awaiting_approval" else {},
        replans=list(run.replans),
        interrupted=run.status == "running" and not at_work,
        error=run.standing.data.get("error"),
        brief=run.standing.data.get("brief"),
        audit=[RunEvent(time=e.time, kind=e.kind, step_id=e.step_id, detail=e.detail) for e in run.entries],
    )
    report.display_markdown = run_markdown(report)
    return report


def _steps_of(run: Run) -> list[Node]:
    return [node for node in run.nodes.values() if not node.parent]


def _with_items(node: Node) -> StepReport:
    """A repeated step is `unknown` while an item is, since that is where a front door looks for what to ask."""
    if node.items is None:
        return node.report
    items = [ItemReport(label=each.label, status=each.report.status, error=each.report.error) for each in node.items]
    report = node.report.model_copy(update={"items": items})
    if cut_off := next((each for each in items if each.status == "unknown"), None):
        report.status, report.error = "unknown", f"Item {cut_off.label}: {cut_off.error}"
    return report


def _with_subplans(run: Run) -> ExecutionPlan:
    """A person who is asked about a subplan has to see its steps, so they are listed as `outer/inner`."""
    return run.plans[ROOT].model_copy(update={"steps": [_as_listed(run, node) for node in _steps_of(run)]})


def _as_listed(run: Run, node: Node) -> Step:
    if node.owner == ROOT:
        return node.step
    before = [name_in(node.owner, step_id) for step_id in node.step.dependencies]
    before = before or _as_listed(run, run.nodes[node.owner]).dependencies
    return node.step.model_copy(update={"step_id": node.name, "dependencies": before})
