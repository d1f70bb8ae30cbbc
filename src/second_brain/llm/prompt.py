"""What a chat model is asked, and what comes back. Importing this loads no model library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    """The user's message is `material`, then `task`. Material is dropped from its end to fit a small context."""

    system: str
    task: str
    material: Sequence[str] = ()
    most_output_tokens: int = 2000
    abridgeable: Sequence[str] = ()
    """Lines of the task that must all be seen, but whose ends a small context may cut, the longest first."""


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cut_off: bool
    refused: bool = False
    thought: bool = False


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars; None when the price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        cost = None if self.cost is None and other.cost is None else (self.cost or 0) + (other.cost or 0)
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens, cost)


@dataclass(frozen=True)
class Completion(Generic[T]):
    value: T
    usage: Usage
    material_dropped: int = 0
    """How many pieces at the end of the material the model never saw."""
