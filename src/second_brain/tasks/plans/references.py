"""`${step_1.result}` in a step's inputs: finding references, and putting values in their place.

A backslash before the dollar makes it plain text. Nothing in `code` is ever a reference.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from second_brain.contracts.tasks import Step

STEP_ID = r"[\w-]{1,64}"
_REFERENCE = re.compile(
    rf"(?P<escape>\\)?\$\{{(?P<step>{STEP_ID})(?P<path>(?:\.[^.\[\]{{}}\n]{{1,200}}+|\[\d{{1,9}}\]){{0,32}}+)\}}"
)

Reference = tuple[str, tuple[str, ...]]
"""A step's id, and the fields to follow in its output."""


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def whole_reference(value: object) -> Reference | None:
    """The reference, if the value is one and nothing else."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return _parsed(match) if match and not match["escape"] else None


def references_in(step: Step) -> list[Reference]:
    found: list[Reference] = []

    def collect(text: str) -> None:
        found.extend(_parsed(match) for match in _REFERENCE.finditer(text) if not match["escape"])

    _over_inputs(step.inputs, collect)
    return list(dict.fromkeys(found))


def spelled(reference: Reference) -> str:
    return "${" + ".".join([reference[0], *reference[1]]) + "}"


def look_up(reference: Reference, outputs: Mapping[str, Any]) -> Any:
    """Raises ValueError, naming the step or field that is missing."""
    step_id, path = reference
    if step_id not in outputs:
        raise ValueError(f"{spelled(reference)}: {step_id} has no output")
    value = outputs[step_id]
    for field in path:
        if isinstance(value, Mapping) and field in value:
            value = value[field]
        elif isinstance(value, list | tuple) and field.isdecimal() and int(field) < len(value):
            value = value[int(field)]
        else:
            others = f", only {', '.join(map(str, value))[:200]}" if isinstance(value, Mapping) and value else ""
            raise ValueError(f"{spelled(reference)}: the output of {step_id} has no {field!r} there{others}")
    return value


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
