"""Turns signals into a probability, with a logistic model for each way of searching."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from second_brain.errors import SettingsError
from second_brain.recall.confidence.signals import Signals

Profile = Literal["keywords", "fast", "foreign", "reranked", "read"]
WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Estimate:
    profile: Profile
    signals: Signals
    contributions: dict[str, float]
    """What each signal adds to the log-odds."""
    log_odds: float
    """Before the person's own recalibration."""
    probability: float
    recalibrated: bool


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(min(log_odds, 30), -30)))


@cache
def _shipped_weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["profiles"])


class ConfidenceModel:
    def __init__(self, calibration: Path | None = None) -> None:
        self._calibration = calibration

    def estimate(self, profile: Profile, signals: Signals, setup: str) -> Estimate:
        """`setup` names the mode and the models, which is what a recalibration holds for."""
        weights = _shipped_weights()[profile]
        contributions = {name: weights[name] * value for name, value in signals.items() if name in weights}
        log_odds = weights["bias"] + sum(contributions.values())
        fitted = read_calibration(self._calibration).get(setup)
        slope, shift = fitted or (1.0, 0.0)
        return Estimate(profile, signals, contributions, log_odds, sigmoid(slope * log_odds + shift), bool(fitted))


def read_calibration(file: Path | None) -> dict[str, tuple[float, float]]:
    """Slope and shift by setup. Raises SettingsError if the file is not one that `brain eval --fit` wrote."""
    if file is None or not file.exists():
        return {}
    try:
        setups = json.loads(file.read_text(encoding="utf-8"))["setups"]
        return {setup: (float(slope), float(shift)) for setup, (slope, shift) in setups.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SettingsError(f"{file} is not a calibration. Delete it, or run `brain eval --fit` again.") from error
