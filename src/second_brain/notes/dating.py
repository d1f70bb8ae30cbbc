"""Gives each passage its date: a dated heading, else the note's own date, else the file's time."""

import re
from bisect import bisect_left
from dataclasses import replace
from datetime import date
from itertools import groupby, pairwise

from second_brain.language.dates import WrittenDate, find_date
from second_brain.notes.model import HEADING_SEPARATOR, Passage
from second_brain.notes.own_date import Days


def date_passages(passages: list[Passage], own: Days | None, file_date: date, order: str | None) -> list[Passage]:
    note_date, length = own or (None, 1)
    sections = [list(group) for _, group in groupby(passages, lambda passage: passage.heading)]
    written = {at: day for at, group in enumerate(sections) if (day := _heading_date(group[0].heading, order))}
    years = _years(list(written.values()), note_date, file_date)
    days = {at: entry.in_year(year) for (at, entry), year in zip(written.items(), years, strict=True)}
    # Without a year written anywhere, the years rest on the file's time.
    dated = note_date is not None
    anchored = dated or any(entry.year for entry in written.values())
    return [
        replace(passage, date=days[at], dated=anchored)
        if at in days
        else replace(passage, date=note_date or file_date, dated=dated, days=length)
        for at, group in enumerate(sections)
        for passage in group
    ]


def _heading_date(heading: str, order: str | None) -> WrittenDate | None:
    parts = heading.split(HEADING_SEPARATOR)
    for depth in reversed(range(len(parts))):
        if (found := find_date(parts[depth], order)) and not found.ambiguous:
            years_above = re.findall(r"\b(?:19|20)\d\d\b", " ".join(parts[:depth]))
            return replace(found, year=int(years_above[-1])) if years_above and not found.year else found
    return None


def _nearest(known: list[tuple[int, int]], at: int) -> tuple[int, int]:
    after = bisect_left(known, (at, 0))
    return min(known[max(after - 1, 0) : after + 1], key=lambda pair: abs(pair[0] - at))


def _years(entries: list[WrittenDate], note_date: date | None, file_date: date) -> list[int]:
    """A log runs one way, so a jump against its direction is the turn of a year."""
    if not entries:
        return []
    steps = [(later.in_year(2000) - earlier.in_year(2000)).days for earlier, later in pairwise(entries)]
    forwards = sum(0 < step % 366 <= 183 for step in steps) >= sum(step % 366 > 183 for step in steps)
    direction = 1 if forwards else -1
    turns = [0]
    for step in steps:
        # An entry a few days out of order is a slip, not a new year.
        turns.append(turns[-1] + direction * (step * direction < -31))
    oldest, newest = (0, -1) if forwards else (-1, 0)
    if known := [(at, entry.year) for at, entry in enumerate(entries) if entry.year]:
        anchors = [_nearest(known, at) for at in range(len(entries))]
    elif note_date:
        near = (note_date.year, note_date.year - 1, note_date.year + 1)
        # A note's date is usually when the log began, and sometimes when it was last written in.
        choices = [(at, year) for at in (oldest, newest) for year in near]
        anchors = [min(choices, key=lambda c: abs(entries[c[0]].in_year(c[1]) - note_date))] * len(entries)
    else:
        year = file_date.year - (entries[newest].in_year(file_date.year) > file_date)
        anchors = [(newest, year)] * len(entries)
    return [min(max(year + turn - turns[at], 1), 9999) for (at, year), turn in zip(anchors, turns, strict=True)]
