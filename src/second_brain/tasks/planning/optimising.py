"""Merges the steps of a valid plan that do the same reading, and estimates time and cost."""

import json
import logging
from collections.abc import Collection, Sequence
from typing import Any

from second_brain.contracts.tasks import ExecutionPlan, Step, ToolType
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.plans.criteria import OutputCheck, parse_check
from second_brain.tasks.plans.graph import in_order
from second_brain.tasks.plans.references import references_in, renamed, rewritten
from second_brain.tasks.plans.tool_inputs import writes_a_file

# Guesses, which measured history replaces.
_SECONDS = {
    ToolType.RESEARCH: 1.0,
    ToolType.CODE_EXEC: 0.5,
    ToolType.FILESYSTEM: 0.1,
    ToolType.WRITE: 15.0,
    ToolType.COUNCIL: 90.0,
    ToolType.REMEMBER: 0.5,
    ToolType.SUBPLAN: 45.0,
    ToolType.MCP: 5.0,
    ToolType.QUERY: 0.2,
    ToolType.READ_NOTE: 0.1,
}
# Expected tokens in and out, before the step's own inputs.
_TOKENS = {ToolType.WRITE: (200, 800), ToolType.COUNCIL: (30_000, 5000), ToolType.SUBPLAN: (4000, 1200)}
_TOKENS_PER_REFERENCE = 600
_CHARACTERS_PER_TOKEN = 4
_USUAL_ITEMS = 10

logger = logging.getLogger(__name__)


def only_reads(step: Step) -> bool:
    """Code is left out: it may read the clock or draw random numbers, so that two runs of it differ."""
    reads_notes = step.tool in (ToolType.RESEARCH, ToolType.QUERY, ToolType.READ_NOTE)
    return reads_notes or (step.tool is ToolType.FILESYSTEM and not writes_a_file(step))


def merged(plan: ExecutionPlan, finished: Collection[str]) -> ExecutionPlan:
    """Identical reads become one, if they also wait for the same steps: a write may lie between them otherwise."""
    tolerant = _may_find_nothing(plan.steps)
    first: dict[str, str] = {}
    new_ids: dict[str, str] = {}
    for step in in_order(plan.steps):
        if only_reads(step) and step.step_id not in finished:
            same = _redirected(step, new_ids)
            traits = [same.tool, same.inputs, same.expected_output, same.timeout, sorted(same.dependencies)]
            traits += [same.for_each, same.when]
            twin = first.setdefault(json.dumps([*traits, step.step_id in tolerant], sort_keys=True), step.step_id)
            if twin != step.step_id:
                logger.info("Merged %s into %s, which does the same reading.", step.step_id, twin)
                new_ids[step.step_id] = twin
    if not new_ids:
        return plan
    criteria = dict(plan.success_criteria)
    if "checks" in criteria:
        criteria["checks"] = [_redirected_check(check, new_ids) for check in criteria["checks"]]
    steps = [_redirected(step, new_ids) for step in plan.steps if step.step_id not in new_ids]
    return plan.model_copy(update={"steps": steps, "success_criteria": criteria})


def critical_path_seconds(steps: Sequence[Step], surroundings: Surroundings) -> float:
    measured = {tool: surroundings.step_seconds(tool) for tool in {step.tool for step in steps}}
    ends: dict[str, float] = {}
    for step in in_order(steps):
        seconds = measured[step.tool]
        start = max((ends.get(each, 0) for each in step.dependencies), default=0)
        ends[step.step_id] = start + _uses(step) * min(
            _SECONDS[step.tool] if seconds is None else seconds, step.timeout
        )
    return round(max(ends.values(), default=0), 3)


def expected_cost(steps: Sequence[Step], surroundings: Surroundings) -> float:
    """In US dollars; 0 when the price is unknown."""
    cost = 0.0
    for step in steps:
        if step.tool in _TOKENS:
            read, written = _TOKENS[step.tool]
            read += len(json.dumps(step.inputs)) // _CHARACTERS_PER_TOKEN
            read += _TOKENS_PER_REFERENCE * len(references_in(step))
            cost += _uses(step) * (surroundings.cost_of(read, written) or 0)
    return round(cost, 6)


def _uses(step: Step) -> int:
    """How often its tool is used. Items are timed one after another, since cores and a model's places are few."""
    if step.for_each is None:
        return 1
    return len(step.for_each) if isinstance(step.for_each, list) else _USUAL_ITEMS


def _may_find_nothing(steps: Sequence[Step]) -> set[str]:
    """Research that others wait for without using its answer. Merged with some that must answer, it could stop them."""
    awaited = {each for step in steps for each in step.dependencies}
    used = {step_id for step in steps for step_id, path in references_in(step) if path[:1] in ((), ("answer",))}
    return {step.step_id for step in steps if step.tool is ToolType.RESEARCH} & (awaited - used)


def _redirected(step: Step, new_ids: dict[str, str]) -> Step:
    dependencies = list(dict.fromkeys(new_ids.get(each, each) for each in step.dependencies))
    return rewritten(step, renamed, new_ids).model_copy(update={"dependencies": dependencies})


def _redirected_check(check: dict[str, Any], new_ids: dict[str, str]) -> dict[str, Any]:
    parsed = parse_check(check)
    if not isinstance(parsed, OutputCheck):
        return check
    step_id, path = parsed.reference
    return check | {"output": ".".join([new_ids[step_id], *path])} if step_id in new_ids else check
