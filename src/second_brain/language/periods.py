"""The stretch of time that a question names, such as "last week", "before 2024" or "from March to May"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from second_brain.language.dates import MONTHS, spoken_date
from second_brain.language.stretches import COUNT, WEEKDAYS, Stretch, find_stretches
from second_brain.language.terms import fold

# People write things down days after they happen.
WRITTEN_LATER_DAYS = 14
_LIMITS = "before|prior to|after|until|till|up to|by|since"
_LIMIT = re.compile(rf"\b({_LIMITS}) (?:the )?(?:(end|start|beginning) of (?:the )?)?$")
_OPENING = re.compile(r"\b(between|from) (?:the )?$")
_LINK = r"(?: (?:to|until|till|through|(?P<both>and)) (?:the )?| ?[-\u2013] ?)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_CAPITALISED = re.compile(rf"\b(?:{'|'.join([*MONTHS, *WEEKDAYS])}|q[1-4])\b")
_PREPOSITIONS = [
    (rf"({_LIMITS}|between|from) ", ""),
    (rf"(last|past|next|coming) {COUNT}", "in the "),
    (r"end of", "at the "),
    (r"day (before|after)", "the "),
    (r"\w+[ -]to[ -]date", "in the "),
    (r".+ (to|until|till|through) ", "from "),
    (r"(last|this|next) ", ""),
    (r"\w+ (quarter|half)", "in the "),
    (rf"({'|'.join(WEEKDAYS)})$", "on "),
]


@dataclass(frozen=True)
class Period:
    """From `start` to `end`, inclusive; an open end is `date.min` or `date.max`.

    `phrase` is how the question put it, folded. `loose` means that it may tell what a note is about and not when it
    was written, as "before 1990", "Q3" and "tomorrow" may.
    """

    start: date
    end: date
    phrase: str
    any_year: bool = False
    relative: bool = False
    loose: bool = False

    def spoken(self) -> str:
        """As in "nothing in March"."""
        if self.start == self.end and not self.relative:
            return f"on {spoken_date(self.start)}"
        phrase = _CAPITALISED.sub(lambda word: word[0].title(), self.phrase).replace("ytd", "year to date")
        leads = (lead for pattern, lead in _PREPOSITIONS if re.match(pattern, phrase.lower()))
        return next(leads, "" if self.relative else "in ") + phrase

    def days_after(self, day: date) -> int:
        """0 inside the period, positive after it, negative before it."""
        if not self.any_year:
            return (day - self.end).days if day > self.end else min((day - self.start).days, 0)
        into = (day.timetuple().tm_yday - self.start.timetuple().tm_yday) % 365
        after = max(into - (self.end - self.start).days, 0)
        return after if after <= 365 - into else into - 365


def find_period(question: str, today: date, order: str | None = None, *, ahead: bool = False) -> Period | None:
    """A time without a year is the latest that has begun or, with `ahead`, the one that is under way or coming.

    Seasons are northern and meteorological, and winter 2025 begins in December 2025.
    """
    text = fold(question)
    stretches = find_stretches(text, today, order, ahead)
    if period := next(_ranges(text, stretches, ahead), None):
        return period
    for stretch in sorted(stretches, key=lambda stretch: (stretch.loose, not stretch.relative, stretch.yearless)):
        before, phrase = text[: stretch.at[0]], text[slice(*stretch.at)]
        limit = _LIMIT.search(before)
        # "By" also leads to an author.
        if limit and (stretch.plain or ahead or limit[1] != "by" or phrase not in MONTHS):
            start, end = _limited(stretch, limit[1], limit[2])
            return Period(start, end, limit[0] + phrase, relative=stretch.relative, loose=True)
        if stretch.plain and not re.search(r"\bas of (the )?$", before):
            return Period(stretch.start, stretch.end, phrase, stretch.yearless, stretch.relative, stretch.loose)
    return None


def _limited(stretch: Stretch, word: str, edge: str | None) -> tuple[date, date]:
    start = stretch.end if edge == "end" else stretch.start
    end = stretch.start if edge in ("start", "beginning") else stretch.end
    if word == "since":
        return start, date.max
    if word == "after":
        return end + timedelta(1), date.max
    return date.min, start - timedelta(1) if word in ("before", "prior to") else end


def _ranges(text: str, stretches: list[Stretch], ahead: bool) -> Iterator[Period]:
    for first, last in [*pairwise(stretches), *_days_of_one_month(text, stretches)]:
        link, opening = re.fullmatch(_LINK, text[first.at[1] : last.at[0]]), _OPENING.search(text[: first.at[0]])
        if not link or (link["both"] and not (opening and opening[1] == "between")):
            continue
        start, end = _joined(text, first, last, ahead)
        phrase = text[opening.start() if opening else first.at[0] : last.at[1]]
        if start <= end:
            yearless = first.yearless and last.yearless
            yield Period(start, end, phrase, yearless, first.relative and last.relative, loose=True)


def _days_of_one_month(text: str, stretches: list[Stretch]) -> Iterator[tuple[Stretch, Stretch]]:
    """The two ends of "3 to 9 March" and "March 3-9"."""
    for known in (stretch for stretch in stretches if stretch.start == stretch.end and not stretch.relative):
        left = re.compile(rf"(?<![\w/.-]){_DAY}{_LINK}$").search(text, 0, known.at[0])
        if left and 0 < int(left["day"]) < known.start.day:
            day = known.start.replace(day=int(left["day"]))
            link = re.compile(rf"{_LINK}$").search(text, left.end("day"), known.at[0])
            yield Stretch((left.start(), link.start() if link else left.end()), day, day, known.yearless), known
        elif right := re.compile(rf"{_LINK}{_DAY}\b").match(text, known.at[1]):
            day = known.start + timedelta(int(right["day"]) - known.start.day)
            if day > known.start and day.month == known.start.month:
                yield known, Stretch((right.start("day"), right.end()), day, day, known.yearless)


def _joined(text: str, first: Stretch, last: Stretch, ahead: bool) -> tuple[date, date]:
    """An end without a year or week of its own is read from the other end."""

    def seen_from(day: date, stretch: Stretch, *, ahead: bool) -> Stretch:
        words = text[slice(*stretch.at)]
        floats = stretch.yearless or words in WEEKDAYS
        return next(iter(find_stretches(words, day, None, ahead)), stretch) if floats else stretch

    if ahead or (first.yearless and not last.yearless):
        return seen_from(last.end, first, ahead=False).start, last.end
    return first.start, seen_from(first.start, last, ahead=True).end


def read_period(text: str, today: date, order: str | None = None) -> Period | None:
    """A period given by itself, such as 2026-03-14, 2026-03, March or last week."""
    period = find_period(f"in {text.strip()}", today, order)
    # Whatever was not understood, such as the 45 of 2026-13-45, must not be passed over.
    return period if period and not re.search(r"\d", fold(text).replace(period.phrase, "")) else None
