"""The numbers that recall is tuned by."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Ranking:
    """Weights beside a keyword score of about 0 to 1. benchmarks/tune_ranking.py compares alternatives."""

    similarity: float = 1.8
    multilingual_similarity: float = 0.9
    sentence: float = 0.3
    context: float = 0.7
    period: float = 0.5
    speaker: float = 0.2
    self_report: float = 0.5
    definition: float = 0.4
    example: float = 0.3
    neighbour: float = 0.4
    same_note: float = 2.0
    reranker: float = 0.15
    first_round: int = 4
    """Passages reranked at first. Later ones are reranked while within `reach` of the best."""
    most_reranked: int = 12
    reach: float = 0.8


@dataclass(frozen=True)
class RecallConfig:
    """`calibration` is a file that `brain eval --fit` wrote, and `date_order` is the setting of that name."""

    calibration: Path | None = None
    date_order: str | None = None
