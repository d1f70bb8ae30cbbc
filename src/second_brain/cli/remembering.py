"""In a chat, "remember that …" is an offer to save a note."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from second_brain.cli.output import show, warn
from second_brain.errors import BrainError

if TYPE_CHECKING:
    from second_brain.brain import Brain

# "Remember that trip to Rome?" is a question.
_REQUEST = re.compile(r"(?:please,? +)?remember(?: +that\b[:,]?|:) +(.*[^?])", re.IGNORECASE)
_YES = ("y", "yes", "yes please")
_NO = ("", "n", "no", "no thanks")


def without_notes_to_save(lines: Iterator[str], brain: "Brain") -> Iterator[str]:
    """Passes on every other line, including one that ignores the offer."""
    offered = None
    for line in lines:
        text, offered, reply = offered, None, line.lower().replace(",", "").rstrip(".!")
        if text and reply in _YES:
            _save(brain, text)
            continue
        if text:
            show(("Not saved.", "dim"))
        if request := _REQUEST.fullmatch(line):
            offered = request[1]
            show(f'Save "{offered}" as a note? [y/N]')
        elif not (text and reply in _NO):
            yield line
    if offered:
        show(("Not saved.", "dim"))


def _save(brain: "Brain", text: str) -> None:
    try:
        show(f"Saved {brain.remember(text).path}")
    except BrainError as error:
        warn(f"Error: {error}")
