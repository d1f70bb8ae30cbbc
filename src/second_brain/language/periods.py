"""The stretch of time that a question names, such as "last week" or "in March 2024"."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

from second_brain.language.dates import MONTHS, find_date, spoken_date
from second_brain.language.terms import fold

# People write things down days after they happen.
WRITTEN_LATER_DAYS = 14
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)}) (day|week|month|year)s?"
_MONTH = "|".join(MONTHS)
_YEAR = r"(?:19|20)\d\d"


@dataclass(frozen=True)
class Period:
    """From `start` to `end`, inclusive. `phrase` is how the question put it, folded."""

    start: date
    end: date
    phrase: str
    any_year: bool = False
    relative: bool = False

    def spoken(self) -> str:
        """As in "nothing in March"."""
        phrase = self.phrase if self.relative else self.phrase.title().replace("Since", "since")
        if self.relative or phrase.startswith("since"):
            return f"in the {phrase}" if re.match(rf"(last|past) {_COUNT}", phrase) else phrase
        return f"on {spoken_date(self.start)}" if self.start == self.end else f"in {phrase}"

    def days_after(self, day: date) -> int:
        """0 inside the period, positive after it, negative before it."""
        if not self.any_year:
            return (day - self.end).days if day > self.end else min((day - self.start).days, 0)
        offset = (day.timetuple().tm_yday - self.start.timetuple().tm_yday + 182) % 365 - 182
        return offset if offset < 0 else max(offset - (self.end - self.start).days, 0)


def find_period(question: str, today: date, order: str | None = None) -> Period | None:
    text = fold(question)
    period = _relative(text, today) or _named(text, today, order)
    if period and re.search(rf"\b(before|after|until|by|prior to|as of) (the )?{re.escape(period.phrase)}", text):
        return None
    if period and f"since {period.phrase}" in text:
        return Period(period.start, today, f"since {period.phrase}", relative=period.relative)
    return period


def _months(year: int, month: int, count: int = 1) -> tuple[date, date]:
    first_year, first = divmod(year * 12 + month - 1, 12)
    last_year, last = divmod(year * 12 + month + count - 2, 12)
    return date(first_year, first + 1, 1), date(last_year, last + 1, calendar.monthrange(last_year, last + 1)[1])


def _relative(text: str, today: date) -> Period | None:
    def ago(days: int) -> date:
        return today - timedelta(days)

    if match := re.search(r"\b(day before yesterday|yesterday|last night|today|this morning)\b", text):
        start = end = ago({"day before yesterday": 2, "yesterday": 1, "last night": 1}.get(match[0], 0))
    elif match := re.search(rf"\b(?:last|past) {_COUNT}|\b{_COUNT} ago", text):
        count, unit = match[1] or match[3], _UNIT_DAYS[match[2] or match[4]]
        days = (_COUNTS.get(count) or int(count)) * unit
        start, end = (ago(days), today) if match[1] else (ago(days + unit // 2), ago(days - unit // 2))
    elif match := re.search(rf"(?<!the )\blast ({'|'.join(_WEEKDAYS)})\b", text):
        start = end = ago((today.weekday() - _WEEKDAYS.index(match[1]) - 1) % 7 + 1)
    elif match := re.search(r"(?<!the )\b(last|this) (weekend|week|month|quarter|year)\b(?! of)", text):
        back = int(match[1] == "last")
        monday = ago(today.weekday() + 7 * back)
        start, end = {
            "week": (monday, monday + timedelta(6)),
            "weekend": (monday + timedelta(5), monday + timedelta(6)),
            "month": _months(today.year, today.month - back),
            "quarter": _months(today.year, (today.month - 1) // 3 * 3 + 1 - 3 * back, 3),
            "year": _months(today.year - back, 1, 12),
        }[match[2]]
    else:
        return None
    return Period(start, end, match[0], relative=True)


def _named(text: str, today: date, order: str | None) -> Period | None:
    if (written := find_date(text, order)) and not written.ambiguous:
        day = written.in_year(written.year or today.year)
        if written.year is None and day > today:
            day = written.in_year(today.year - 1)
        return Period(day, day, written.spelling, any_year=written.year is None)
    if match := re.search(rf"\b({_MONTH}),? (?:of )?({_YEAR})\b", text):
        return Period(*_months(int(match[2]), MONTHS[match[1]]), match[0])
    if match := re.search(rf"\b(in|during|since|from|last|this|of|early|late|mid)[ -]({_MONTH})\b", text):
        month = MONTHS[match[2]]
        past = month > today.month or (match[1] == "last" and month == today.month)
        year = today.year - (past and match[1] != "this")
        return Period(*_months(year, month), match[2], any_year=match[1] not in ("last", "this"))
    if match := re.search(rf"\b(?:in|during|since|from) ({_YEAR})\b", text):
        return Period(*_months(int(match[1]), 1, 12), match[1])
    return None


def read_period(text: str, today: date, order: str | None = None) -> Period | None:
    """A period given by itself, such as 2026-03-14, 2026-03, March or last week."""
    if month := re.fullmatch(rf"({_YEAR})-(0?[1-9]|1[0-2])", text.strip()):
        return Period(*_months(int(month[1]), int(month[2])), text)
    period = find_period(f"in {text}", today, order)
    # Whatever was not understood, such as the 45 of 2026-13-45, must not be passed over.
    return period if period and not re.search(r"\d", fold(text).replace(period.phrase, "")) else None
