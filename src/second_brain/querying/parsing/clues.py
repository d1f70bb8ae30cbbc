"""What search and reading have found out about a question before it is parsed."""

from dataclasses import dataclass
from functools import cached_property

from second_brain.querying.parsing.asked import stems_of


@dataclass(frozen=True)
class Quotation:
    """What search and reading would answer with, which is one more reading."""

    text: str = ""
    log_odds: float = -5.0
    kind: str = "prose"
    """Also `row`, `property` and `task`."""
    path: str = ""
    line: int = 0
    title: str = ""

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*map(stems_of, f"{self.title} {self.text}".split()))


@dataclass(frozen=True)
class Clues:
    quotation: Quotation
    notes: tuple[str, ...]
    """The paths of the best passages, in order."""
    unknown: frozenset[str]
    """The question's words that no note has."""
