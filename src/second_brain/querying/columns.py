"""A column's type and values, settled by all of its cells together. What they leave open is named, never guessed."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, TypeVar

from second_brain.language.amounts import Amount, Mark, currency_of, read_amount
from second_brain.language.dates import WrittenDate, find_date
from second_brain.language.terms import fold

T = TypeVar("T")
ColumnType = Literal["text", "number", "date"]
Value = str | float | int | None
# So many of the filled cells have to be numbers or dates. The others are left out, and the column's remark says so.
_TYPED_SHARE = 0.7
_SAMPLED = 200
_BLANK = re.compile(r"(?i)[-–—?.]*|n/?a|tb[acd]|none|null|unknown")
_AROUND_A_DATE = re.compile(r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|t?\d\d?:\d\d[\d:.+z-]*(?: ?[ap]m)?|\W")
_NO_QUANTITY = re.compile(r"(?i)\b(?:phone|tel|telephone|mobile|zip|postcode|isbn|iban|pin)\b")
_MEASURES = (
    {"mg": 0.001, "g": 1, "kg": 1000},
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000},
    {"ml": 1, "cl": 10, "l": 1000},
    {"sec": 1 / 60, "min": 1, "minute": 1, "h": 60, "hr": 60, "hour": 60},
    {"kb": 1, "mb": 1e3, "gb": 1e6, "tb": 1e9},
)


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

    @property
    def is_money(self) -> bool:
        return bool(currency_of(self.before or self.after))

    def value(self, cell: str) -> Value:
        return cell or None if self.type == "text" else self.values.get(cell)

    def written(self, number: float) -> str:
        """A worked-out number, with the unit that the cells have."""
        number = round(number, max(self.decimals, 2))
        places = max(self.decimals, 2) if number % 1 or self.decimals == 2 else 0
        digits = f"{abs(number):,.{places}f}"
        digits = digits.rstrip("0") if number % 1 and not self.is_money and self.decimals != 2 else digits
        before = self.before + " " * self.before[-1:].isalpha()
        return "-" * (number < 0) + before + digits + " " * (self.after[:1] not in ("", "%", "/", "°")) + self.after


def type_columns(names: Sequence[str], columns: Sequence[Iterable[str]], date_order: str | None) -> list[Typing]:
    """Columns of one table share their way of writing numbers and dates, so one may settle another."""
    filled = [
        Counter({cell: n for cell, n in Counter(cells).items() if not _BLANK.fullmatch(cell)}) for cells in columns
    ]
    days = [_read_all(cells, _read_date) for cells in filled]
    amounts = [
        {} if found or _NO_QUANTITY.search(name) else _read_all(cells, read_amount)
        for name, cells, found in zip(names, filled, days, strict=True)
    ]
    orders, marks = list(map(_orders, days)), list(map(_marks, amounts))
    table_orders, table_marks = set[str]().union(*orders), set[Mark]().union(*marks)
    return [
        _dates(name, filled[at], days[at], orders[at] or table_orders or {date_order} - {None})
        if days[at]
        else _numbers(name, filled[at], amounts[at], marks[at] or table_marks)
        if amounts[at]
        else Typing()
        for at, name in enumerate(names)
    ]


def _read_all(cells: Counter[str], read: Callable[[str], T | None]) -> dict[str, T]:
    """Empty unless most cells can be read. A few are tried first, since most columns are text."""
    if sum(read(cell) is None for cell in islice(cells, _SAMPLED)) > 0.9 * min(len(cells), _SAMPLED):
        return {}
    found = {cell: value for cell in cells if (value := read(cell))}
    return found if sum(cells[cell] for cell in found) >= _TYPED_SHARE * cells.total() else {}


def _read_date(cell: str) -> WrittenDate | None:
    written = find_date(cell) if len(cell) < 50 else None
    rest = fold(cell).replace(written.spelling, "") if written else ""
    return written if written and written.year and not _AROUND_A_DATE.sub("", rest) else None


def _orders(days: Mapping[str, WrittenDate]) -> set[str]:
    in_digits = ((re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d", day.spelling), day) for day in days.values())
    return {
        "dmy" if int(found[1]) == day.day else "mdy"
        for found, day in in_digits
        if found and not day.ambiguous and day.day != day.month
    }


def _marks(amounts: Mapping[str, Amount]) -> set[Mark]:
    return {mark for amount in amounts.values() if not amount.digits.isdecimal() and (mark := amount.decimal_mark())}


def _dates(name: str, cells: Counter[str], days: Mapping[str, WrittenDate], orders: Collection[str | None]) -> Typing:
    if len(orders) != 1 and (open_one := next((cell for cell, day in days.items() if day.ambiguous), None)):
        advice = "the column has both orders" if orders else "set date_order to dmy or mdy"
        return Typing(remark=f"In {name}, {open_one} could be day first or month first; {advice}.", doubt="date")
    swap = "mdy" in orders
    values = {
        cell: f"{day.year:04}-{day.day:02}-{day.month:02}"
        if day.ambiguous and swap
        else str(day.exact() or day.in_year(day.year or 1))
        for cell, day in days.items()
    }
    return Typing("date", values, remark=_left_out(name, cells, values, "a date"))


def _numbers(name: str, cells: Counter[str], amounts: Mapping[str, Amount], marks: set[Mark]) -> Typing:
    spellings = Counter(amount.unit for amount in amounts.values() if amount.unit)
    units = {spelling: currency_of(spelling) or _singular(spelling) for spelling in spellings}
    usual = next(iter(spellings.most_common(1)), ("", 0))[0]
    scale = next((scale for scale in _MEASURES if set(units.values()) <= scale.keys()), None)
    if len(set(units.values())) > 1 and scale is None:
        mixed = " and ".join(list(dict.fromkeys(units.values()))[:3])
        return Typing(remark=f"{name} mixes {mixed}, so it is not read as numbers.", doubt="number")
    open_ones = [cell for cell, a in amounts.items() if not a.digits.isdecimal() and a.value(".") != a.value(",")]
    open_ones = [cell for cell in open_ones if not amounts[cell].decimal_mark()]
    # Without other evidence 1,250 and 1.250 are read as English has them, but money seldom has three decimals.
    doubted = [cell for cell in open_ones if len(marks) > 1 or (not marks and "." in cell and currency_of(usual))]
    if doubted:
        return Typing(remark=f"In {name}, {doubted[0]} could have thousands or decimals.", doubt="number")
    values: dict[str, Value] = {}
    decimals = 0
    for cell, amount in amounts.items():
        mark = (len(marks) > 1 and amount.decimal_mark()) or next(iter(marks), ".")
        if (number := amount.value(mark)) is not None:
            number *= scale[units[amount.unit]] / scale[units[usual]] if scale and amount.unit else 1
            values[cell] = number if number % 1 else int(number)
            decimals = max(decimals, len(amount.digits.partition(mark)[2]))
    if sum(cells[cell] for cell in values) < _TYPED_SHARE * cells.total():
        return Typing()
    model = next(amount for amount in amounts.values() if amount.unit == usual)
    return Typing(
        "number",
        values,
        model.before,
        model.after * (not model.before),
        min(decimals, 6),
        _left_out(name, cells, values, "a number"),
    )


def _singular(unit: str) -> str:
    return re.sub(r"(?<=\w\w)s$", "", unit.lower().rstrip("."))


def _left_out(name: str, cells: Counter[str], values: Mapping[str, Value], kind: str) -> str:
    others = [cell for cell in cells if cell not in values]
    count = sum(cells[cell] for cell in others)
    return f'{name} has {count} left out for not being {kind}, such as "{others[0][:40]}".' if others else ""
