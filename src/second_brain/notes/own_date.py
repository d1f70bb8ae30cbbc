"""A note's own date: from its properties, its name, its folders or a line at its top."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from second_brain.language.dates import MONTHS, find_date, stamped_day
from second_brain.language.stretches import months
from second_brain.language.terms import fold
from second_brain.notes.model import Outline

# Without their spaces, hyphens and underscores. What the person chose comes before what a program stamped.
_KEYS = (
    "date created datecreated createdat createdtime creationdate createddate createdon creationtime createtime ctime"
    " published datepublished publisheddate publishedat publishdate pubdate datetime timestamp journaldate datum fecha"
).split()
_EPOCH = re.compile(r"(1\d{9})(?:\d{3})?(?![^\W_])")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAME = rf"(?P<name>{'|'.join(MONTHS)})"
_MONTH = rf"(?:(?P<month>0?[1-9]|1[0-2])(?:[-_. ]+(?:{'|'.join(MONTHS)}))?|{_NAME})"
_WEEK = r"(?:w|wk|kw|week)[-_ ]?(?P<week>[0-5]?\d)"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
# In folders and a name, joined by slashes. The most exact comes first.
_IN_PATH = [
    re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])")
    for pattern in (
        rf"(?<![^/])(?:\D*[-_ ])?{_YEAR}[-_./ ]{_MONTH}[-/](?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
        r"(?=$|[-_, ][^/]*$|/[^/]*$)",
        rf"{_YEAR}[-_/ ]?{_WEEK}",
        rf"{_WEEK}[-_, ]+{_YEAR}",
        # 2011-12 in a longer name is a season or a tax year.
        rf"(?!20(?:0[0-9]-(?:0[1-9]|10)|10-11|11-12) ){_YEAR}[-_.](?P<month>0[1-9]|1[0-2])(?![-_.]\d)",
        rf"(?<![^/]){_YEAR}/{_MONTH}(?=/|$)",
        rf"{_YEAR}[-_ ]{_NAME}",
        rf"{_NAME}[-_, ]*{_YEAR}",
        rf"(?<![\d.-])(?P<month>0[1-9]|1[0-2])[-_.]{_YEAR}",
    )
]
_TOP_LINES = 6
_DAYS_OF_A_WEEK = 7
_LABELLED = re.compile(r"^[-*_> ]*(?:date|dated|created|written|meeting date|datum|fecha)[*_ ]*:[:*_ ]*(.+)", re.I)
_AROUND_A_DATE = re.compile(rf"\b(?:{_WEEKDAY}|the|at|[ap]m)\b|\d\d?:\d\d(?::\d\d)?(?:[ap]m)?|[\W_]")


class Days(NamedTuple):
    """One day, or the week or month of a weekly or monthly note."""

    first: date
    length: int = 1


def own_date(outline: Outline, name: str, path: PurePath, order: str | None) -> Days | None:
    """A date that reads two ways is added to the outline's warnings."""
    values = {re.sub(r"[-_ ]", "", key.lower()): v for key, v in outline.properties.items() if isinstance(v, str)}
    in_folders = "/".join([*path.parts[-4:-1], name])
    title, named = values.get("title", ""), _in_path(name)
    # "14 March 2024" has a month's name in it, and is a day's.
    named = None if named and named.length > _DAYS_OF_A_WEEK and _exact(name, order) else named
    for text in (*(values.get(key, "").strip() for key in _KEYS), name, "/".join([*path.parts[-3:-1], name])):
        if day := stamped_day(text) or _since_1970(text):
            # The note of a week is about all of it, whichever day it was begun on.
            return _widened(day, named)
        if found := find_date(text, order):
            if day := found.exact():
                return _widened(day, named)
            if found.ambiguous:
                outline.warnings.append(f"the date {found.spelling} reads two ways; set date_order to dmy or mdy")
                return None
    placed = _day_in_year_folder(name, path, order) or named or _in_path(in_folders)
    if placed and placed.length == 1:
        return placed
    written = _exact(title, order) or _at_the_top(outline, order)
    return _widened(written, named) if written else placed or _in_path(values.get("date", "")) or _in_path(title)


def _widened(day: date, named: Days | None) -> Days:
    return named if named and 0 <= (day - named.first).days < named.length else Days(day)


def _exact(text: str, order: str | None) -> date | None:
    return found.exact() if (found := find_date(text, order)) else None


def _since_1970(text: str) -> date | None:
    stamp = _EPOCH.match(text)
    return datetime.fromtimestamp(int(stamp[1])).date() if stamp else None


def _day_in_year_folder(name: str, path: PurePath, order: str | None) -> Days | None:
    years = [part for part in path.parts[-3:-1] if re.fullmatch(_YEAR, part)]
    found = find_date(name, order) if years else None
    return Days(found.in_year(int(years[-1]))) if found and not found.year else None


def _in_path(text: str) -> Days | None:
    # Marco is a man; only with its cedilla is it a month.
    folded = fold(re.sub("(?i)marco", "someone", text[-300:]))
    for pattern in _IN_PATH:
        for match in reversed(list(pattern.finditer(folded))):
            parts, year = match.groupdict(), int(match["year"])
            try:
                if parts.get("week"):
                    return Days(date.fromisocalendar(year, int(parts["week"]), 1), 7)
                first, last = months(year, int(parts.get("month") or MONTHS[parts["name"]]))
                return Days(first.replace(day=int(parts["day"]))) if parts.get("day") else Days(first, last.day)
            except ValueError:
                continue
    return None


def _at_the_top(outline: Outline, order: str | None) -> date | None:
    """Where more such lines follow, the note is a log, and the first does not speak for the rest."""
    top = (_date_line(line, order) for line in islice(_lines(outline), _TOP_LINES))
    day = next(filter(None, top), None)
    return day if day and all(_date_line(line, order) in (None, day) for line in _lines(outline)) else None


def _lines(outline: Outline) -> Iterator[str]:
    for block in outline.blocks:
        if block.kind not in ("code", "table", "header", "properties"):
            yield from filter(str.strip, outline.text[block.start : block.end].splitlines())


def _date_line(line: str, order: str | None) -> date | None:
    if labelled := _LABELLED.match(line[:100]):
        return stamped_day(labelled[1].strip()) or _exact(labelled[1], order)
    found = find_date(line, order) if len(line) < 60 else None
    return found.exact() if found and not _AROUND_A_DATE.sub("", fold(line).replace(found.spelling, "")) else None
