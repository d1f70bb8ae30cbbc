"""Tells a request for judgement or for work from a question of fact."""

import re
from collections.abc import Sequence

from second_brain.contracts import Excerpt, ReasonCode

_JUDGEMENT = re.compile(
    r"^(?:should|shall|ought) (?:i|we)\b|\b(?:is|would) it (?:be )?(?:better|wise|worth|smart"
    r"|a (?:good|bad) idea|a mistake)\b"
    r"|\b(?:which|what)(?: \w+){0,2} should (?:i|we) (?:choose|pick|go with|prioriti[sz]e|focus on)\b"
    r"|\bhelp me (?:decide|choose)\b|^(?:do you think|would you recommend) (?:i|we)\b"
    r"|\bwhat would you (?:do|choose|advise)\b"
    r"|\bwhether (?:to|i should|we should)\b.*\bor\b|\bam i right to\b",
    re.IGNORECASE,
)
# "Create a git branch" is how people look things up, so a verb alone is not enough.
_TASK = re.compile(
    r"^(?:please |(?:can|could|would) you (?:please )?)?"
    r"(?:(?:draft|compose|book|schedule|e-?mail|send|total|tally|add up|plan|organi[sz]e) (?:an?|the"
    r"|my|our|me|all|last|this)\b"
    r"|(?:write|make|build|create|generate|prepare|export|convert|compile|turn|put)\b"
    r"(?: me\b|.*\b(?:my|our|for me|csv|spreadsheet|report|file that|script that|list of|summary|letter|email)\b))",
    re.IGNORECASE,
)
_DECISION = r"(?:decid\w+|decision|agreed|chosen?|settled|verdict)\b"
_DECIDED = re.compile(rf"\b{_DECISION}", re.IGNORECASE)
_UNDECIDED = re.compile(
    rf"(?:\b(?:not|no|never|nothing|yet to)|n['’]t) (?:\w+ )?{_DECISION}|\bundecided", re.IGNORECASE
)


def settles(excerpts: Sequence[Excerpt]) -> bool:
    """Notes on the topic do not settle "should we?". A recorded decision or a rule does, unless said to be open."""
    recorded = any(_DECIDED.search(f"{e.label} {e.text}") or "should" in e.text for e in excerpts[:1])
    return recorded and not any(_UNDECIDED.search(excerpt.text) for excerpt in excerpts)


def other_channel(query: str) -> ReasonCode | None:
    if _JUDGEMENT.search(query):
        return ReasonCode.JUDGEMENT_CALL
    return ReasonCode.TASK if _TASK.search(query) else None
