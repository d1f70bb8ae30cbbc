"""A column's type and values, settled by all of its cells together. What they leave open is named, never guessed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from second_brain.language.amounts import CURRENCY_SIGNS, Amount, currency_of, read_amount
from second_brain.querying.cell_values import (
    CellValue,
    date_reading,
    number_reading,
    read_most,
    settle_ways,
    ways_shown,
)

ColumnType = Literal["text", "number", "date"]
Value = str | float | int | None
# So many of the filled cells have to be numbers or dates. The others are left out, and the column's remark says so.
_TYPED_SHARE = 0.7
_BLANK_WORDS = ("n/a", "na", "nan", "tba", "tbc", "tbd", "none", "null", "unknown")
_BLANKS = {"", *"NaN - -- --- – — ? ?? ??? . ... …".split()} | {
    case(word) for word in _BLANK_WORDS for case in (str.lower, str.upper, str.capitalize)
}
_NO_QUANTITY = re.compile(
    r"(?i)(?:^|[ _])(?:phone|tel|telephone|mobile|zip|postcode|isbn|iban|pin)(?: no| number| code)?\W*$"
)
_NAMED_CURRENCY = re.compile(rf"[A-Z]{{0,2}}[{CURRENCY_SIGNS}]|(?<![A-Za-z])[A-Za-z]{{3}}(?=\W*$)")
_MEASURES: tuple[dict[str, float], ...] = (
    {"mg": 0.001, "g": 1, "kg": 1000},
    {"oz": 1, "lb": 16},
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000},
    {"mi": 1, "mile": 1},
    {"ml": 1, "cl": 10, "l": 1000},
    {"s": 1 / 60, "sec": 1 / 60, "m": 1, "min": 1, "minute": 1, "h": 60, "hr": 60, "hour": 60},
    {"kb": 1, "mb": 1e3, "gb": 1e6, "tb": 1e9},
)


class Table(NamedTuple):
    """One of those that a column runs through."""

    size: int
    decimal_mark: str = ""
    """What its kind of file suggests."""


@dataclass(frozen=True)
class Typing:
    type: ColumnType = "text"
    values: Mapping[str, Value] = field(default_factory=dict)
    """By cell, unless it is text."""
    before: str = ""
    after: str = ""
    decimals: int = 0
    remark: str = ""
    doubt: ColumnType | None = None
    """What it would be, if it were not ambiguous."""
    in_tables: Mapping[int, Mapping[str, Value]] = field(default_factory=dict)
    """The cells that read two ways, as each table has them. `values` has them as the first does."""

    @property
    def is_money(self) -> bool:
        return bool(currency_of(self.before or self.after))

    def value(self, cell: str) -> Value:
        return cell or None if self.type == "text" else self.values.get(cell)

    def values_of(self, cells: Sequence[str], tables: Sequence[Table]) -> Iterator[Value]:
        """Of a whole column, which runs through the tables."""
        for at, part in enumerate(_parts(cells, tables)):
            own = self.in_tables.get(at)
            yield from (own.get(cell, self.values.get(cell)) for cell in part) if own else map(self.value, part)

    def written(self, number: float) -> str:
        """A worked-out number, with the unit that the cells have."""
        number = round(number, max(self.decimals, 2))
        places = max(self.decimals, 2) if number % 1 or self.decimals == 2 else 0
        digits = f"{abs(number):,.{places}f}"
        digits = digits.rstrip("0") if number % 1 and not self.is_money and self.decimals != 2 else digits
        before = self.before + " " * self.before[-1:].isalpha()
        return "-" * (number < 0) + before + digits + " " * (self.after[:1] not in ("", "%", "/", "°")) + self.after


class _Column:
    """What each distinct cell could be."""

    def __init__(self, name: str, cells: Sequence[str], tables: Sequence[Table], share: float) -> None:
        self.name, self.parts, self.counts = name, _parts(cells, tables), Counter(cells)
        for blank in _BLANKS:
            del self.counts[blank]
        self.days = read_most(self.counts, date_reading, share)
        is_quantity = not (share and self.days) and not _NO_QUANTITY.search(name)
        amounts = read_most(self.counts, read_amount, share) if is_quantity else {}
        self.numbers = {cell: found for cell, amount in amounts.items() if (found := number_reading(amount))}
        unread = self.counts.keys() - self.numbers.keys() if self.numbers else ()
        # One code with a leading zero shows that the others are codes too.
        are_codes = any(cell.isdecimal() for cell in unread)
        if share and (are_codes or sum(self.counts[cell] for cell in unread) > (1 - share) * self.counts.total()):
            self.numbers = {}
        self.amounts = {cell: amounts[cell] for cell in self.numbers}

    def shows(self, readings: Mapping[str, CellValue[Any]]) -> list[set[str]]:
        return [ways_shown(readings, part) for part in self.parts]

    def settled(
        self, kind: ColumnType, readings: Mapping[str, CellValue[Any]], ways: Sequence[str | None]
    ) -> tuple[Typing, str]:
        """Also gives a cell that stays open, if there is one."""
        values = {cell: reading.value for cell, reading in readings.items() if reading.value is not None}
        two_ways, in_tables, open_one = readings.keys() - values.keys(), {}, ""
        for at, (part, way) in enumerate(zip(self.parts, ways, strict=True)) if two_ways else ():
            if way:
                in_tables[at] = {cell: readings[cell].by_way[way] for cell in two_ways.intersection(part)}
            else:
                open_one = open_one or next((cell for cell in part if cell in two_ways), "")
        for own in reversed(in_tables.values()):
            values |= own
        others = [cell for cell in self.counts if cell not in readings]
        count = sum(self.counts[cell] for cell in others)
        remark = (
            f'{self.name} has {count} left out for not being a {kind}, such as "{others[0][:40]}".' if others else ""
        )
        return Typing(kind, values, remark=remark, in_tables=in_tables), open_one


def type_columns(
    names: Sequence[str], columns: Sequence[Sequence[str]], date_order: str | None, tables: Sequence[Table] = ()
) -> list[Typing]:
    """Columns of one table share their way of writing numbers and dates, so one may settle another."""
    tables = tables or [Table(max(map(len, columns), default=0))]
    read = [_Column(name, cells, tables, _TYPED_SHARE) for name, cells in zip(names, columns, strict=True)]
    orders = settle_ways([column.shows(column.days) for column in read], [""] * len(tables), date_order)
    marks = settle_ways([column.shows(column.numbers) for column in read], [t.decimal_mark for t in tables], None)
    return [
        _dates(column, orders[at]) if column.days else _numbers(column, marks[at]) if column.numbers else Typing()
        for at, column in enumerate(read)
    ]


def type_property(
    key: str, values: Sequence[str], date_order: str | None
) -> tuple[Typing, Mapping[str, Value], Mapping[str, Value]]:
    """The key's typing as a whole, then each value that is a number and each that is a date, however few they are."""
    [typing] = type_columns([key], [values], date_order)
    if typing.type != "text" and not typing.remark:
        return (typing, typing.values, {}) if typing.type == "number" else (typing, {}, typing.values)
    column = _Column(key, values, [Table(len(values))], share=0)
    [orders] = settle_ways([column.shows(column.days)], [""], date_order)
    [marks] = settle_ways([column.shows(column.numbers)], [""], None)
    numbers = typing if typing.type == "number" else column.settled("number", column.numbers, marks)[0]
    return typing, numbers.values, column.settled("date", column.days, orders)[0].values


def _parts(cells: Sequence[str], tables: Sequence[Table]) -> list[Sequence[str]]:
    return [cells[start:end] for start, end in pairwise(accumulate((table.size for table in tables), initial=0))]


def _dates(column: _Column, orders: Sequence[str | None]) -> Typing:
    typing, open_one = column.settled("date", column.days, orders)
    if not open_one:
        return typing
    has_both = any(len(shown) > 1 for shown in column.shows(column.days))
    advice = "the column has both orders" if has_both else "set date_order to dmy or mdy"
    return Typing(remark=f"In {column.name}, {open_one} could be day first or month first; {advice}.", doubt="date")


def _numbers(column: _Column, marks: Sequence[str | None]) -> Typing:
    spellings = Counter((amount.before, amount.after) for amount in column.amounts.values())
    units = {spelling: _unit(*spelling) for spelling in spellings if any(spelling)}
    usual = max(units, key=spellings.__getitem__, default=None) or (_named_currency(column.name), "")
    # A bare number takes the unit of the others, but 500 beside 5k is not 500k.
    distinct = list(dict.fromkeys(units.values())) + ["plain numbers"] * (
        ("", "") in spellings and "k" in units.values()
    )
    scale = next((scale for scale in _MEASURES if scale.keys() >= set(distinct)), {})
    if len(distinct) > 1 and not scale:
        mixed = " and ".join(distinct[:3])
        return Typing(remark=f"{column.name} mixes {mixed}, so it is not read as numbers.", doubt="number")
    typing, open_one = column.settled("number", column.numbers, marks)
    if open_one and _has_only_commas_for_thousands(column):
        typing, _ = column.settled("number", column.numbers, [mark or "." for mark in marks])
        # Money does not have three decimals.
        if not any(map(currency_of, usual)):
            typing = replace(
                typing,
                remark=f"In {column.name}, the comma of {open_one} is read as thousands. {typing.remark}".strip(),
            )
    elif open_one:
        return Typing(remark=f"In {column.name}, {open_one} could have thousands or decimals.", doubt="number")
    factors = {spelling: scale[unit] / scale[units[usual]] for spelling, unit in units.items()} if scale else {}
    return replace(
        typing,
        values=_scaled(typing.values, column.amounts, factors),
        in_tables={at: _scaled(own, column.amounts, factors) for at, own in typing.in_tables.items()},
        before=usual[0],
        after=usual[1],
        decimals=min(max(_decimals(column, marks)), 6),
    )


def _has_only_commas_for_thousands(column: _Column) -> bool:
    return all(
        reading.way != "," and not (reading.by_way and "." in column.amounts[cell].digits)
        for cell, reading in column.numbers.items()
    )


def _decimals(column: _Column, marks: Sequence[str | None]) -> Iterator[int]:
    for cell, reading in column.numbers.items():
        yield len(column.amounts[cell].digits.partition(reading.way or marks[0] or ".")[2])


def _scaled(
    values: Mapping[str, Any], amounts: Mapping[str, Amount], factors: Mapping[tuple[str, str], float]
) -> dict[str, Value]:
    if factors:
        values = {
            cell: round(number * factors.get((amounts[cell].before, amounts[cell].after), 1), 9)
            for cell, number in values.items()
        }
    return {cell: number if number % 1 else int(number) for cell, number in values.items()}


def _unit(before: str, after: str) -> str:
    """One spelling for each, so that £ is GBP and mins is min."""
    names = (currency_of(part) or re.sub(r"(?<=\w\w)s$", "", part.lower().rstrip(".")) for part in (before, after))
    return " ".join(dict.fromkeys(filter(None, names)))


def _named_currency(name: str) -> str:
    """As in "Cost (€)" or "amount_eur"."""
    found = next(filter(currency_of, _NAMED_CURRENCY.findall(name)), "")
    return found.upper() if currency_of(found).isalpha() else currency_of(found)
