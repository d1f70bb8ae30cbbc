"""The rules for a plan that follows a failure: finished work stays, and what failed is not tried unchanged."""

from collections.abc import Collection, Iterator, Sequence

from second_brain.contracts.tasks import Step, ToolType
from second_brain.tasks.plans.memory import WorkingMemory
from second_brain.tasks.plans.references import inlined, rewritten
from second_brain.tasks.plans.tool_inputs import writes_a_file


def finished_steps(memory: WorkingMemory) -> dict[str, Step]:
    return {step.step_id: step for step in (memory.plan.steps if memory.plan else ()) if step.step_id in memory.outputs}


def repetition_problems(steps: Sequence[Step], memory: WorkingMemory, failed_step: Step | None) -> Iterator[str]:
    finished = finished_steps(memory)
    failed = [step for step, _ in memory.failures] + ([failed_step] if failed_step else [])
    planned = {step.step_id: step for step in memory.plan.steps} if memory.plan else {}
    for step in steps:
        if step.step_id in finished:
            if not _does_the_same(step, finished[step.step_id]):
                yield f"{step.step_id}: it has finished and cannot change; give new work a new id"
        elif twin := next((each for each in failed if _is_unchanged(step, each)), None):
            yield f"{step.step_id}: repeats the failed step {twin.step_id} unchanged; do it another way"
        elif _changes_something(step) and not _does_the_same(step, planned.get(step.step_id)):
            for done in finished.values():
                if _does_the_same(step, done):
                    yield f"{step.step_id}: repeats {done.step_id}, which has finished; leave it out"


def with_outputs_inlined(step: Step, memory: WorkingMemory, present: Collection[str]) -> Step:
    """Outputs whose steps are not in the plan become literal values, so that the plan stands alone."""
    absent = {step_id: output for step_id, output in memory.outputs.items() if step_id not in present}
    if not absent:
        return step
    dependencies = [each for each in step.dependencies if each not in absent]
    return rewritten(step, inlined, absent).model_copy(update={"dependencies": dependencies})


def _does_the_same(step: Step, other: Step | None) -> bool:
    parts = ("tool", "inputs", "for_each", "when")
    return other is not None and all(getattr(step, part) == getattr(other, part) for part in parts)


def _is_unchanged(step: Step, failed: Step) -> bool:
    """More time, another expectation or a new step to wait for may each be the cure."""
    return (
        _does_the_same(step, failed)
        and step.timeout <= failed.timeout
        and step.expected_output == failed.expected_output
        and set(step.dependencies) <= set(failed.dependencies)
    )


def _changes_something(step: Step) -> bool:
    return writes_a_file(step) or step.tool in (ToolType.REMEMBER, ToolType.MCP)
