"""What a tool says when it needs the person, and not the agent, to reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Form:
    """`fields` are JSON Schema properties. Calling the tool with `resume` alone gives its result and does no harm."""

    message: str
    fields: dict[str, dict[str, Any]]
    resume: Arguments


@dataclass(frozen=True)
class Dialogue:
    """How a tool's result becomes a form, and what the person made of the form becomes the next call."""

    form_for: Callable[[Mapping[str, Any]], Form | None]
    """Gives None when the result needs nothing of the person."""
    move_for: Callable[[Mapping[str, Any] | None], Arguments]
    """Takes the filled fields, or None if the form was declined, and gives the arguments to add to `resume`."""
    continues_in: Callable[..., dict[str, Any]] | None = None
    """The method that takes `resume` and the move in the tool's place, when the agent must have no way to make it."""
    is_under_way: Callable[[Mapping[str, Any]], bool] = lambda result: False
    """Whether the call has used up its time, so that asking for the whole state would make the host wait again."""
