"""A note's tables as cells: only the rows that hold data, under the header that names them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from second_brain.language.markup import one_line
from second_brain.notes.documents.tables import has_header, header_position
from second_brain.notes.facts.totals import without_totals
from second_brain.notes.model import Block, Grid, Outline, Place, Row

MOST_COLUMNS = 200
# A rule, a row with nothing in it, or Org's column widths.
_NO_DATA = re.compile(r"(?:[\s|:+=>-]|<[lrc]?\d{0,3}>)*+")
_RULE = re.compile(r"[\s>|:]*+-[\s|:+-]*+")
_BEFORE_A_ROW = re.compile(r"[\s>]*+(?:[-*+] ++(?=\|))?\|?")
_CELL_END = re.compile(r"\[\[[^\[\]\n]{0,300}+\]\]|\\\||(\|)")
_MARKUP = re.compile(r"[*_\[<=\\`]")


def find_grids(outline: Outline, lines: list[int]) -> list[Grid]:
    grids = outline.grids or [_written_grid(blocks, outline.text, lines) for blocks in _written_tables(outline)]
    grids = [replace(grid, rows=without_totals(_data_rows(grid), outline.warnings)) for grid in grids]
    if any(len(row.cells) > MOST_COLUMNS for grid in grids for row in grid.rows):
        outline.warnings.append(f"only the first {MOST_COLUMNS} columns of a table can be queried")
    return [grid for grid in grids if grid.rows]


def _written_tables(outline: Outline) -> Iterator[list[Block]]:
    """A table's first row is the one without a context."""
    table: list[Block] = []
    for block in (block for block in outline.blocks if block.kind == "table"):
        if table and not block.context:
            yield table
            table = []
        table.append(block)
    if table:
        yield table


def _written_grid(blocks: list[Block], text: str, lines: list[int]) -> Grid:
    rows, ruled = list[Row](), False
    for block in blocks:
        written, line = text[block.start : block.end].partition("\n")[0], bisect_right(lines, block.start)
        # Markdown takes a line of prose straight below a table for a row.
        if "|" in written and not _NO_DATA.fullmatch(written):
            if not rows and line + 1 < len(lines):
                ruled = bool(_RULE.fullmatch(text, lines[line], lines[line + 1]))
            rows.append(Row(block.place or Place("line", line), _cells(written)))
    rows = [row for row in rows if row.cells]
    if rows and len(rows[0].cells) == 1:
        rows = rows[header_position(rows) :]
    if rows and (ruled or has_header(rows)):
        return Grid(blocks[0].headings, rows[0].cells, rows[1:])
    return Grid(blocks[0].headings, (), rows)


def _cells(row: str) -> list[str]:
    row = _CELL_END.sub(lambda found: "\n" if found[1] else found[0], _BEFORE_A_ROW.sub("", row, count=1))
    cells = [_plain(cell.strip()) for cell in row.split("\n")]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _plain(cell: str) -> str:
    if not _MARKUP.search(cell):
        return cell
    return re.sub(r"\\([|$*_#\[\]])", r"\1", one_line(re.sub(r"(?i)<br ?/?>", " ", cell)))


def _data_rows(grid: Grid) -> Sequence[Row]:
    """Without a header that is repeated on each page, or the remarks at the foot of a sheet."""
    header = [name.lower() for name in grid.header]
    rows = [row for row in grid.rows if [cell.lower() for cell in row.cells] != header]
    end = len(rows)
    while len(header) > 2 and end > 1 and len(rows[end - 1].cells) == 1 and rows[end - 1].place.unit == "row":
        end -= 1
        if rows[end].place.number > rows[end - 1].place.number + 1:
            del rows[end:]
    return rows
