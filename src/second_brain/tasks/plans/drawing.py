"""Plans and runs as Mermaid and Markdown. Whatever comes from a plan is shown as text, and never takes effect."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from second_brain.contracts.tasks import ExecutionPlan, PlanEffects, RunReport, Step, StepPreview, StepReport
from second_brain.language.markup import inert
from second_brain.tasks.plans.criteria import checks_of, prose_of
from second_brain.tasks.plans.effects import widening
from second_brain.tasks.plans.references import as_text

_LONGEST_OUTPUT = 2000
_MOST_FILES = 20


def mermaid(plan: ExecutionPlan) -> str:
    """Nodes are numbered, since an id such as `end` is one of Mermaid's own words."""
    nodes = {step.step_id: f"n{number}" for number, step in enumerate(plan.steps, 1)}
    lines = ["flowchart TD"]
    for step in plan.steps:
        label = re.sub(r"[^\w-]", lambda match: f"#{ord(match[0])};", step.step_id)
        marks = ", for each item" * (step.for_each is not None) + ", if needed" * (step.when is not None)
        lines.append(f'    {nodes[step.step_id]}["{label}: {step.tool}{marks}"]')
    lines += [f"    {nodes[each]} --> {nodes[step.step_id]}" for step in plan.steps for each in step.dependencies]
    return "\n".join(lines)


def plan_markdown(
    plan: ExecutionPlan,
    effects: PlanEffects,
    previews: Mapping[str, StepPreview] | None = None,
    not_checked: Sequence[str] = (),
) -> str:
    """All that a person agrees to. Nothing of the plan is shortened."""
    count = "1 step" if len(plan.steps) == 1 else f"{len(plan.steps)} steps"
    cost = f" and ${plan.estimated_cost:.4f}" if plan.estimated_cost else ""
    blocks = [f"## Plan: {count}, about {plan.estimated_duration:g} s{cost}"]
    for step in plan.steps:
        blocks += _step_blocks(step)
        blocks += _preview_blocks(previews[step.step_id]) if previews and step.step_id in previews else []
    criteria = [*map(str, checks_of(plan)), *(f"not checked: {prose}" for prose in prose_of(plan))]
    blocks += _listed("Success criteria", criteria)
    blocks += _listed("Not checked", list(not_checked))
    blocks += _listed("It will", widening(effects, PlanEffects()) or ["only read"])
    return "\n\n".join(blocks)


def run_markdown(report: RunReport) -> str:
    verdict = (", verified" if report.verified else ", not verified") if report.status == "succeeded" else ""
    blocks = [f"## Run {report.run_id}: {report.status.replace('_', ' ')}{verdict}"]
    blocks += [f"Goal: {inert(visible(report.goal))}"] if report.goal else []
    blocks.append(f"Workspace: {_span(report.workspace)}")
    blocks += [f"Error: {_span(report.error)}"] if report.error else []
    blocks += ["It was interrupted, and can be resumed."] if report.interrupted else []
    blocks += _listed("Replanned after", [change.cause for change in report.replans])
    if report.status == "awaiting_approval":
        blocks.append(plan_markdown(report.plan, report.effects, report.previews, report.not_checked))
        return "\n\n".join(blocks + _listed("Beyond what was agreed", report.widened))
    for step_id, step in report.steps.items():
        blocks += _outcome_blocks(step_id, step)
    checks = [
        f"{each.outcome}: {each.criterion}" + (f" ({each.detail})" if each.detail else "") for each in report.checks
    ]
    blocks += _listed("Success criteria", checks) + _listed("Not checked", report.not_checked)
    return "\n\n".join(blocks + _file_blocks(report))


def items_tally(step: StepReport) -> str:
    """Such as "200 items: 190 succeeded, 10 pending"."""
    items = step.items or []
    counts = ", ".join(f"{count:,} {status}" for status, count in Counter(item.status for item in items).items())
    return f"{len(items):,} item{'s' * (len(items) != 1)}: {counts}" if items else "no items"


def visible(text: str) -> str:
    """Control codes and marks that reorder text could hide a part of a plan, so they are spelled out."""
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)


def _step_blocks(step: Step) -> list[str]:
    after = f", after {', '.join(map(_span, step.dependencies))}" if step.dependencies else ""
    blocks = [f"### {_span(step.step_id)}: {step.tool}{after}"]
    blocks += [f"Only when {_span(step.when)} is true or not empty."] if step.when else []
    if step.for_each is not None:
        blocks.append(f"Once for each item of {_span(as_text(step.for_each))}.")
    inputs = dict(step.inputs)
    for name, language in (("code", "python"), ("sql", "sql"), ("content", "text")):
        if isinstance(inputs.get(name), str):
            blocks += [f"{name}:", _fenced(inputs.pop(name), language)]
    if inputs:
        blocks.append(_fenced(json.dumps(inputs, ensure_ascii=False, indent=2), "json"))
    if step.expected_output:
        blocks.append(f"Expected: {_span(as_text(step.expected_output))}")
    return blocks


def _preview_blocks(preview: StepPreview) -> list[str]:
    blocks = []
    if (count := preview.row_count) is not None:
        first = f", starting with these {len(preview.rows)}" if count > len(preview.rows) else ""
        blocks.append(f"Tried now, it gives {count:,} row{'s' * (count != 1)}{first}{':' if count else '.'}")
    if preview.rows:
        lines = [list(preview.rows[0]), *(row.values() for row in preview.rows)]
        blocks.append(_fenced("\n".join(" | ".join(map(as_text, line)) for line in lines), "text"))
    blocks += ["Tried now, it gives:", _fenced(preview.text, "text")] if preview.text else []
    return blocks + [_span(notice) for notice in preview.notices]


def _outcome_blocks(step_id: str, step: StepReport) -> list[str]:
    blocks = [f"### {_span(step_id)}: {step.status}"]
    blocks += [] if step.items is None else [items_tally(step)]
    for text in (step.error, None if step.output is None else as_text(step.output)):
        if text:
            blocks.append(_fenced(text[:_LONGEST_OUTPUT] + ("…" if len(text) > _LONGEST_OUTPUT else ""), "text"))
    return blocks


def _file_blocks(report: RunReport) -> list[str]:
    more = len(report.files) - _MOST_FILES
    blocks = _listed("Files written", [file.path for file in report.files[:_MOST_FILES]])
    return blocks + ([f"And {more:,} more, which the report's `files` lists."] if more > 0 else [])


def _listed(heading: str, items: list[str]) -> list[str]:
    return [f"### {heading}", "\n".join(f"- {_span(item)}" for item in items)] if items else []


def _ticks(text: str, fewest: int) -> str:
    """More backticks than the text has in a row, so that it cannot end its own quotation."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(text: str, language: str) -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{visible(text).removesuffix(chr(10))}\n{fence}"


def _span(text: str) -> str:
    ticks, padding = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{padding}{visible(text).replace(chr(10), ' ')}{padding}{ticks}"
