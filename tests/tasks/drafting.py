"""Short ways to write a draft plan."""

import pytest

from second_brain import InvalidPlanError
from second_brain.tasks.planning.validation import checked_plan


def step(step_id, tool, inputs, after=(), **more):
    return {"step_id": step_id, "tool": tool, "inputs": inputs, "dependencies": list(after), **more}


def code(step_id, source="1", after=(), **more):
    return step(step_id, "code_exec", {"code": source}, after, **more)


def ask(step_id, query="When does the lease end?", after=(), **more):
    return step(step_id, "research", {"query": query}, after, **more)


def file(step_id, path, after=(), **inputs):
    return step(step_id, "filesystem", {"path": path, **inputs}, after)


def draft(*steps, **criteria):
    return {"steps": list(steps), "success_criteria": criteria}


def problems_of(plan, *arguments, **options):
    with pytest.raises(InvalidPlanError) as refused:
        checked_plan(plan, *arguments, **options)
    return refused.value.problems
