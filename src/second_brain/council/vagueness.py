"""Whether a request needs questions before it can be answered well.

Two small logistic models, fitted by benchmarks/fit_vagueness.py. One counts what a request states: its goal, options,
limits and figures. The other knows the wording of tasks that need none of that, such as "List the moons of Mars".
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

from second_brain.council.cues import phrase_pattern
from second_brain.language.detection import detect_language
from second_brain.language.terms import ENGLISH, count_words, terms

WEIGHTS_FILE = Path(__file__).with_name("vagueness_weights.json")
BIAS = "<bias>"
Features = dict[str, float]
Weights = Mapping[str, Mapping[str, float]]

_FACETS = ("goal", "options", "constraint", "deadline", "budget", "situation")
# Length says nothing beyond this. It is also all there is to go by in other languages.
_FULL_LENGTH = 45
_DECISION = (
    r"we|(?-i:us)|our|(?<!i )should|ought|(?:shall|do|can|could|am) i|whether|decid\w+|decision|choose|torn"
    r"|worth|good idea|makes? sense|thinking (?:of|about)|considering"
    r"|(?:what|which)(?: \w+)?(?: is|'s) (?:the )?(?:best|better|right)"
    r"|^(?:is|are|will|would|does|how to|review|improve|fix|assess|evaluate|rethink)"
)
_FRAGMENT_LENGTH = 4
_SHAPES = {
    "<digit>": r"\d",
    "<year>": r"\b(?:1[5-9]|20)\d\d\b",
    "<name>": r"[a-z,] (?!I\b)[A-Z]",
    "<names>": r"[a-z,] [A-Z]\w+ .{0,80}\b[A-Z]\w",
    "<ends in a name>": r" [A-Z]\w+\W*$",
    "<quoted>": r"""(?:^| )['"“‘]\w""",
    "<question>": r"\?",
    "<sentences>": r"[.?!] [A-Z]",
    "<personal>": r"\b(?:I|[Mm]y|me)\b",
    "<unnamed>": r"\b(?:specific|given|certain|particular|some|local|near|nearby|nearest)\b",
    "<judged>": r"\b(?:best|good|top|popular|effective|suitable|latest|recent|healthy|interesting)\b",
    "<make>": r"(?i)\b(?:plan|create|design|develop|make|write|schedule|organi[sz]e|recommend|suggest|help|set up)\b",
    "<tell>": r"(?i)\b(?:who|when|what is|what's|how many|explain|define|history|calculate|convert|difference)\b",
}


def is_ambiguous(text: str) -> bool:
    """Whether an adviser would have to ask something first."""
    return judge(text, _shipped_weights())


def judge(text: str, weights: Weights) -> bool:
    """`is_ambiguous` under the given weights."""
    if detect_language(text) != ENGLISH:
        return count_words(text) < _FULL_LENGTH
    if _score(stated_features(text), weights["stated"]) < 0:
        return False
    return is_decision(text) or _score(wording_features(text), weights["wording"]) >= 0


def is_decision(text: str) -> bool:
    """A judgement call, or a fragment such as "Rust or Go?". Only what it states can make it clear."""
    length = count_words(text)
    is_bare_choice = length <= 3 * _FRAGMENT_LENGTH and phrase_pattern("or|vs|versus").search(text)
    return bool(length <= _FRAGMENT_LENGTH or is_bare_choice or phrase_pattern(_DECISION).search(text.lstrip()))


def stated_features(text: str) -> Features:
    """None of these falls when words are added, so an answer never makes a decision less clear."""
    found = {facet: float(bool(phrase_pattern(f"<{facet}>").search(text))) for facet in _FACETS}
    figures = min(len(phrase_pattern(r"<number>\w*").findall(text)), 3) / 3
    return found | {"figures": figures, "length": min(count_words(text) / _FULL_LENGTH, 1), BIAS: 1}


def wording_features(text: str) -> Features:
    words = ["<start>", *terms(text)]
    found = dict.fromkeys([*words[1:], *map(" ".join, pairwise(words))], 1.0)
    return found | {name: 2.0 for name, shape in _SHAPES.items() if re.search(shape, text.strip())} | {BIAS: 2}


def _score(features: Features, weights: Mapping[str, float]) -> float:
    return sum(value * weights.get(name, 0) for name, value in features.items())


@cache
def _shipped_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights
