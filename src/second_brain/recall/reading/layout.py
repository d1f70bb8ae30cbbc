"""Blocks as the text of a reply. Their words stay as they are, and two blocks never share a line."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from second_brain.language.terms import count_words
from second_brain.notes.model import HEADING_SEPARATOR
from second_brain.recall.reading.units import Unit

PAGE_WORDS = 250
_FENCE = re.compile(r"\s*(?:```|~~~|#\+(?:begin|end)_)", re.IGNORECASE)


class Line(NamedTuple):
    text: str
    is_code: bool = False


def lay_out(units: Sequence[Unit], places: set[int], page: int = 0, page_words: int = PAGE_WORDS) -> tuple[str, int]:
    """One page of the units at those places, or the last if there are fewer, and how many lines follow it."""
    pages, words = [list[Line]()], 0
    for line in _lines(units, sorted(places)):
        if pages[-1] and words + count_words(line.text) > page_words:
            pages.append([])
            words = 0
        pages[-1].append(line)
        words += count_words(line.text)
    return _text(pages[min(page, len(pages) - 1)]), sum(map(len, pages[page + 1 :]))


def _lines(units: Sequence[Unit], places: list[int]) -> Iterator[Line]:
    runs = [places[:1]]
    for last, at in pairwise(places):
        starts_line = any(_starts_a_line(units[between]) for between in range(last + 1, at + 1))
        runs += [[at]] if starts_line else [[*runs.pop(), at]]
    depths = [units[run[0]].piece.depth for run in runs]
    if all(units[run[0]].marker for run in runs) and depths == sorted(set(depths)):
        yield Line(HEADING_SEPARATOR.join(_sentences(units, run) for run in runs))
        return
    for run in runs:
        first = units[run[0]]
        if first.piece.kind == "code":
            code = textwrap.dedent("\n".join(units[at].text for at in run)).split("\n")
            inner = code[bool(_FENCE.match(code[0])) : len(code) - bool(_FENCE.match(code[-1]))]
            yield from (Line(line, is_code=True) for line in inner or code)
        elif first.piece.kind == "header" and any(units[at].piece.kind == "table" for at in places if at > run[0]):
            continue
        elif first.piece.kind == "table":
            yield Line(_row(first, units[: run[0]]))
        else:
            indent = "  " * (first.piece.depth - min(filter(None, depths), default=0) + (not first.marker))
            bullet = f"{first.marker if first.marker[0].isdigit() else '-'} " if first.marker else ""
            yield Line(indent * bool(first.piece.depth and run is not runs[0]) + bullet + _sentences(units, run))


def _starts_a_line(unit: Unit) -> bool:
    return unit.opens or unit.takes_turn or unit.on_new_line


def _sentences(units: Sequence[Unit], run: list[int]) -> str:
    first = units[run[0]]
    text = f"{first.speaker}: {first.text}" if first.speaker and not first.takes_turn else first.text
    return text + "".join((" " if at == last + 1 else " … ") + units[at].text for last, at in pairwise(run))


def _row(row: Unit, above: Sequence[Unit]) -> str:
    """Each cell under its column's name."""
    nearest = next((unit for unit in reversed(above) if unit.piece.kind != "table"), None)
    header = nearest.text if nearest and nearest.piece.kind == "header" else row.hit.context
    names, cells = (re.split(r"\s*(?<!\\)\|\s*", re.sub(r"^\||\|$", "", line).strip()) for line in (header, row.text))
    # A cell that is merged across columns of one name is said once.
    named = [pair for pair, _ in groupby(zip_longest(names, cells, fillvalue=""))] if any(names) else []
    shown = (f"{name}: {cell}" if name else cell for name, cell in named or [("", cell) for cell in cells] if cell)
    return ", ".join(shown).replace("\\|", "|")


def _text(lines: list[Line]) -> str:
    parts = []
    for is_code, group in groupby(lines, lambda line: line.is_code):
        text = "\n".join(line.text for line in group)
        fence = max(["``", *re.findall("`+", text)], key=len) + "`"
        parts.append(f"{fence}\n{text}\n{fence}" if is_code else text)
    return "\n".join(parts)
