"""For the formats in which text inherits its look from a style, a font or the group around it."""

from collections.abc import Iterable
from typing import NamedTuple

from second_brain.notes.documents.runs import Run, written


class Look(NamedTuple):
    struck: bool = False
    raised: bool = False
    lowered: bool = False
    hidden: bool = False


def as_seen(stretches: Iterable[tuple[str, Look]]) -> str:
    return written(
        Run(text, look.struck, "superscript" if look.raised else "subscript" if look.lowered else None)
        for text, look in stretches
        if not look.hidden
    )
