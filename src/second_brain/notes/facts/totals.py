"""The rows of a table that only add the others up, and so must not be counted again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from second_brain.language.amounts import MARKS, Mark, read_amount
from second_brain.language.terms import fold
from second_brain.notes.model import Row

_TOTALS = (
    r"(?:grand |sub-? ?|sous-|running |overall )?totals?|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|summa"
    r"|(?:sub)?totaal|totale|suma|razem|合計|合计|小計|小计"
)
_NAMES_A_TOTAL = re.compile(rf"\b(?:{_TOTALS}|average|mean)\b")
_IS_A_TOTAL = re.compile(rf"\W*+(?:{_TOTALS})\W*+")
_IS_AN_AVERAGE = re.compile(r"\W*+(?:average|mean)\W*+")
_ROUNDING = 0.011
_Figures = dict[tuple[int, Mark], float]
"""By column, and by the decimal mark that they were read with."""


def without_totals(rows: Sequence[Row], warnings: list[str]) -> list[Row]:
    """Total is also a petrol station, so the word alone is not enough."""
    data = _Data()
    for row in rows:
        last = row is rows[-1]
        suspect = data.rows and (last or _NAMES_A_TOTAL.search(fold(" ".join(row.cells))))
        if suspect and _is_total(row, data, warnings, last=last):
            data.start_a_group()
        else:
            data.rows.append(row)
    first, below = data.rows[:1], _Data(data.rows[1:])
    leads = first and _only_label(first[0], _IS_A_TOTAL) and len(below.rows) > 1 and below.add_up_to(first[0])
    return below.rows if leads else data.rows


class _Data:
    """The rows that were kept. Their sums are brought up to date only when asked for, so each row is read once."""

    def __init__(self, rows: Sequence[Row] = ()) -> None:
        self.rows = list(rows)
        self._summed = 0
        self._sums: _Figures = defaultdict(float)
        self._before_group: _Figures = {}
        self._largest: _Figures = defaultdict(float)

    def start_a_group(self) -> None:
        self._catch_up()
        self._before_group = dict(self._sums)

    def add_up_to(self, row: Row) -> bool:
        self._catch_up()
        return any(
            figure and abs(figure - self._sums[key] + before) < _ROUNDING
            for key, figure in _figures(row)
            for before in (0, self._before_group.get(key, 0))
        )

    def are_all_below(self, row: Row) -> bool:
        self._catch_up()
        return any(abs(figure) > self._largest[key] > 0 for key, figure in _figures(row))

    def fill_more_than(self, row: Row) -> bool:
        """Whether it leaves empty a column that the rows just above it all fill."""
        recent = self.rows[-10:]
        filled = Counter(at for above in recent for at, cell in enumerate(above.cells) if cell.strip("-–—"))
        return any(n == len(recent) and not "".join(row.cells[at : at + 1]).strip("-–—") for at, n in filled.items())

    def _catch_up(self) -> None:
        for row in self.rows[self._summed :]:
            for key, figure in _figures(row):
                self._sums[key] += figure
                self._largest[key] = max(self._largest[key], abs(figure))
        self._summed = len(self.rows)


def _is_total(row: Row, above: _Data, warnings: list[str], *, last: bool) -> bool:
    labels, has_gaps = _labels(row), above.fill_more_than(row)
    if not labels:
        return has_gaps and len(above.rows) > 1 and above.add_up_to(row)
    if not any(map(_NAMES_A_TOTAL.search, labels)):
        return False
    if len(labels) > 1:
        return has_gaps and above.add_up_to(row)
    if has_gaps or (last and _only_label(row, _IS_AN_AVERAGE)):
        return True
    is_the_word = _only_label(row, _IS_A_TOTAL)
    if (is_the_word or len(above.rows) > 1) and above.add_up_to(row):
        return True
    if is_stale := last and is_the_word and above.are_all_below(row):
        where = f"{row.place.unit} {row.place.number}"
        warnings.append(f"{where} is taken for a total and not counted, though the rows above do not add up to it")
    return is_stale


def _labels(row: Row) -> list[str]:
    """A merged cell may be repeated across its columns."""
    return list({fold(cell) for cell in row.cells if cell.strip("-–—") and not read_amount(cell)})


def _only_label(row: Row, pattern: re.Pattern[str]) -> bool:
    return len(labels := _labels(row)) == 1 and bool(pattern.fullmatch(labels[0]))


def _figures(row: Row) -> Iterator[tuple[tuple[int, Mark], float]]:
    for at, cell in enumerate(row.cells):
        if amount := read_amount(cell):
            yield from (((at, mark), value) for mark in MARKS if (value := amount.value(mark)) is not None)
