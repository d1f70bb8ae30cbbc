"""How well a question set was answered."""

from pydantic import Field

from second_brain.contracts.base import Contract


class ReliabilityBin(Contract):
    """The replies whose confidence is from `low` up to the next tenth."""

    low: float
    replies: int
    confidence: float
    right: float


class SetScore(Contract):
    name: str
    questions: int
    figures: dict[str, float] = Field(description="docs/evaluation.md defines each.")
    reliability: list[ReliabilityBin]
    mistakes: list[str] = Field(default_factory=list, description="The questions that were handled wrongly.")


class Evaluation(Contract):
    sets: list[SetScore]
    calibration: str | None = Field(None, description="The file that a recalibration was written to.")
