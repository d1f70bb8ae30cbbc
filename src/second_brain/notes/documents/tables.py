"""Rows under a header, for spreadsheets and for the tables in other documents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile, zip_longest
from statistics import median_high

from second_brain.language.amounts import read_amount
from second_brain.notes.model import Grid, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

MOST_ROWS = 200_000
MOST_CHARACTERS = 20_000_000
# What a reader gives for a cell that is merged into the one on its left, or the one above.
MERGED_LEFT = "\0left"
MERGED_UP = "\0up"
_LONGEST_HEADER = 500
_ROWS_ABOVE_HEADER = 30
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d(?:-\d\d(?:-\d\d)?)?$)\W*+\d[\d\W]*+")
_DAY = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}\b")
_NO_FIGURE = ("-", "–", "—", "?", "n/a", "tbc", "tbd")
_BELOW_EVERY_HEADING = 100


class _Copy(str):
    """The text of a merged cell, where it is repeated."""


def add_table(builder: OutlineBuilder, rows: Iterable[Row]) -> None:
    filled = _filled(rows)
    # Titles may span the table's first rows.
    titles = sum(1 for _ in takewhile(lambda row: len(row.cells) == 1, filled[: header_position(filled)]))
    for row in filled[:titles]:
        builder.add(row.cells[0], row.place)
    _add_rows(builder, filled[titles:])


def add_sheet(builder: OutlineBuilder, rows: Iterable[Row], decimal_mark: str = "") -> None:
    """One table or several, each of which may have a title and remarks above its header."""
    filled = _filled(rows)
    header = header_position(filled)
    starts = [(0, header), *_further_tables(filled, header), (len(filled), 0)]
    for (start, header), (end, _) in pairwise(starts):
        header -= start < header and _is_split_header(filled[header - 1 : header + 2])
        if start < header and _width(filled[start]) == 1:
            builder.path.enter(_BELOW_EVERY_HEADING, "".join(filled[start].cells))
        for row in filled[start:header]:
            builder.add(" | ".join(filter(_is_own, row.cells)), row.place)
        _add_rows(builder, filled[header:end], decimal_mark)


def _further_tables(rows: Sequence[Row], header: int) -> Iterator[tuple[int, int]]:
    """Where each starts, and where its header is. After an empty row, it has words above each of its figures."""
    for start in range(header + 2, len(rows) - 2):
        if rows[start].place.number == rows[start - 1].place.number + 1 or start <= header + 1:
            continue
        at = start + (_width(rows[start]) == 1)
        names, data = rows[at], rows[at + 1]
        is_full = _width(names) >= max(_width(data), 2) and not _repeats(names, rows[header])
        has_words = not _has_gaps_in_figures(names) and not _has_figures(names)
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
    return next(
        (at for at in range(first + 1, min(len(rows) - 2, _ROWS_ABOVE_HEADER)) if _ends_preamble(rows, at)), first
    )


def _ends_preamble(rows: Sequence[Row], at: int) -> bool:
    """Words above columns of figures, where no row before is either a header or one more row of those columns."""
    names, data = rows[at], rows[at + 1 : at + 4]
    if _has_figures(names) or _width(names) < max(map(_width, data)) or _has_gaps_in_figures(names):
        return False
    columns = set.intersection(*map(_figure_columns, data))
    return bool(columns) and not any(
        columns <= _figure_columns(row)
        or (_width(row) >= _width(names) and not _has_values(row) and below.place.number <= row.place.number + 1)
        for row, below in pairwise(rows[: at + 1])
    )


def _is_split_header(rows: Sequence[Row]) -> bool:
    """Whether the first two rows name the columns together: groups above their parts, or names above their units."""
    if len(rows) < 3 or rows[1].place.number > rows[0].place.number + 1 or _width(rows[0]) < 2:
        return False
    upper, lower, data = rows[:3]
    if _has_values(upper) or _has_values(lower) or _has_gaps_in_figures(lower):
        return False
    margin = min(map(_margin, rows[:3]))
    has_corner = not all(any(map(_is_own, row.cells[margin : margin + 1])) for row in rows[:2])
    is_grouped = any(name and name == following for name, following in pairwise(upper.cells))
    parts = {at: cell for at, cell in enumerate(lower.cells) if _is_own(cell)}
    has_twins = len(set(parts.values())) < len(parts)
    has_gaps = any(at > margin and not "".join(upper.cells[at : at + 1]) for at in parts)
    if _has_values(data) and parts.keys() <= _figure_columns(data) and not _has_figures(lower):
        return has_corner
    if is_grouped:
        return has_corner or has_twins or (_has_values(data) and _width(lower) >= _width(data))
    return has_gaps and (has_twins or (has_corner and _has_values(data)))


def _joined_header(upper: Row, lower: Row) -> Row:
    """Where no cells are merged, as in CSV, a group goes on until the next one."""
    is_merged = any(isinstance(cell, _Copy) for cell in upper.cells)
    names, group = [], ""
    for above, below in zip_longest(upper.cells, lower.cells, fillvalue=""):
        group = above or ("" if is_merged else group)
        names.append(" ".join(dict.fromkeys(filter(None, (group if below else above, below)))))
        group = group if below else ""
    return Row(upper.place, names)


def has_header(rows: Sequence[Row]) -> bool:
    """A first row of amounts is data, and so is one with a day or a price above another."""
    names = [cell for cell in rows[0].cells if cell]
    if _is_labelled_values(rows):
        return False
    for name, below in zip(rows[0].cells, rows[1].cells if len(rows) > 1 else (), strict=False):
        if (_DAY.match(name) and _DAY.match(below)) or (_is_price(name) and _is_price(below)):
            return False
    return sum(bool(_AMOUNT.fullmatch(name)) for name in names) * 3 < len(names)


def _is_labelled_values(rows: Sequence[Row]) -> bool:
    """Two columns, as on a form, where the first row already holds a value."""
    if len(rows[0].cells) != 2 or any(len(row.cells) > 2 for row in rows):
        return False
    label, value = rows[0].cells
    return (label.endswith(":") and not value.endswith(":")) or bool(re.search(r"\d{5}|\w@\w", value))


def _is_own(cell: str) -> bool:
    return bool(cell) and not isinstance(cell, _Copy)


def _margin(row: Row) -> int:
    return next(at for at, cell in enumerate(row.cells) if cell)


def _figure_columns(row: Row) -> set[int]:
    return {at for at, cell in enumerate(row.cells) if _DAY.match(cell) or read_amount(cell)}


def _has_values(row: Row) -> bool:
    """Figures other than years, which may name columns."""
    return any(_DAY.match(cell) or _AMOUNT.fullmatch(cell) for cell in row.cells)


def _has_gaps_in_figures(row: Row) -> bool:
    return any(cell.lower() in _NO_FIGURE for cell in row.cells)


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _repeats(row: Row, header: Row) -> bool:
    return [cell.lower() for cell in row.cells] == [name.lower() for name in header.cells]


def _has_figures(row: Row) -> bool:
    return any(_DAY.match(cell) or read_amount(cell) for cell in row.cells)


def _is_price(cell: str) -> bool:
    return bool((amount := read_amount(cell)) and (amount.before or amount.digits[-3:-2] in (".", ",")))


def _filled(rows: Iterable[Row]) -> list[Row]:
    filled, characters, above = [], 0, list[str]()
    for place, written in rows:
        cells = [" ".join(cell.split()) for cell in written]
        if MERGED_LEFT in cells or MERGED_UP in cells:
            cells = _unmerged(Row(place, cells), above)
        above = cells
        characters += len(cells) + sum(map(len, cells))
        while cells and not cells[-1]:
            cells.pop()
        if any(map(_is_own, cells)):
            filled.append(Row(place, cells))
        if len(filled) > MOST_ROWS:
            raise UnreadableFileError(f"a table is longer than the limit of {MOST_ROWS:,} rows; split it")
        if characters > MOST_CHARACTERS:
            raise UnreadableFileError(f"a table is larger than the limit of {MOST_CHARACTERS:,} characters; split it")
    return filled


def _unmerged(row: Row, above: Sequence[str]) -> list[str]:
    """A merged cell stands in each row and column that it covers. A title, or the label of a total, stands once."""
    is_label = _has_values(row) or sum(cell not in ("", MERGED_LEFT) for cell in row.cells) == 1
    cells: list[str] = []
    for at, cell in enumerate(row.cells):
        if cell == MERGED_UP:
            cell = _Copy("".join(above[at : at + 1]))
        elif cell == MERGED_LEFT:
            cell = _Copy("" if not cells or (is_label and not any(cells[:-1])) else cells[-1])
        cells.append(cell)
    return cells


def _counted_once(cells: Sequence[str]) -> list[str]:
    """An amount that spans several rows must not add up several times. In the first column it is a label."""
    return [
        "" if at and isinstance(cell, _Copy) and _AMOUNT.fullmatch(cell) and not _DAY.match(cell) else str(cell)
        for at, cell in enumerate(cells)
    ]


def _line(cells: Sequence[str]) -> str:
    """A bar at the start is a border, so an empty first cell needs one before it."""
    return "|" * (not cells[0]) + " | ".join(cell.replace("|", "\\|") for cell in cells)


def _add_rows(builder: OutlineBuilder, rows: list[Row], decimal_mark: str = "") -> None:
    if not rows:
        return
    if is_split := _is_split_header(rows):
        rows = [_joined_header(*rows[:2]), *rows[2:]]
    margin = min(map(_margin, rows))
    rows = [Row(row.place, row.cells[margin:]) for row in rows]
    is_headed = is_split or has_header(rows)
    header = _line(rows[0].cells)[:_LONGEST_HEADER] if is_headed else ""
    names = [str(name) for name in rows[0].cells] if is_headed else ()
    data = [Row(row.place, _counted_once(row.cells)) for row in rows[is_headed:]]
    builder.grids.append(Grid(builder.path.headings, names, data, decimal_mark))
    for at, row in enumerate(rows):
        builder.add(_line(row.cells), row.place, "table", header if at else "")
