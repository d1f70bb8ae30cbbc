"""`${step_1.result}` in a step's inputs: finding references, and putting values in their place.

A backslash before the dollar makes it plain text. Nothing in `code` is ever a reference. In a step with `for_each`,
`${item}` is the item. `${step_1.rows.*.path}` is the list of every row's path, with or without the star.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from second_brain.contracts.tasks import Step

STEP_ID = r"[\w-]{1,64}"
ITEM = "item"
EVERY = "*"
# `${name[*]}` is a shell's, and stays text.
_PATH = r"(?!\[\*)(?:\.[^.\[\]{}\n]{1,200}+|\[(?:\d{1,9}|\*)\]){0,32}+"
_REFERENCE = re.compile(rf"(?P<escape>\\)?\$\{{(?P<step>{STEP_ID})(?P<path>{_PATH})\}}")

Reference = tuple[str, tuple[str, ...]]
"""A step's id, and the fields to follow in its output."""


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def whole_reference(value: object) -> Reference | None:
    """The reference, if the value is one and nothing else."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return _parsed(match) if match and not match["escape"] else None


def references_in(step: Step) -> list[Reference]:
    """To other steps, from its inputs, `for_each` and `when`."""
    inner = references_among({**step.inputs, "when": step.when})
    to_steps = [each for each in inner if step.for_each is None or each[0] != ITEM]
    return list(dict.fromkeys([*references_among({"for_each": step.for_each}), *to_steps]))


def references_among(inputs: Mapping[str, Any]) -> list[Reference]:
    found: list[Reference] = []

    def collect(text: str) -> None:
        found.extend(_parsed(match) for match in _REFERENCE.finditer(text) if not match["escape"])

    _over_inputs(inputs, collect)
    return list(dict.fromkeys(found))


def spelled(reference: Reference) -> str:
    return "${" + ".".join([reference[0], *reference[1]]) + "}"


def look_up(reference: Reference, outputs: Mapping[str, Any]) -> Any:
    """Raises ValueError, naming the step or field that is missing."""
    step_id, path = reference
    if step_id not in outputs:
        raise ValueError(f"{spelled(reference)}: {step_id} has no output")

    def follow(value: Any, fields: Sequence[str]) -> Any:
        for at, field in enumerate(fields):
            if isinstance(value, Mapping) and field in value:
                value = value[field]
            elif isinstance(value, list | tuple) and not field.isdecimal():
                return [follow(each, fields[at + (field == EVERY) :]) for each in value]
            elif isinstance(value, list | tuple) and int(field) < len(value):
                value = value[int(field)]
            else:
                others = f", only {', '.join(map(str, value))[:200]}" if isinstance(value, Mapping) and value else ""
                holder = "the item" if step_id == ITEM else f"the output of {step_id}"
                raise ValueError(f"{spelled(reference)}: {holder} has no {field!r} there{others}")
        return value

    return follow(outputs[step_id], path)


def resolve(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs with values for references. What a value holds is never read as a reference in its turn.

    Raises:
        ValueError: a step or a field is missing.
    """

    def text_of(match: re.Match[str]) -> str:
        return match[0][1:] if match["escape"] else as_text(look_up(_parsed(match), outputs))

    def resolved(text: str) -> Any:
        whole = whole_reference(text)
        return look_up(whole, outputs) if whole else _REFERENCE.sub(text_of, text)

    return _over_inputs(inputs, resolved)


def inlined(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, Any]:
    """Resolve the references to these outputs alone, so that a later `resolve` leaves their values as they are."""

    def escaped(value: Any) -> Any:
        return _over_text(value, lambda text: _REFERENCE.sub(r"\\\g<0>", text))

    def text_of(match: re.Match[str]) -> Any:
        is_known = not match["escape"] and match["step"] in outputs
        return escaped(as_text(look_up(_parsed(match), outputs))) if is_known else match[0]

    def resolved(text: str) -> Any:
        whole = whole_reference(text)
        return escaped(look_up(whole, outputs)) if whole and whole[0] in outputs else _REFERENCE.sub(text_of, text)

    return _over_inputs(inputs, resolved)


def renamed(inputs: Mapping[str, Any], new_ids: Mapping[str, str]) -> dict[str, Any]:
    def rename(match: re.Match[str]) -> str:
        return match[0] if match["escape"] else "${" + new_ids.get(match["step"], match["step"]) + match["path"] + "}"

    return _over_inputs(inputs, lambda text: _REFERENCE.sub(rename, text))


def rewritten(step: Step, rewrite: Callable[..., dict[str, Any]], by_step: Mapping[str, Any]) -> Step:
    """The step with `inlined` or `renamed` applied to all that can hold a reference."""
    inner = {name: value for name, value in by_step.items() if step.for_each is None or name != ITEM}
    changed = {"inputs": rewrite(step.inputs, inner), **rewrite({"for_each": step.for_each}, by_step)}
    return step.model_copy(update=changed | rewrite({"when": step.when}, inner))


def _parsed(match: re.Match[str]) -> Reference:
    return match["step"], tuple(re.findall(r"[^.\[\]]+", match["path"]))


def _over_inputs(inputs: Mapping[str, Any], change: Callable[[str], Any]) -> dict[str, Any]:
    return {name: value if name == "code" else _over_text(value, change) for name, value in inputs.items()}


def _over_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _over_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_over_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
