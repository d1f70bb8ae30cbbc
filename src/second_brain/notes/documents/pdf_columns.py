"""Columns that a PDF draws line by line across the page, put in reading order."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from second_brain.notes.documents.pdf_lines import Line, Part

_MOST_GUTTERS = 8
_FEWEST_LINES = 3
_SHORTEST_LINE = 18
_SLACK = 3


def in_reading_order(lines: list[Line]) -> list[Line]:
    starts = Counter(round(part.left) for line in lines for part in line.parts)
    gutters = [left - _SLACK for left, count in starts.most_common(_MOST_GUTTERS) if count > 1]
    for gutter in sorted(gutters):
        lines = _parted(lines, gutter)
    return lines


def _parted(lines: list[Line], gutter: float) -> list[Line]:
    """A line that crosses the gutter, such as a title, stays between the columns above it and those below."""
    ordered: list[Line] = []
    for is_across, group in groupby(lines, lambda line: _crosses(line, gutter)):
        run = list(group)
        sides = [part.left > gutter for line in run for part in line.parts]
        left, right = (_side(run, gutter, is_right) for is_right in (False, True))
        take_turns = sum(side != following for side, following in pairwise(sides)) >= 2 * _FEWEST_LINES - 1
        ordered += left + right if not is_across and take_turns and _is_prose(left) and _is_prose(right) else run
    return ordered


def _crosses(line: Line, gutter: float) -> bool:
    return not line.parts or any(part.left <= gutter < part.right for part in line.parts)


def _side(lines: list[Line], gutter: float, is_right: bool) -> list[Line]:
    kept = ((line, tuple(part for part in line.parts if (part.left > gutter) == is_right)) for line in lines)
    return [with_parts(line, parts) for line, parts in kept if parts]


def with_parts(line: Line, parts: tuple[Part, ...]) -> Line:
    return line._replace(text=" ".join(part.text for part in parts), parts=parts)


def _is_prose(lines: list[Line]) -> bool:
    """Unlike a table's cells, its lines fill their column and often start in the middle of a sentence."""
    parts = [line.parts[0] for line in lines]
    widths = sorted(part.right - part.left for part in parts)
    running_on = sum(part.text[:1].isalpha() and not part.text[0].isupper() for part in parts)
    is_full = median(widths) > 0.7 * widths[-1] and median(len(part.text) for part in parts) >= _SHORTEST_LINE
    return is_full and running_on * 3 >= len(parts)
