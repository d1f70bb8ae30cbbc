"""The weights that benchmarks/fit_answers.py fits, for each way of searching."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from second_brain.encoders.network import Floats

Profile = Literal["keywords", "vectors", "reranked", "english", "multilingual"]
"""What ranked the passages: words, also meaning, also some reranker, or one of the two whose states are understood."""
WEIGHTS_FILE = Path(__file__).with_name("fitted.json")


@dataclass(frozen=True)
class Weights:
    """A linear model of named numbers and, for some profiles, of the reranker's states."""

    named: Mapping[str, float]
    states: Floats | None = None

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Weights":
        return cls(data["named"], np.array(data["states"], np.float32) if "states" in data else None)

    def effects(self, values: Mapping[str, float], states: Floats | None = None) -> dict[str, float]:
        """What each value adds. Among the named, `states` is what centres the effect of those."""
        effects = {name: self.named[name] * value for name, value in values.items() if name in self.named}
        if self.states is not None and states is not None:
            effects["states"] = float(self.states @ states) + self.named.get("states", 0)
        return effects

    def score(self, values: Mapping[str, float], states: Floats | None = None) -> float:
        return self.named.get("bias", 0) + sum(self.effects(values, states).values())


Models = Mapping[str, Weights]
"""A profile's `picker` and `confidence`, and `read`, the confidence once the reader was asked."""


@cache
def shipped(profile: Profile) -> Models:
    models = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["profiles"][profile]
    return {name: Weights.of(model) for name, model in models.items()}
