"""What `when` and `for_each` come to, read the same way in a trial and in a run."""

from collections.abc import Mapping
from typing import Any

from second_brain.contracts.tasks import Step
from second_brain.tasks.plans.bounds import MOST_ITEMS
from second_brain.tasks.plans.graph import in_order
from second_brain.tasks.plans.references import EVERY, as_text, references_in, resolve, whole_reference
from second_brain.tasks.plans.tool_inputs import is_query_output


def condition_holds(step: Step, values: Mapping[str, Any]) -> bool:
    """Raises ValueError if its `when` leads nowhere."""
    value = step.when is None or value_of(step.when, values)
    return bool(value.strip() if isinstance(value, str) else value)


def items_for(step: Step, outputs: Mapping[str, Any]) -> list[Any]:
    """Raises ValueError if they are no list, or are too many."""
    items = value_of(step.for_each, outputs)
    if not isinstance(items, list):
        raise ValueError(f"for_each needs a list, and {step.for_each} is {as_text(items)[:100]!r}.")
    if len(items) > MOST_ITEMS:
        raise ValueError(f"for_each has {len(items):,} items, and may have {MOST_ITEMS:,}. Narrow the list.")
    return items


def value_of(written: object, values: Mapping[str, Any]) -> Any:
    value = resolve({"value": written}, values)["value"]
    return value["rows"] if is_query_output(value) else value


def answer_is_used(asking: str, steps: list[Step]) -> bool:
    """Whether a step would use that research step's answer even if nothing was found."""
    guarded, guards = set[str](), [(asking, (field,)) for field in ("found", "sure")]
    for step in in_order(steps):
        if whole_reference(step.when) in guards or guarded.intersection(step.dependencies):
            guarded.add(step.step_id)
        elif any(step_id == asking and _holds_the_answer(path) for step_id, path in references_in(step)):
            return True
    return False


def _holds_the_answer(path: tuple[str, ...]) -> bool:
    fields = [field for field in path if field not in ("items", EVERY) and not field.isdecimal()]
    return fields[:1] in ([], ["answer"])
