"""A note's tables as cells, without the rows that only add the others up."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from second_brain.language.amounts import read_amount
from second_brain.language.markup import one_line
from second_brain.language.terms import fold
from second_brain.notes.model import Grid, Outline, Place, Row

_RULE = re.compile(r"[\s|:+=-]*")
_BEFORE_A_ROW = re.compile(r"^[\s>]*+(?:[-*+] +(?=\|))?\|?|(?<!\\)\|\s*$")
_CELL_END = re.compile(r"\[\[[^\]\n]{0,300}\]\]|\\\||(\|)")
_TOTALS = r"(?:grand |sub-? ?|running |overall )?totals?|sum|summe|gesamt\w*|summa|totaal|totale|suma|合計|合计"
_NAMES_A_TOTAL = re.compile(rf"\b(?:{_TOTALS})\b")
_IS_A_TOTAL = re.compile(rf"\W*(?:{_TOTALS}|average|mean)\W*")


def find_grids(outline: Outline, lines: list[int]) -> list[Grid]:
    grids = outline.grids or _written_grids(outline, lines)
    return [grid for grid in map(_without_totals, grids) if grid.rows]


def _written_grids(outline: Outline, lines: list[int]) -> Iterator[Grid]:
    """A row without a header for its context is the header of a new table."""
    grids, rows = list[Grid](), list[Row]()
    for block in outline.blocks:
        written = outline.text[block.start : block.end].partition("\n")[0] if block.kind == "table" else ""
        if _RULE.fullmatch(written):
            continue
        if not (block.context and grids):
            grids.append(Grid(block.headings, _cells(written), rows := []))
        else:
            rows.append(Row(Place("line", bisect_right(lines, block.start)), _cells(written)))
    return iter(grids)


def _cells(row: str) -> list[str]:
    row = _CELL_END.sub(lambda found: "\n" if found[1] else found[0], _BEFORE_A_ROW.sub("", row))
    cells = [re.sub(r"(?i)<br ?/?>", " ", cell).strip() for cell in row.split("\n")]
    return [one_line(cell).replace("\\|", "|") if re.search(r"[*_\[<=\\`]", cell) else cell for cell in cells]


def _without_totals(grid: Grid) -> Grid:
    kept, since = list[Row](), 0
    for row in grid.rows:
        if len(kept) > 0 and _is_total(row, kept, since, last=row is grid.rows[-1]):
            since = len(kept)
        else:
            kept.append(row)
    return replace(grid, rows=kept)


def _is_total(row: Row, above: Sequence[Row], since: int, *, last: bool) -> bool:
    """Total is also a petrol station, so the word alone is not enough."""
    if not (last or _NAMES_A_TOTAL.search(fold(" ".join(row.cells)))):
        return False
    labels = [fold(cell) for cell in row.cells if cell and not read_amount(cell)]
    sparse = sum(map(bool, row.cells)) < sum(map(bool, above[-1].cells))
    if len(labels) == 1 and _IS_A_TOTAL.fullmatch(labels[0]) and (sparse or last):
        return True
    if len(labels) > 1 or not all(map(_NAMES_A_TOTAL.search, labels)) or not (labels or sparse):
        return False
    return bool(labels and sparse) or any(
        _adds_up(cell, [other.cells[at] for other in rows if at < len(other.cells)])
        for at, cell in enumerate(row.cells)
        for rows in (above, above[since:])
        if len(rows) > 1
    )


def _adds_up(total: str, cells: list[str]) -> bool:
    stated, amounts = read_amount(total), [amount for cell in cells if (amount := read_amount(cell))]
    return stated is not None and any(
        (wanted := stated.value(mark)) and abs(wanted - sum(amount.value(mark) or 0 for amount in amounts)) < 0.011
        for mark in (".", ",")
    )
