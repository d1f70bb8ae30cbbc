"""What one provider's notes came to: the product of finding, reading and weighing, which the decision is made from."""

from dataclasses import dataclass, field
from typing import Literal

from second_brain.contracts import Findings
from second_brain.providers.protocol import SearchResult
from second_brain.recall.confidence.model import Estimate
from second_brain.recall.ranking import Ranked
from second_brain.recall.reading.units import Unit

Objection = Literal["rivals", "readings", "unnamed", "person", "dates", "folder", "filters"]
"""A cause not to answer that the person can be told of, whatever the confidence."""


@dataclass(frozen=True)
class Report:
    result: SearchResult
    findings: Findings = field(default_factory=Findings)
    ranked: list[Ranked] = field(default_factory=list)
    estimate: Estimate = field(default_factory=lambda: Estimate(0.0))
    objection: Objection | None = None
    reranked: bool = False
    provider: str = ""
    key: Unit | None = None
    """The likeliest of the words that are quoted."""

    @property
    def confidence(self) -> float:
        return self.estimate.probability
