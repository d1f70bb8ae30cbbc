"""Offering alternatives, and understanding which one was picked."""

import re
from collections import Counter
from collections.abc import Sequence

from second_brain.contracts import ConversationTurn, Excerpt
from second_brain.language.phrasing import subject_words
from second_brain.language.terms import fold, stem, terms
from second_brain.recall.citation import option_labels

_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "former": 1, "one": 1, "two": 2, "three": 3}
_BY_NUMBER = re.compile(
    r"(?:i meant? |it's |its )?(?:the |option |number |no\.? ?|#)?"
    rf"(\d|{'|'.join(_ORDINALS)}|last|latter)(?:st|nd|rd|th)?(?: one| option| note)?(?:,? please)?"
)
_LISTED = re.compile(r"^ *\d\. (.+)$", re.MULTILINE)
_CHOOSING_WORDS = frozenset({"one", "mean", "meant", "option"})
_MOST_CHOOSING_WORDS = 4


def labels_of(notes: Sequence[Excerpt]) -> list[str]:
    """Each note's shortest label that no other has."""
    labels = [option_labels(note.origin.title, note.origin.heading, note.origin.path) for note in notes]
    counts = Counter(label for own in labels for label in own)
    return [min(own, key=lambda label: counts[label]) for own in labels]


def list_options(options: list[str]) -> str:
    return "\n".join(f"  {number}. {option}" for number, option in enumerate(options, 1))


def offered_options(turn: ConversationTurn) -> list[str]:
    """A replayed turn may have nothing but its text, so the list is read back from that."""
    if turn.options or turn.action_taken not in (None, "clarify"):
        return turn.options or []
    listed = _LISTED.findall(turn.content)
    asks = re.search(r"\bwhich\b.*\?\s*\n *1\. ", turn.content, re.IGNORECASE)
    return listed if asks else []


def picked_options(reply: str, options: list[str]) -> list[str]:
    """The options that a short reply fits best: by number, by place, or by a word of theirs."""
    if not options:
        return []
    if match := _BY_NUMBER.fullmatch(fold(reply).strip(" .!?)")):
        place = len(options) if match[1] in ("last", "latter") else _ORDINALS.get(match[1]) or int(match[1])
        return options[place - 1 : place] or options
    if exact := [option for option in options if fold(option) == fold(reply).strip()]:
        return exact
    said = {stem(w) for w in subject_words(reply) if w not in _CHOOSING_WORDS}
    if re.match(r"\s*(wh|how\b)", fold(reply)) or not 0 < len(said) <= _MOST_CHOOSING_WORDS:
        return []
    overlaps = [len(said & set(terms(option))) for option in options]
    best = max(overlaps)
    return [
        option for option, overlap in zip(options, overlaps, strict=True) if overlap == best and 2 * best >= len(said)
    ]
