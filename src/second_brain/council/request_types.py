"""The kinds of request that the council tells apart, by the words in request_types.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from second_brain.council.cues import find_cues

GENERAL = "general"


@dataclass(frozen=True)
class RequestType:
    """`sphere` is "work", "life" or "any". A cue counts twice as much as a hint."""

    name: str
    about: str
    sphere: str
    cues: list[str]
    hints: list[str]


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
REQUEST_TYPES = {name: RequestType(name, **table) for name, table in _TABLES.items()}


def classify(request: str) -> tuple[RequestType, list[str]]:
    """The type with the most evidence, the earlier one on a tie, and the words that showed it."""
    best, best_words, best_score = REQUEST_TYPES[GENERAL], list[str](), 0
    for kind in REQUEST_TYPES.values():
        cues, hints = find_cues(request, kind.cues), find_cues(request, kind.hints)
        if (score := 2 * len(cues) + len(hints)) > best_score:
            best, best_words, best_score = kind, list(dict.fromkeys(cues + hints)), score
    return best, best_words
