"""Chats that WhatsApp exports as text, on Android and iOS."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from datetime import date
from functools import partial
from itertools import groupby, pairwise
from typing import BinaryIO, NamedTuple

from second_brain.notes.exports.streams import CHUNK, text_of
from second_brain.notes.model import Entry, Part, Place
from second_brain.notes.privacy import holds_private_key
from second_brain.notes.structure import OutlineBuilder

_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_HALF_OF_DAY = r"(?:[^\W\d]{1,6}\.?\s?(?:[^\W\d]{1,2}\.?)?)"
_STAMP = re.compile(
    rf"""(?P<ios>\[)? (?P<day>\d{{1,4}}[./-]\ ?\d\d?[./-]\ ?\d{{1,4}}) \.?[,،]?\s (?:(?:à|um|kl\.?|klo)\s)?
    {_HALF_OF_DAY}? \d\d?[:.]\d\d(?:[:.]\d\d)? \s?{_HALF_OF_DAY}? (?(ios)\]|\s[-\u2013])\s""",
    re.VERBOSE,
)
_SENDER = re.compile(r"([^:\n]{1,60}):\s")
_NO_WORDS = re.compile(
    r"(?:[^:\n]{1,60}: )?(?:<[^<>\n]{1,20} [^<>\n]{1,20}>|(?:image|video|audio|sticker|GIF) omitted|null"
    r"|This message was deleted\.?|You deleted this message\.?|Messages and calls are end-to-end encrypted.*)"
)
_STRUCK = re.compile(r"(?<![\w~])~(?=[^\s~])([^~\n]{1,500})(?<=\S)~(?![\w~])")
_SAMPLE_BYTES = 4000
_DAYS_THAT_SHOW_A_PACE = 3
_Days = dict[str, date | None]


class _Message(NamedTuple):
    day: str
    line: int
    text: str


def is_chat(name: str, file: BinaryIO) -> bool:
    """A log also starts its lines with a time, but has levels such as INFO where a chat has people."""
    head = file.read(_SAMPLE_BYTES)
    file.seek(0)
    try:
        lines = _MARKS.sub("", codecs.getincrementaldecoder("utf-8")().decode(head)).strip().splitlines()
    except UnicodeDecodeError:
        return False  # It was saved again in another encoding, and is read as plain text.
    if not lines or not _STAMP.match(lines[0]):
        return False
    senders = {found[1] for message in _messages(lines) if (found := _SENDER.match(message.text))}
    named = "whatsapp" in name.lower() or name.startswith("_chat") or "end-to-end" in lines[0]
    return named or sum(not sender.isupper() for sender in senders) > 1


def read_chat(file: BinaryIO, date_order: str | None) -> Generator[Entry, None, None]:
    """An entry is a day's messages."""
    with text_of(file) as text:
        stamps = (message.day for message in _messages(iter(partial(text.readline, CHUNK), "")))
        days, warnings = _settled([day for day, _ in groupby(stamps)], date_order)
    with text_of(file) as text:
        messages = _messages(iter(partial(text.readline, CHUNK), ""))
        # A message with a key stands alone, so that only it is left out.
        for (day, _), group in groupby(messages, lambda message: (message.day, holds_private_key(message.text))):
            builder, said = OutlineBuilder(), list(group)
            for message in said:
                if not _NO_WORDS.fullmatch(message.text.strip()):
                    builder.add(_STRUCK.sub(r"~~\1~~", message.text), Place("line", message.line))
            outline = builder.finish()
            outline.warnings += warnings
            yield Entry(said[0].line, parts=[Part(outline, days.get(day))])


def _messages(lines: Iterable[str]) -> Iterator[_Message]:
    day, first, said = "", 1, list[str]()
    for number, written in enumerate(lines, 1):
        line = _MARKS.sub("", written)
        if stamp := _STAMP.match(line):
            if day:
                yield _Message(day, first, "".join(said))
            day, first, said = stamp["day"], number, [line[stamp.end() :]]
        else:
            said.append(line)
    if day:
        yield _Message(day, first, "".join(said))


def _settled(stamps: list[str], date_order: str | None) -> tuple[_Days, list[str]]:
    """The order in which the most days exist and follow each other. The setting only breaks a tie."""
    readings = {order: {stamp: _day(stamp, order) for stamp in stamps} for order in ("dmy", "mdy", "ymd")}
    faults, spans = {}, {}
    for order, days in readings.items():
        real = [day for stamp in stamps if (day := days[stamp])]
        faults[order] = (len(stamps) - len(real), sum(later < earlier for earlier, later in pairwise(real)))
        spans[order] = (max(real) - min(real)).days if len(real) >= _DAYS_THAT_SHOW_A_PACE else 0
    usual = min("dmy", "mdy", key=faults.__getitem__)
    # Read from the wrong end, each new day of 26/03/14 is a new year.
    if (faults["ymd"], spans["ymd"]) < (faults[usual], spans[usual]):
        return readings["ymd"], []
    # Nobody writes the month first with dots.
    if faults["dmy"] != faults["mdy"] or readings["dmy"] == readings["mdy"] or "." in stamps[0]:
        return readings[usual], []
    if date_order:
        return readings[date_order], []
    return {}, [f"the date {stamps[0]} reads two ways; set date_order to dmy or mdy"]


def _day(stamp: str, order: str) -> date | None:
    numbers = dict(zip(order, map(int, re.findall(r"\d+", stamp)), strict=True))
    year = numbers["y"]
    try:
        # Thai phones count the years of the Buddhist era.
        return date(year + 2000 if year < 100 else year - 543 if year > 2500 else year, numbers["m"], numbers["d"])
    except ValueError:
        return None
