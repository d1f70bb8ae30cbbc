"""Rows under a header, for spreadsheets and for the tables in other documents."""

import re
from collections.abc import Iterable
from statistics import median_high

from second_brain.notes.model import Grid, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

MOST_ROWS = 200_000
MOST_CHARACTERS = 20_000_000
_LONGEST_HEADER = 500
_ROWS_ABOVE_HEADER = 10
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d(?:-\d\d(?:-\d\d)?)?$)[^\w]*\d[\d\W]*")
_BELOW_EVERY_HEADING = 100


def add_table(builder: OutlineBuilder, rows: Iterable[Row]) -> None:
    _add_rows(builder, _filled(rows))


def add_sheet(builder: OutlineBuilder, rows: Iterable[Row]) -> None:
    """A table that may have a title and remarks above its header."""
    filled = _filled(rows)
    widths = [sum(map(bool, row.cells)) for row in filled[:200]]
    usual = median_high(widths or [0])
    header = next((at for at, width in enumerate(widths[:_ROWS_ABOVE_HEADER]) if width * 2 > usual), 0)
    if header and widths[0] == 1:
        builder.path.enter(_BELOW_EVERY_HEADING, "".join(filled[0].cells))
    for row in filled[:header]:
        builder.add(" | ".join(filter(None, row.cells)), row.place)
    _add_rows(builder, filled[header:])


def _filled(rows: Iterable[Row]) -> list[Row]:
    filled, characters = [], 0
    for place, written in rows:
        cells = [" ".join(cell.split()) for cell in written]
        characters += len(cells) + sum(map(len, cells))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            filled.append(Row(place, cells))
        if len(filled) > MOST_ROWS:
            raise UnreadableFileError(f"a table is longer than the limit of {MOST_ROWS:,} rows; split it")
        if characters > MOST_CHARACTERS:
            raise UnreadableFileError(f"a table is larger than the limit of {MOST_CHARACTERS:,} characters; split it")
    return filled


def _add_rows(builder: OutlineBuilder, rows: list[Row]) -> None:
    if not rows:
        return
    margin = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    lines = [" | ".join(row.cells[margin:]) for row in rows]
    names = [cell for cell in rows[0].cells if cell]
    # A first row of amounts is data, and would mislead as the context of the others.
    has_header = sum(bool(_AMOUNT.fullmatch(name)) for name in names) * 3 < len(names)
    header = lines[0][:_LONGEST_HEADER] if has_header else ""
    cut = [Row(row.place, row.cells[margin:]) for row in rows]
    builder.grids.append(Grid(builder.path.headings, cut[0].cells if has_header else (), cut[has_header:]))
    for at, (row, line) in enumerate(zip(rows, lines, strict=True)):
        builder.add(line, row.place, "table", header if at else "")
