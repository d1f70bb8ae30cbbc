"""`when` and `for_each`: whether a step runs, for which items, and what their outcomes add up to."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from second_brain.contracts.tasks import Step
from second_brain.tasks.plans.bounds import MOST_ITEMS
from second_brain.tasks.plans.references import ITEM, as_text, references_among, resolve
from second_brain.tasks.plans.tool_inputs import is_query_output, writes_a_file
from second_brain.tasks.running.attempts import checked_output, failed
from second_brain.tasks.running.checkpoints import StepResult
from second_brain.tasks.running.nodes import Node

_MOST_CHARACTERS = 20_000_000
_FAILURES_TOLD = 3


def is_wanted(node: Node, outputs: Mapping[str, Any]) -> bool:
    """A `when` about the item is left to each item. Raises ValueError if it leads nowhere."""
    if node.step.when is None or (node.is_repeated and _is_about_the_item(node.step)):
        return True
    value = _value_of(node.step.when, node.values(outputs))
    return bool(value.strip() if isinstance(value, str) else value)


def items_of(node: Node, outputs: Mapping[str, Any]) -> list[Any]:
    """Raises ValueError if they are no list, are too many, or would overwrite one another's file."""
    items = _value_of(node.step.for_each, outputs)
    if not isinstance(items, list):
        raise ValueError(f"for_each needs a list, and {node.step.for_each} is {as_text(items)[:100]!r}.")
    if len(items) > MOST_ITEMS:
        raise ValueError(f"for_each has {len(items):,} items, and may have {MOST_ITEMS:,}. Narrow the list.")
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


def _value_of(written: object, values: Mapping[str, Any]) -> Any:
    value = resolve({"value": written}, values)["value"]
    return value["rows"] if is_query_output(value) else value


def _is_about_the_item(step: Step) -> bool:
    return any(step_id == ITEM for step_id, _ in references_among({"when": step.when}))


def _refuse_a_shared_path(items: list[Node], outputs: Mapping[str, Any]) -> None:
    writers: dict[str, Node] = {}
    for each in items:
        path = None
        # An item whose references lead nowhere fails by itself.
        with suppress(ValueError):
            if is_wanted(each, outputs):
                path = posixpath.normpath(as_text(_value_of(each.step.inputs["path"], each.values(outputs))))
        if path and (first := writers.setdefault(path, each)) is not each:
            raise ValueError(
                f"{first.name} and {each.name} would both write {path!r}. Give each item its own path, or append."
            )
