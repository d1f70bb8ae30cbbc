"""`when` and `for_each`: whether a step runs, for which items, and what their outcomes add up to."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from second_brain.contracts.tasks import Step
from second_brain.tasks.plans.conditions import condition_holds, items_for, value_of
from second_brain.tasks.plans.references import ITEM, as_text, references_among
from second_brain.tasks.plans.tool_inputs import writes_a_file
from second_brain.tasks.running.attempts import checked_output, failed
from second_brain.tasks.running.checkpoints import StepResult
from second_brain.tasks.running.nodes import Node

_MOST_CHARACTERS = 20_000_000
_FAILURES_TOLD = 3


def is_wanted(node: Node, outputs: Mapping[str, Any]) -> bool:
    """A `when` about the item is left to each item. Raises ValueError if it leads nowhere."""
    return (node.is_repeated and _is_about_the_item(node.step)) or condition_holds(node.step, node.values(outputs))


def items_of(node: Node, outputs: Mapping[str, Any]) -> list[Any]:
    """Raises ValueError if they are no list, are too many, or would overwrite one another's file."""
    items = items_for(node.step, outputs)
    if writes_a_file(node.step) and not node.appends:
        _refuse_a_shared_path([node.node_for(number, item) for number, item in enumerate(items)], outputs)
    return items


def outcome_of_items(node: Node) -> StepResult:
    """Once all have ended. One that `when` skipped has no output, and is left out."""
    items = node.items or []
    if lost := [each for each in items if each.report.status == "failed"]:
        told = " ".join(f"{each.name} ({each.label}): {each.report.error}" for each in lost[:_FAILURES_TOLD])
        return failed(f"{len(lost):,} of {len(items):,} items failed. {told}")
    outputs = [each.report.output for each in items if each.report.status == "succeeded"]
    if sum(len(as_text(output)) for output in outputs) > _MOST_CHARACTERS:
        return failed(f"The items' outputs are over the limit of {_MOST_CHARACTERS:,} characters.")
    return checked_output(node.step, {"items": outputs})


def _is_about_the_item(step: Step) -> bool:
    return any(step_id == ITEM for step_id, _ in references_among({"when": step.when}))


def _refuse_a_shared_path(items: list[Node], outputs: Mapping[str, Any]) -> None:
    writers: dict[str, Node] = {}
    for each in items:
        path = None
        # An item whose references lead nowhere fails by itself.
        with suppress(ValueError):
            if is_wanted(each, outputs):
                path = posixpath.normpath(as_text(value_of(each.step.inputs["path"], each.values(outputs))))
        if path and (first := writers.setdefault(path, each)) is not each:
            raise ValueError(
                f"{first.name} and {each.name} would both write {path!r}. Give each item its own path, or append."
            )
