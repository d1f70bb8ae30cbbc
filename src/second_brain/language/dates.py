"""Dates as people spell them in headings, file names and front matter."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from second_brain.language.terms import fold

_MONTH_NAMES = (
    "january jan januar janvier enero janeiro gennaio januari",
    "february feb februar fevrier febrero fevereiro febbraio februari",
    "march mar marz mars marzo marco maart",
    "april apr avril abril aprile",
    "may mai mayo maio maggio mei",
    "june jun juni juin junio junho giugno",
    "july jul juli juillet julio julho luglio",
    "august aug aout agosto augustus",
    "september sep sept septembre septiembre setembro settembre",
    "october oct oktober okt octobre octubre outubro ottobre",
    "november nov novembre noviembre novembro",
    "december dec dezember dez decembre diciembre dezembro dicembre",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
ENGLISH_MONTHS = {name for names in _MONTH_NAMES for name in (names.split()[0], names[:3])} | {"sept"}
_MONTH = rf"(?<![a-z])(?P<name>{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![a-z])\.?"
_DAY = r"(?<!\d)(?P<day>[0-3]?\d)(?![\d:])(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d){_YEAR}(?:[-_./ ]|年 ?|년 ?)(?P<month>[01]?\d)(?:[-_./ ]|月 ?|월 ?)(?P<day>[0-3]?\d)(?!\d)",
        rf"(?<![\da-z]){_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{{4}}|\d{{6}})?(?![\da-su-z])",
        rf"(?<![\d.])(?P<first>[0-3]?\d)(?P<mark>[-_./])(?P<second>[0-3]?\d)(?P=mark){_YEAR}(?!\d)",
        r"(?<![\d./])(?P<first>[0-3]?\d)(?P<mark>/)(?P<second>[0-3]?\d)/(?P<year>\d\d)(?![\d/])",
        # With dots and a short year, only a text that is nothing else is safely not a version number.
        r"^(?P<first>1[3-9]|2\d|3[01]|0\d)(?P<mark>\.)(?P<second>[01]?\d)\.(?P<year>[23]\d)$",
        rf"{_DAY}-{_MONTH}-(?P<year>\d\d)(?!\d)",
        rf"(?<![\d/.-]){_YEAR}[ _-]{_MONTH}[ _-]{_DAY}",
        rf"{_DAY}[ _-]?(?:of |de )?{_MONTH}(?:,?[ _-]?(?:de )?{_YEAR}(?!\d))?",
        rf"{_MONTH}[ _-]?(?:the )?{_DAY}(?:,?[ _-]{_YEAR}(?!\d))?",
    )
]


@dataclass(frozen=True)
class WrittenDate:
    """A day found in text. `ambiguous` means that day and month could be swapped, as in 01/02/2024."""

    year: int | None
    month: int
    day: int
    spelling: str
    ambiguous: bool = False

    def in_year(self, year: int) -> date:
        try:
            return date(year, self.month, self.day)
        except ValueError:
            return date(year, 2, 28)

    def exact(self) -> date | None:
        return self.in_year(self.year) if self.year and not self.ambiguous else None


def find_date(text: str, order: str | None = None) -> WrittenDate | None:
    """The first day written in a short text. `order` (`dmy` or `mdy`) settles dates in digits alone."""
    folded = fold(text[:300])
    if not any(map(str.isdigit, folded)):
        return None
    for spelling in _SPELLINGS:
        for match in spelling.finditer(folded):
            if found := _read(match, order):
                return found
    return None


def _read(match: re.Match[str], order: str | None) -> WrittenDate | None:
    parts, ambiguous = match.groupdict(), False
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        if month > 12 or (day <= 12 and order == "mdy"):
            day, month = month, day
        # Nobody writes the month first with dots.
        ambiguous = day <= 12 and day != month and order is None and parts["mark"] != "."
    else:
        day, month = int(parts["day"]), MONTHS[parts["name"]] if "name" in parts else int(parts["month"])
    year = int(parts["year"]) if parts["year"] else None
    if year is not None and year < 100:
        year += 2000 if year < 70 else 1900
    try:
        date(year or 2000, month, day)
    except ValueError:
        return None
    return WrittenDate(year, month, day, match[0], ambiguous)


def spoken_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def day_of(moment: datetime) -> date:
    """The person's day. Programs write UTC wherever they are, so that is moved to this machine's zone.

    Any other offset says where the person was, and UTC's exact midnight is how programs write a bare date.
    """
    is_utc = moment.utcoffset() == timedelta(0) and moment.time() != time()
    return (moment.astimezone() if is_utc else moment).date()


def stamped_day(text: str) -> date | None:
    """The person's day, if the text is an ISO 8601 time with a zone."""
    try:
        moment = datetime.fromisoformat(text)
        return day_of(moment) if moment.tzinfo and ":" in text else None
    except (ValueError, OverflowError, OSError):
        return None
