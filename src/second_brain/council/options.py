"""Tells which option is meant, however it is cased or spelt."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from second_brain.contracts.council import ConversationSession, MessageTurn
from second_brain.council.cues import plain

OTHER = "other"
"""A course that is not among the options."""
_ARTICLES = ("a", "an", "the")
_NEAR_ENOUGH = 0.8


def option_meant(said: str, options: Sequence[str]) -> str | None:
    """By its words, a misspelling, its first words or its number. None unless just one fits."""
    words = _words(said)
    for fitting in (
        [option for option in options if option.casefold() == said.casefold()],
        [option for option in options if words and _words(option) == words],
        [option for option in options if is_same(option, said)],
        [option for option in options if words and _are_alike(_words(option)[: len(words)], words)],
        [option for number, option in enumerate(options, 1) if words in ([f"{number}"], ["option", f"{number}"])],
    ):
        if fitting:
            return fitting[0] if len(fitting) == 1 else None
    return None


def spell_as_before(session: ConversationSession, turn: MessageTurn) -> None:
    """Give a turn's option the spelling that it first had in this debate, so that a replay need only compare."""
    said = turn.data.get("exchange") or turn.data.get("answer") or {}
    if said.get("option") and session.discussion and not session.options:
        named = (exchange.option for exchange in session.discussion.exchanges if exchange.option)
        said["option"] = next((option for option in named if is_same(option, said["option"])), said["option"])


def is_same(one: str, other: str) -> bool:
    return _are_alike(_words(one), _words(other)) or _are_alike(_all_words(one), _all_words(other))


def distinct(options: Sequence[str]) -> list[str]:
    """Each on one line, and once."""
    return list({option.casefold(): option for option in (" ".join(each.split()) for each in options)}.values())


def _all_words(text: str) -> list[str]:
    return plain(text.replace("+", " plus ").replace("#", " sharp ")).split() or [text]


def _words(text: str) -> list[str]:
    """A last "a" is a name, as in "plan A"."""
    words = _all_words(text)
    return [word for word in words[:-1] if word not in _ARTICLES] + words[-1:]


def _are_alike(ones: Sequence[str], others: Sequence[str]) -> bool:
    """Word by word, since one short word or figure is often all that sets two options apart."""
    return len(ones) == len(others) and all(map(_is_spelling_of, ones, others))


def _is_spelling_of(one: str, other: str) -> bool:
    if not (one + other).isalpha() or one[0] != other[0]:
        return one == other
    return sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= _NEAR_ENOUGH
