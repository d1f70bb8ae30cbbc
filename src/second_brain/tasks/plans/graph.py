"""Steps as a graph: its faults, and an order to walk it in."""

from collections.abc import Collection, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from second_brain.contracts.tasks import Step
from second_brain.tasks.plans.references import references_in


def with_implied_dependencies(step: Step, known: Collection[str]) -> Step:
    referred_to = [step_id for step_id, _ in references_in(step) if step_id in known]
    return step.model_copy(update={"dependencies": list(dict.fromkeys([*step.dependencies, *referred_to]))})


def dependency_problems(steps: Sequence[Step], known: Collection[str]) -> Iterator[str]:
    for step in steps:
        for dependency in step.dependencies:
            if dependency == step.step_id:
                yield f"{step.step_id}: depends on itself"
            elif dependency not in known:
                yield f"{step.step_id}: depends on the unknown step {dependency!r}"
    graph = {step.step_id: [each for each in step.dependencies if each != step.step_id] for step in steps}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1]
        yield f"circular dependency: {' -> '.join(cycle)}"
        for step_id in cycle[1:]:
            del graph[step_id]


def in_order(steps: Sequence[Step]) -> list[Step]:
    """Each after its dependencies. The steps must have no cycle."""
    by_id = {step.step_id: step for step in steps}
    sorter = TopologicalSorter[str](dict.fromkeys(by_id, ()))
    for step in steps:
        sorter.add(step.step_id, *(each for each in step.dependencies if each in by_id))
    return [by_id[step_id] for step_id in sorter.static_order()]
