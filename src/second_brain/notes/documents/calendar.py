"""iCalendar files: each event under its date and name, and all of them as a table."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr
from icalendar import Component, vRecur

from second_brain.notes.decoding import decode
from second_brain.notes.documents.html_content import HtmlWriter
from second_brain.notes.documents.html_tree import parse_html
from second_brain.notes.documents.refusals import refusing_damage, with_text
from second_brain.notes.documents.tables import MOST_ROWS
from second_brain.notes.inline import struck, task_box
from second_brain.notes.model import Grid, Outline, Place, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

YEARS_AHEAD = 2
MOST_REPEATS = 10_000
# All the repeats are in the table, but only those nearest to today are worth searching one by one.
SEARCHED_REPEATS = 24
_HEADER = ("Event", "Date", "Time", "Hours", "Location", "People")
_PERIODS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_START = re.compile(r"(?im)^BEGIN:V(?:EVENT|TODO|JOURNAL)\s*?$")


def read_calendar(data: bytes) -> Outline:
    # A line may be folded in the middle of a character.
    text = decode(re.sub(rb"(\r?\n[ \t])([\x80-\xbf]+)", rb"\2\1", data))
    lines = [number for number, line in enumerate(text.split("\n"), 1) if _START.match(line)]
    with refusing_damage("damaged, or not a calendar; export it again"):
        # Bytes, since one line of text would be taken for a file's name.
        calendars = Component.from_ical(text.encode(), multiple=True)
        entries = [one for all_ in calendars for one in all_.walk() if one.name in ("VEVENT", "VTODO", "VJOURNAL")]
        writer = _Writer(_zone(calendars[0]), entries)
        damaged = []
        for entry, line in zip(entries, lines, strict=True):
            try:
                writer.add(entry, Place("line", line))
            except (ValueError, KeyError, AttributeError, TypeError, OverflowError):
                damaged.append(line)
    writer.builder.grids += [Grid((), _HEADER, writer.rows, ".")] if writer.rows else []
    private = any(str(entry.get("CLASS", "")).upper() in ("PRIVATE", "CONFIDENTIAL") for entry in entries)
    outline = writer.builder.finish(title=str(calendars[0].get("X-WR-CALNAME", "")), private=private and "true")
    if damaged:
        outline.warnings.append(f"damaged events were left out: {len(damaged)}, the first on line {damaged[0]}")
    return with_text(outline, "it holds no readable events")


def _zone(calendar: Any) -> tzinfo | None:
    """Where its owner lives. None stands for this machine's zone."""
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(str(calendar["X-WR-TIMEZONE"]))
    return None


def _all(entry: Any, name: str) -> list[Any]:
    found = entry.get(name, [])
    return found if isinstance(found, list) else [found]


def _dates(entry: Any, name: str) -> list[date]:
    return [one.dt[0] if isinstance(one.dt, tuple) else one.dt for some in _all(entry, name) for one in some.dts]


def _on_clock_of(start: date, moment: date, default: time = time.min) -> datetime:
    """Repeats keep to the wall clock, across changes to summer time."""
    if not isinstance(moment, datetime):
        return datetime.combine(moment, default)
    zone = getattr(start, "tzinfo", None)
    return (moment.astimezone(zone) if zone and moment.tzinfo else moment).replace(tzinfo=None)


def _spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _description(entry: Any) -> str:
    text = str(entry.get("DESCRIPTION", ""))
    if not re.search(r"</\w+>|<br", text):
        return text
    builder = OutlineBuilder()
    HtmlWriter(builder, lambda line: Place("line", line)).write(parse_html(text))
    return builder.finish().text


class _Writer:
    def __init__(self, zone: tzinfo | None, entries: list[Any]) -> None:
        self.builder = OutlineBuilder()
        self.rows: list[Row] = []
        self._zone = zone
        self._moved: dict[str, list[Any]] = {}
        for entry in entries:
            if "RECURRENCE-ID" in entry:
                self._moved.setdefault(str(entry.get("UID")), []).append(entry["RECURRENCE-ID"])

    def add(self, entry: Any, place: Place) -> None:
        name = " ".join(str(entry.get("SUMMARY", "Event")).split())
        status = str(entry.get("STATUS", "")).upper()
        if entry.name == "VTODO":
            box = "[-] " if status == "CANCELLED" else task_box(status == "COMPLETED" or "COMPLETED" in entry)
            due = f", due {_spelled(self._shown(entry['DUE'].dt))}" if "DUE" in entry else ""
            self.builder.path.enter(1, "Tasks")
            self.builder.add(f"- {box}{name}{due}", place, "list")
            self.builder.add(_description(entry), place)
            return
        first = entry["DTSTART"].dt
        length = entry["DURATION"].dt if "DURATION" in entry else timedelta()
        if "DTEND" in entry:
            length = _on_clock_of(first, entry["DTEND"].dt) - _on_clock_of(first, first)
        starts, today = list(self._starts(entry, first)), date.today().toordinal()
        searched = {*starts[:1], *sorted(starts, key=lambda day: abs(day.toordinal() - today))[:SEARCHED_REPEATS]}
        where = " ".join(str(entry.get("LOCATION", "")).split())
        people = ", ".join(str(one.params.get("CN") or one.removeprefix("mailto:")) for one in _all(entry, "ATTENDEE"))
        for start in starts:
            shown, is_timed = self._shown(start), isinstance(start, datetime)
            if status != "CANCELLED":
                clock, hours = (f"{shown:%H:%M}", f"{length / timedelta(hours=1):.4g}") if is_timed else ("", "")
                self.rows.append(Row(place, (name, f"{shown:%Y-%m-%d}", clock, hours, where, people)))
            if start in searched:
                said = f"{name} is on {self._when(start, length)}"
                said += (where and f", at {where}") + (people and f", with {people}")
                said += f"{_repetition(entry)}.\n{_description(entry) if start == starts[0] else ''}"
                self.builder.path.enter(1, f"{_spelled(shown)}, {name}")
                self.builder.add(f"{name} was cancelled: {struck(said)}" if status == "CANCELLED" else said, place)
        if len(self.rows) > MOST_ROWS:
            raise UnreadableFileError(f"more events and repeats than the limit of {MOST_ROWS:,}; export fewer years")

    def _starts(self, entry: Any, first: date) -> Iterator[date]:
        start = _on_clock_of(first, first)
        found = {start, *(_on_clock_of(first, day, start.time()) for day in _dates(entry, "RDATE"))}
        for rule in _all(entry, "RRULE"):
            if rule["FREQ"][0] in _PERIODS and int(rule.get("INTERVAL", [1])[0]) > 0:
                horizon = max(start, datetime.now()) + timedelta(366 * YEARS_AHEAD)
                ends = [_on_clock_of(first, end, time.max) for end in rule.get("UNTIL", ())]
                endless = vRecur({key: value for key, value in rule.items() if key not in ("UNTIL", "COUNT")})
                repeats = rrulestr(endless.to_ical().decode(), dtstart=start).replace(until=min([horizon, *ends]))
                found.update(islice(repeats, min(int(rule.get("COUNT", [MOST_REPEATS])[0]), MOST_REPEATS)))
        if "RECURRENCE-ID" not in entry:
            dropped = [*_dates(entry, "EXDATE"), *(one.dt for one in self._moved.get(str(entry.get("UID")), ()))]
            found -= {_on_clock_of(first, day, start.time()) for day in dropped}
        for moment in sorted(found):
            yield moment.replace(tzinfo=first.tzinfo) if isinstance(first, datetime) else moment.date()

    def _shown(self, moment: date) -> date:
        """A time in UTC is how calendars store a local one. Any other zone was chosen, and is kept."""
        return moment.astimezone(self._zone) if isinstance(moment, datetime) and moment.tzname() == "UTC" else moment

    def _when(self, start: date, length: timedelta) -> str:
        start, end = self._shown(start), self._shown(start + length)
        day = f"{start:%A} {_spelled(start)}"
        if not isinstance(start, datetime):
            # The end of a whole-day event is the day after its last.
            return day + (f" to {_spelled(end - timedelta(1))}" if length.days > 1 else "")
        last_day = f"{_spelled(end)} " if end.toordinal() != start.toordinal() else ""
        zone = f" ({getattr(start.tzinfo, 'key', start.tzname())})" if start.tzinfo else ""
        return f"{day} at {start:%H:%M}{f' until {last_day}{end:%H:%M}' if length else ''}{zone}"


def _repetition(entry: Any) -> str:
    for rule in _all(entry, "RRULE"):
        period, step = _PERIODS.get(rule["FREQ"][0]), int(rule.get("INTERVAL", [1])[0])
        if period:
            return f", and repeats every {period}" if step == 1 else f", and repeats every {step} {period}s"
    return ""
