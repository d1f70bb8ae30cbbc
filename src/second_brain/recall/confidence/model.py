"""Turns signals into a probability, with one logistic model."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

from second_brain.encoders.network import Floats
from second_brain.errors import SettingsError
from second_brain.recall.confidence.signals import Signals
from second_brain.recall.fitted import Weights


@dataclass(frozen=True)
class Estimate:
    """The chance that the words shown answer the question. Nothing changes it afterwards."""

    probability: float
    calibrated: bool = False
    setup: str = ""
    """The mode and the models, which is what a recalibration holds for."""
    log_odds: float = 0.0
    """Before the person's own recalibration."""
    signals: Signals = field(default_factory=dict)
    effects: Signals = field(default_factory=dict)
    """What each signal adds to the log-odds."""


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(min(log_odds, 30), -30)))


def estimate(
    weights: Weights, signals: Signals, states: Floats | None, setup: str, as_fitted: bool, calibration: Path | None
) -> Estimate:
    own = read_calibration(calibration).get(setup)
    (slope, shift), log_odds = own or (1.0, 0.0), weights.score(signals, states)
    probability = sigmoid(slope * log_odds + shift)
    return Estimate(probability, as_fitted or bool(own), setup, log_odds, signals, weights.effects(signals, states))


def read_calibration(file: Path | None) -> dict[str, tuple[float, float]]:
    """Slope and shift by setup. Raises SettingsError if the file is not one that `brain eval --fit` wrote."""
    if file is None or not file.exists():
        return {}
    try:
        setups = json.loads(file.read_text(encoding="utf-8"))["setups"]
        return {setup: (float(slope), float(shift)) for setup, (slope, shift) in setups.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SettingsError(f"{file} is not a calibration. Delete it, or run `brain eval --fit` again.") from error
