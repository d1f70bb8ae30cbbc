"""How likely a turn is to lean on the conversation, by a logistic model that benchmarks/fit_leaning.py fits."""

import json
from functools import cache
from pathlib import Path

from second_brain.language.phrasing import bare, loose_pronoun, names_in, subject_words, tokens, unnamed_things
from second_brain.recall.confidence.model import sigmoid
from second_brain.recall.fitted import Weights

WEIGHTS_FILE = Path(__file__).with_suffix(".json")


def leaning_of(turn: str) -> float:
    return sigmoid(_weights().score(features_of(turn)))


def features_of(turn: str) -> dict[str, float]:
    """Its form and its small words. What it is about plays no part."""
    own, words = subject_words(turn), [bare(token[0]) for token in tokens(turn) if token[0][0].isalpha()]
    small = {f"has {word}": 1.0 for word in words if word not in own}
    return small | {
        f"starts {''.join(words[:1])}": 1.0,
        "short": 2 / max(len(own), 1),
        "pronoun": float(bool(loose_pronoun(turn))),
        "unnamed": float(bool(unnamed_things(turn))),
        "names": float(bool(names_in(turn))),
        "keywords": float(not small),
    }


@cache
def _weights() -> Weights:
    return Weights(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))
