"""From an untrusted draft to a plan that can run, or to everything that is wrong with it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from second_brain.contracts.tasks import ExecutionPlan, Step
from second_brain.errors import InvalidPlanError, describe_problems
from second_brain.tasks.planning.declining import raise_if_declined
from second_brain.tasks.planning.optimising import critical_path_seconds, expected_cost, merged
from second_brain.tasks.planning.replanning import finished_steps, repetition_problems, with_outputs_inlined
from second_brain.tasks.planning.step_rules import reference_problem, step_problems
from second_brain.tasks.planning.surroundings import Surroundings
from second_brain.tasks.plans.bounds import MOST_STEPS, bounds_problem, short_line
from second_brain.tasks.plans.constraints import Constraints
from second_brain.tasks.plans.criteria import OutputCheck, parse_check
from second_brain.tasks.plans.graph import dependency_problems, with_implied_dependencies
from second_brain.tasks.plans.memory import WorkingMemory
from second_brain.tasks.plans.references import STEP_ID, references_in

M = TypeVar("M", bound=BaseModel)

_MOST_PROBLEMS = 200


def checked_plan(
    draft: Mapping[str, Any] | ExecutionPlan,
    constraints: Mapping[str, Any] | None = None,
    *,
    surroundings: Surroundings | None = None,
    memory: WorkingMemory | None = None,
    failed_step: Step | None = None,
) -> ExecutionPlan:
    """Validate, add the dependencies that references imply, merge identical reads, and estimate.

    With `memory` the result is the whole plan, its finished steps as they were. Constraints and estimates are then
    for the steps that remain.

    Raises:
        InvalidPlanError: with every problem.
        InvalidInputError: a constraint is itself wrong.
        GoalDeclinedError: the draft declines the goal.
    """
    raise_if_declined(draft)
    limits, memory = Constraints.of(constraints), memory or WorkingMemory()
    fields = _bounded(draft)
    problems: list[str] = []
    frame = _parsed(ExecutionPlan, {**fields, "steps": []}, "", problems) or ExecutionPlan(steps=[])
    ids, drafted = _parsed_steps(fields["steps"], problems)

    finished = finished_steps(memory)
    if memory.failed_checks and memory.plan and not frame.success_criteria.get("checks"):
        frame.success_criteria = memory.plan.success_criteria
    by_id: dict[str, Step | None] = {**dict.fromkeys(ids), **{step.step_id: step for step in drafted}, **finished}
    known = {*by_id, *memory.outputs}
    remaining = [with_implied_dependencies(step, known) for step in drafted if step.step_id not in finished]
    checks = frame.success_criteria.get("checks", [])
    if not by_id and not problems:
        problems.append("steps: a plan needs at least one step")
    if memory.failed_checks and memory.plan and not remaining and checks == memory.plan.success_criteria["checks"]:
        problems.append("steps: nothing is new, so the check would fail again; give new work new ids")
    graph_problems = [*_id_problems(ids), *dependency_problems(remaining, known)]
    problems += graph_problems
    problems += _problems_within(remaining, by_id, memory, surroundings)
    problems += _check_problems(checks, by_id, memory)
    failed = failed_step and with_implied_dependencies(failed_step, known)
    problems += repetition_problems(
        [*(step for step in drafted if step.step_id in finished), *remaining], memory, failed
    )

    plan = frame.model_copy(update={"steps": [*finished.values(), *remaining]})
    if not problems:
        if not known <= by_id.keys():
            # The values may break rules that the references kept, such as the one for paths.
            plan.steps = [with_outputs_inlined(step, memory, by_id) for step in plan.steps]
            plan = checked_plan(plan, surroundings=surroundings)
        plan = merged(plan, finished)
        remaining = [step for step in plan.steps if step.step_id not in finished]
    surroundings = surroundings or Surroundings()
    plan.estimated_duration = 0 if graph_problems else critical_path_seconds(remaining, surroundings)
    plan.estimated_cost = expected_cost(remaining, surroundings)
    problems += limits.broken_by(remaining, plan.estimated_duration, plan.estimated_cost)
    if problems:
        raise InvalidPlanError([short_line(problem) for problem in list(dict.fromkeys(problems))[:_MOST_PROBLEMS]])
    if memory.plan:
        plan.task_id = memory.plan.task_id
    return plan


def _bounded(draft: object) -> Mapping[str, Any]:
    if isinstance(draft, ExecutionPlan):
        draft = dict(draft)
    if not isinstance(draft, Mapping) or not isinstance(draft.get("steps"), list | tuple):
        raise InvalidPlanError(['steps: a plan is an object with a list of "steps"'])
    if len(draft["steps"]) > MOST_STEPS:
        raise InvalidPlanError([f"steps: there are {len(draft['steps']):,}, and a plan may have {MOST_STEPS:,}"])
    fields = {**draft, "steps": [dict(step) if isinstance(step, Step) else step for step in draft["steps"]]}
    if problem := bounds_problem(fields):
        raise InvalidPlanError([problem])
    return fields


def _parsed(model: type[M], fields: Mapping[str, Any], place: str, problems: list[str]) -> M | None:
    """Wrong fields are reported and left out, so that the rest can still be checked."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        errors = error.errors()
    problems += [place + describe_problems([each]) for each in errors]
    wrong = {each["loc"][0] for each in errors}
    try:
        return model.model_validate({name: value for name, value in fields.items() if name not in wrong})
    except ValidationError:
        return None


def _parsed_steps(drafts: Sequence[object], problems: list[str]) -> tuple[list[str], list[Step]]:
    """Every id that was given, and the steps that could be read."""
    ids, steps = [], []
    for at, fields in enumerate(drafts):
        if not isinstance(fields, Mapping):
            problems.append(f"steps[{at}]: a step is an object with step_id, tool and inputs")
            continue
        place = f"steps[{at}]."
        if isinstance(step_id := fields.get("step_id"), str):
            ids.append(step_id)
            place = f"{step_id[:64]}: {place}"
        if step := _parsed(Step, fields, place, problems):
            steps.append(step)
    return ids, steps


def _id_problems(ids: Iterable[str]) -> Iterator[str]:
    for step_id, count in Counter(ids).items():
        if not re.fullmatch(STEP_ID, step_id):
            yield f"{step_id[:64]!r}: a step_id is 1 to 64 letters, digits, _ or -"
        if count > 1:
            yield f"{step_id}: duplicate step_id, used by {count} steps"


def _problems_within(
    steps: Iterable[Step], by_id: Mapping[str, Step | None], memory: WorkingMemory, surroundings: Surroundings | None
) -> Iterator[str]:
    for step in steps:
        references = (reference_problem(reference, by_id, memory.outputs) for reference in references_in(step))
        for problem in (*step_problems(step, surroundings), *filter(None, references)):
            yield f"{step.step_id}: {problem}"


def _check_problems(checks: object, by_id: Mapping[str, Step | None], memory: WorkingMemory) -> Iterator[str]:
    if not isinstance(checks, list):
        yield "success_criteria.checks: must be a list"
        return
    for at, fields in enumerate(checks):
        try:
            check = parse_check(fields)
        except ValueError as error:
            yield f"success_criteria.checks[{at}]: {error}"
            continue
        if isinstance(check, OutputCheck) and (problem := reference_problem(check.reference, by_id, memory.outputs)):
            yield f"success_criteria.checks[{at}]: {problem}"
