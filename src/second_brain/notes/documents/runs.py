"""Stretches of text whose looks carry meaning, as the office formats and PDF give them."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from second_brain.notes.inline import struck, subscript, superscript, task_box

_SHIFTS = {"superscript": superscript, "subscript": subscript}
_ROMAN = tuple(
    zip((1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), "m cm d cd c xc l xl x ix v iv i".split(), strict=True)
)
_BOX = re.compile("[☐☑☒]")


class Run(NamedTuple):
    text: str
    is_struck: bool = False
    shift: str | None = None
    """superscript or subscript; anything else is on the line."""


def written(runs: Iterable[Run]) -> str:
    """Programs cut a word into runs anywhere, so neighbours that look alike are marked as one."""
    pieces = []
    for is_struck, alike in groupby((run for run in runs if run.text), lambda run: run.is_struck):
        shifted = groupby(alike, lambda run: run.shift or "")
        text = "".join(_SHIFTS.get(shift, str)("".join(run.text for run in same)) for shift, same in shifted)
        pieces.append(struck(text) if is_struck else text)
    return "".join(pieces)


def numeral(number: int, style: str) -> str:
    """`style` is a format's name for it, such as lowerLetter or romanUcPeriod."""
    style = style.lower()
    if not 0 < number < 4000 or not re.search("roman|letter|alpha", style):
        return str(number)
    text = "" if "roman" in style else chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    for value, letters in _ROMAN if "roman" in style else ():
        times, number = divmod(number, value)
        text += letters * times
    return text.upper() if re.search("upper|uc", style) else text


def list_item(text: str, label: str | None) -> str | None:
    """With its number or its box. `label` is empty for a bullet; None, outside a list, makes only a task an item."""
    if label and _BOX.match(label):
        text, label = text if _BOX.match(text) else f"{label} {text}", ""
    # Several boxes on a line are the choices of a form.
    if _BOX.match(text) and not _BOX.search(text, 1):
        text, label = task_box(text[0] != "☐") + text[1:].lstrip("\ufe0f \xa0"), label or ""
    if label is None:
        return None
    return f"{label} {text}" if re.fullmatch(r"\d+[.)]", label) else " ".join(filter(None, ("-", label, text)))
