"""How every reader writes what a format shows only by its looks, so that the meaning survives as text."""

import re

from second_brain.language.raised import subscript, superscript

__all__ = ["struck", "subscript", "superscript", "task_box"]


def struck(text: str) -> str:
    """Each line between `~~`, with its spaces outside the marks. Join neighbouring runs first."""
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text.replace("~~", ""))


def task_box(done: bool) -> str:
    """What follows an item's bullet or number."""
    return "[x] " if done else "[ ] "
