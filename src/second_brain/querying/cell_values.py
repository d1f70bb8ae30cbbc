"""The dates and numbers in a column's cells, and which way those are read that could be read in two."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from second_brain.language.amounts import MARKS, Amount
from second_brain.language.dates import find_date
from second_brain.language.terms import fold

T = TypeVar("T")
_SAMPLED = 200
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")
_TIME = re.compile(r"(?i)[ ,t]\d\d?:\d\d[\d:.+z-]*+(?: ?[ap]m)?")
_WEEKDAY_OR_MARK = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\W")
_SHORT_YEAR = re.compile(r"^(\d\d?) ([A-Za-z]{3}) (\d\d)$")
_IN_DIGITS = re.compile(r"(\d\d?)[-/.]\d\d?[-/.]\d")


class CellValue(NamedTuple, Generic[T]):
    """A way is a date order or a decimal mark."""

    value: T | None
    """None if it depends on the way."""
    way: str = ""
    """The way that the cell itself shows."""
    by_way: Mapping[str, T] = {}


def read_most(cells: Counter[str], read: Callable[[str], T | None], share: float) -> dict[str, T]:
    """Empty unless that share of the cells can be read. A few are tried first, since most columns are text."""
    tried = list(islice(cells, 0, None, len(cells) // _SAMPLED + 1))
    if share and sum(read(cell) is None for cell in tried) > 0.9 * len(tried):
        return {}
    found = {cell: value for cell in cells if (value := read(cell))}
    return found if sum(map(cells.__getitem__, found)) >= share * cells.total() else {}


def date_reading(cell: str) -> CellValue[str] | None:
    """Only of a cell that is one day, with perhaps its weekday and time."""
    return _day_reading(_TIME.sub("", cell) if ":" in cell else cell) if len(cell) < 50 else None


@lru_cache(maxsize=20_000)
def _day_reading(cell: str) -> CellValue[str] | None:
    if _ISO.fullmatch(cell):
        try:
            return CellValue(str(date.fromisoformat(cell)))
        except ValueError:
            return None
    cell = _SHORT_YEAR.sub(r"\1-\2-\3", cell)
    written = find_date(cell)
    if not written or not written.year or _WEEKDAY_OR_MARK.sub("", fold(cell).replace(written.spelling, "")):
        return None
    day = written.in_year(written.year)
    if written.ambiguous:
        return CellValue(None, by_way={"dmy": str(day), "mdy": str(day.replace(month=day.day, day=day.month))})
    first = _IN_DIGITS.match(written.spelling) if day.day != day.month else None
    return CellValue(str(day), ("dmy" if int(first[1]) == day.day else "mdy") if first else "")


def number_reading(amount: Amount) -> CellValue[float] | None:
    # The common case by itself, since a column may have a hundred thousand.
    if (last := amount.digits[-3:-2]) in MARKS:
        value = amount.value(last)
        return None if value is None else CellValue(value, last)
    point, comma = map(amount.value, MARKS)
    if point is None or comma is None:
        return None if point is comma else CellValue(comma, ",") if point is None else CellValue(point, ".")
    return CellValue(point) if point == comma else CellValue(None, by_way={".": point, ",": comma})


def settle_ways(
    shown: Sequence[Sequence[set[str]]], of_files: Sequence[str], fallback: str | None
) -> list[list[str | None]]:
    """The way of each column in each table, from the ways that its cells show. None where that stays open.

    The nearest evidence counts: the column, the rest of its table, its kind of file, and then the other tables.
    """
    in_tables = [set[str]().union(*columns) for columns in zip(*shown, strict=True)]
    everywhere = set[str]().union(*in_tables)
    return [
        [
            _only(own) if own else _only(table) or of_file or _only(column) or _only(everywhere) or fallback
            for own, table, of_file in zip(tables, in_tables, of_files, strict=True)
        ]
        for tables in shown
        for column in [set[str]().union(*tables)]
    ]


def ways_shown(readings: Mapping[str, CellValue[T]], cells: Iterable[str]) -> set[str]:
    return {readings[cell].way for cell in readings.keys() & cells} - {""} if readings else set()


def _only(ways: set[str]) -> str | None:
    return next(iter(ways)) if len(ways) == 1 else None
