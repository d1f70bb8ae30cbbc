"""The numbers that recall is tuned by."""

from dataclasses import dataclass
from pathlib import Path

# Below this confidence the notes are said to lack the answer, and below the second if no note has a thing asked about.
# benchmarks/fit_answers.py counts the answerable questions that this denies.
RELEVANT = 0.08
RELEVANT_THOUGH_UNMENTIONED = 0.27


@dataclass(frozen=True)
class Ranking:
    """Weights beside a keyword score of about 0 to 1. benchmarks/tune_ranking.py compares alternatives."""

    similarity: float = 1.8
    multilingual_similarity: float = 0.9
    sentence: float = 0.3
    context: float = 0.8
    subject: float = 0.4
    period: float = 0.5
    self_report: float = 0.5
    reranker: float = 0.15


@dataclass(frozen=True)
class Cascade:
    """How far reranking goes: a first round, then two at a time while the next is within reach of the best."""

    first_round: int = 2
    most: int = 8
    reach: float = 0.4
    doubt: float = 0.08
    """How much further the reach goes for each logit that the best one lacks."""


# Words and meaning rank transcripts, follow-ups and a half-made index less well, which leaves the reranker more to do.
WIDE = Cascade(first_round=4, most=12, reach=0.8, doubt=0.15)
THOROUGH = Cascade(first_round=24, most=24)


@dataclass(frozen=True)
class RecallConfig:
    """`calibration` is a file that `brain eval --fit` wrote, and `date_order` is the setting of that name."""

    calibration: Path | None = None
    date_order: str | None = None
