"""What one provider's notes came to: the product of finding, reading and weighing, which the decision is made from."""

from dataclasses import dataclass, field

from second_brain.contracts import Findings
from second_brain.providers.protocol import SearchResult
from second_brain.recall.assessment import Assessment
from second_brain.recall.confidence.weighing import Objection, weigh
from second_brain.recall.ranking import Ranked


@dataclass(frozen=True)
class Report:
    result: SearchResult
    findings: Findings = field(default_factory=Findings)
    ranked: list[Ranked] = field(default_factory=list)
    fitted: float = 0.0
    objection: Objection | None = None
    assessment: Assessment | None = None
    provider: str = ""

    @property
    def confidence(self) -> float:
        return weigh(self.fitted, self.objection)
