"""The one probability of a reply: the fitted one, and what reading has found against answering."""

from dataclasses import dataclass
from typing import Literal

# Below this, nothing found is worth showing.
RELEVANT = 0.2
Ground = Literal["rivals", "unnamed", "person", "dates", "folder", "filters"]


@dataclass(frozen=True)
class Objection:
    ground: Ground
    guesses: int = 1
    """Answering now would be a guess among this many."""
    rules_out: bool = False
    """The words that fit are known to be about something else."""


def weigh(fitted: float, objection: Objection | None) -> float:
    if objection is None:
        return fitted
    return min(fitted / objection.guesses, RELEVANT if objection.rules_out else 1)
