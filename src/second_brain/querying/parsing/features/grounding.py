"""One question on one relation, as every kind of feature needs it."""

from dataclasses import dataclass
from functools import cached_property

from second_brain.querying.parsing.clues import Clues
from second_brain.querying.parsing.conditions import Condition
from second_brain.querying.parsing.links import Links, Used, joined

Features = dict[str, float]


@dataclass
class Grounding:
    links: Links
    conditions: list[Condition]
    clues: Clues

    def __post_init__(self) -> None:
        self.asked, self.relation = self.links.asked, self.links.relation

    @cached_property
    def values(self) -> Used:
        """The words that some condition could account for."""
        return joined(c.used for c in self.conditions if c.fit >= 0.5 and c.kind != "present")

    @cached_property
    def cue_words(self) -> set[int]:
        return self.asked.at(*self.asked.cues)

    @cached_property
    def column_words(self) -> set[int]:
        """Those that spell a column's name."""
        return {at for link in self.links.columns.values() for at, strength in link.used.items() if strength == 1}

    def by_cue(self, name: str) -> Features:
        return {f"{name} cue {cue}": 1 for cue in self.asked.cues}
