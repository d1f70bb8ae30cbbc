"""Bends the confidence to a person's own questions, with a slope and a shift on its log-odds."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from second_brain.errors import InvalidInputError
from second_brain.evaluation.figures import Answered
from second_brain.evaluation.logistic import fit_logistic
from second_brain.recall.confidence.model import read_calibration
from second_brain.storage.drafts import draft_in

FEWEST_OF_EACH = 5
# Few questions should move the shipped calibration only a little.
_PULL = 2.0


def recalibrate(outcomes: Sequence[Answered], file: Path) -> None:
    """Raises InvalidInputError if there are too few right or wrong replies to learn from."""
    by_setup: dict[str, list[tuple[float, bool]]] = {}
    for outcome in outcomes:
        routing = outcome.reply.retrieval_metadata["routing"]
        if "log_odds" in routing and outcome.question.expect != "rank":
            by_setup.setdefault(routing["setup"], []).append((routing["log_odds"], outcome.right))
    fitted = {}
    for setup, pairs in by_setup.items():
        right = np.array([ok for _, ok in pairs], float)
        if min(right.sum(), len(right) - right.sum()) >= FEWEST_OF_EACH:
            inputs = np.array([(log_odds, 1.0) for log_odds, _ in pairs])
            slope, shift = fit_logistic(inputs, right, prior=np.array([1.0, 0.0]), pull=_PULL)
            fitted[setup] = (max(float(slope), 0.05), float(shift))
    if not fitted:
        raise InvalidInputError(
            f"--fit needs at least {FEWEST_OF_EACH} questions that the notes answer, and as many that they don't."
        )
    with draft_in(file.parent, home=file.parent) as draft:
        calibration = {"format": 1, "setups": read_calibration(file) | fitted}
        draft.write_text(json.dumps(calibration, indent=2), encoding="utf-8")
        draft.replace(file)
