"""Rows under a header, for spreadsheets and for the tables in other documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_high

from second_brain.language.amounts import read_amount
from second_brain.notes.model import Grid, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

MOST_ROWS = 200_000
MOST_CHARACTERS = 20_000_000
_LONGEST_HEADER = 500
_ROWS_ABOVE_HEADER = 30
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d(?:-\d\d(?:-\d\d)?)?$)\W*+\d[\d\W]*+")
_DAY = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}\b")
_NO_FIGURE = ("-", "–", "—", "?", "n/a", "tbc", "tbd")
_BELOW_EVERY_HEADING = 100


def add_table(builder: OutlineBuilder, rows: Iterable[Row]) -> None:
    filled = _filled(rows)
    # A title may span the table's first row.
    is_titled = bool(filled) and _width(filled[0]) == 1 and len(filled[0].cells) == 1 and header_position(filled) == 1
    if is_titled:
        builder.add(filled[0].cells[0], filled[0].place)
    _add_rows(builder, filled[is_titled:])


def add_sheet(builder: OutlineBuilder, rows: Iterable[Row], decimal_mark: str = "") -> None:
    """One table or several, each of which may have a title and remarks above its header."""
    filled = _filled(rows)
    header = header_position(filled)
    starts = [(0, header), *_further_tables(filled, header), (len(filled), 0)]
    for (start, header), (end, _) in pairwise(starts):
        if start < header and _width(filled[start]) == 1:
            builder.path.enter(_BELOW_EVERY_HEADING, "".join(filled[start].cells))
        for row in filled[start:header]:
            builder.add(" | ".join(filter(None, row.cells)), row.place)
        _add_rows(builder, filled[header:end], decimal_mark)


def _further_tables(rows: Sequence[Row], header: int) -> Iterator[tuple[int, int]]:
    """Where each starts, and where its header is. After an empty row, it has words above each of its figures."""
    for start in range(header + 2, len(rows) - 2):
        if rows[start].place.number == rows[start - 1].place.number + 1 or start <= header + 1:
            continue
        at = start + (_width(rows[start]) == 1)
        names, data = rows[at], rows[at + 1]
        is_full = _width(names) >= max(_width(data), 2) and not _repeats(names, rows[header])
        has_words = not any(cell.lower() in _NO_FIGURE for cell in names.cells) and not _has_figures(names)
        if is_full and has_words and _has_figures(data) and not _shares_a_cell(names, rows[start - 1], data):
            yield start, (header := at)


def _shares_a_cell(row: Row, *others: Row) -> bool:
    return any(cell and cell == same for other in others for cell, same in zip(row.cells, other.cells, strict=False))


def header_position(rows: Sequence[Row]) -> int:
    """Below a title, or the lines in which a bank names the account."""
    widths = [_width(row) for row in rows[:200]]
    usual = median_high(widths or [0])
    first = next((at for at, width in enumerate(widths[:_ROWS_ABOVE_HEADER]) if width * 2 > usual), 0)
    for at in range(first, min(len(rows) - 1, _ROWS_ABOVE_HEADER)):
        is_apart = max(widths[:at], default=0) < widths[at] or rows[at].place.number > rows[at - 1].place.number + 1
        is_full = len(rows[at].cells) >= max(widths[at:]) and widths[at] * 2 > usual
        # The first candidate needs more evidence, since "Name, Bo" may stand above "Account, 1234".
        below = rows[at + 1 : at + 2 + (at == first)]
        has_data_below = all(_has_figures(row) or _repeats(row, rows[at]) for row in below)
        if is_full and (is_apart or at == first) and has_data_below and not _has_figures(rows[at]):
            return at
        if is_full and widths[at] > 2:
            break
    return first


def has_header(rows: Sequence[Row]) -> bool:
    """A first row of amounts is data, and so is one with a day or a price above another."""
    names = [cell for cell in rows[0].cells if cell]
    for name, below in zip(rows[0].cells, rows[1].cells if len(rows) > 1 else (), strict=False):
        if (_DAY.match(name) and _DAY.match(below)) or (_is_price(name) and _is_price(below)):
            return False
    return sum(bool(_AMOUNT.fullmatch(name)) for name in names) * 3 < len(names)


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _repeats(row: Row, header: Row) -> bool:
    return [cell.lower() for cell in row.cells] == [name.lower() for name in header.cells]


def _has_figures(row: Row) -> bool:
    return any(_DAY.match(cell) or read_amount(cell) for cell in row.cells)


def _is_price(cell: str) -> bool:
    return bool((amount := read_amount(cell)) and (amount.before or amount.digits[-3:-2] in (".", ",")))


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


def _add_rows(builder: OutlineBuilder, rows: list[Row], decimal_mark: str = "") -> None:
    if not rows:
        return
    margin = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    lines = [" | ".join(row.cells[margin:]) for row in rows]
    is_headed = has_header(rows)
    header = lines[0][:_LONGEST_HEADER] if is_headed else ""
    cut = [Row(row.place, row.cells[margin:]) for row in rows]
    builder.grids.append(Grid(builder.path.headings, cut[0].cells if is_headed else (), cut[is_headed:], decimal_mark))
    for at, (row, line) in enumerate(zip(rows, lines, strict=True)):
        builder.add(line, row.place, "table", header if at else "")
