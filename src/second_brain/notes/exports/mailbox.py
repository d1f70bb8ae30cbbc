"""Mailboxes in the mbox format. Attachments that are not text are passed over as they are read."""

import re
from bisect import bisect_right
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from second_brain.language.dates import find_date
from second_brain.notes.documents.mail import read_mail
from second_brain.notes.exports.streams import CHUNK, LARGEST_ENTRY, OVERSIZE, text_of
from second_brain.notes.model import Entry, Part, Place, UnreadableFileError

_SEPARATOR = re.compile(r"From (?:.{0,200}\b\w{3} +\d\d? +\d\d?:\d\d.{0,40}\d{4}.{0,20}|-?\s*)$")
_ESCAPED = re.compile(r">+From ")
_BOUNDARY = re.compile(r"""\bboundary\s*=\s*(?:"([^"\n]+)"|([^\s;]+))""", re.IGNORECASE)
_TYPE = re.compile(r"^content-type:\s*(\w+)/", re.IGNORECASE | re.MULTILINE)
_LABELS = re.compile(r"^(?:x-gmail-labels|x-mozilla-keys|x-keywords):(.*(?:\n[ \t].*)*)", re.IGNORECASE | re.MULTILINE)
# Thunderbird keeps a deleted message until the folder is compacted.
_DELETED = re.compile(r"^X-Mozilla-Status: \w{3}[89a-fA-F]", re.MULTILINE)


def read_mailbox(file: BinaryIO, date_order: str | None) -> Generator[Entry, None, None]:
    message = _Message(1)
    # Each message has an encoding of its own, so its bytes are handed on as they are.
    with text_of(file, "surrogateescape") as text:
        for line in iter(partial(text.readline, CHUNK), ""):
            if line.startswith("From ") and _SEPARATOR.match(line):
                yield from message.entries()
                message = _Message(message.next_line() + 1)
            elif message.passing_over and line[0] != "-":
                message.passed += line[-1] == "\n"
            else:
                message.add(line)
    yield from message.entries()


class _Message:
    def __init__(self, first_line: int) -> None:
        self.passing_over = False
        self.passed = 0
        self._first_line = first_line
        self._lines: list[str] = []
        self._size = self._kept = 0
        self._gaps = [(0, 0)]
        """How many lines were kept, and how many passed over, at the end of each attachment."""
        self._headers_from: int | None = 0
        self._boundaries: set[str] = set()

    def next_line(self) -> int:
        return self._first_line + self._kept + self.passed

    def add(self, line: str) -> None:
        if line.startswith("--") and line.rstrip() in self._boundaries:
            self._gaps.append((self._kept, self.passed))
            self.passing_over, self._headers_from = False, len(self._lines)
        if self.passing_over or self._size > LARGEST_ENTRY:
            self.passed += line[-1] == "\n"
            return
        self._lines.append(line[1:] if _ESCAPED.match(line) else line)
        self._size += len(line)
        self._kept += line[-1] == "\n"
        if line == "\n" and self._headers_from is not None:
            headers = "".join(self._lines[self._headers_from :])
            for quoted, bare in _BOUNDARY.findall(headers):
                self._boundaries |= {f"--{quoted or bare}", f"--{quoted or bare}--"}
            kind = found[1].lower() if (found := _TYPE.search(headers)) else "text"
            self.passing_over = kind not in ("text", "multipart", "message")
            self._headers_from = len(self._lines) if kind == "message" else None

    def entries(self) -> Iterator[Entry]:
        """None for the blank lines before the first message."""
        if self._size > LARGEST_ENTRY:
            yield Entry(self._first_line, left_out=OVERSIZE)
        elif (text := "".join(self._lines)).strip():
            yield self._entry(text)

    def _entry(self, text: str) -> Entry:
        headers = text.partition("\n\n")[0]
        labels = [label.strip() for found in _LABELS.findall(headers) for label in found.split(",")]
        if _DELETED.search(headers) or {"Spam", "Trash"}.intersection(labels):
            return Entry(self._first_line, left_out="spam or deleted")
        try:
            outline = read_mail(text.encode(errors="surrogateescape"))
        except UnreadableFileError as error:
            return Entry(self._first_line, left_out=str(error).partition(":")[0])
        outline.blocks = [replace(block, place=self._in_file(block.place)) for block in outline.blocks]
        outline.properties["tags"] = labels
        written = find_date(str(outline.properties.get("date", "")))
        title = str(outline.properties.get("title", "(no subject)"))
        return Entry(self._first_line, title, [Part(outline, written.exact() if written else None)])

    def _in_file(self, place: Place | None) -> Place:
        line = place.number if place and place.unit == "line" else 1
        _, passed = self._gaps[bisect_right(self._gaps, line - 1, key=lambda gap: gap[0]) - 1]
        return Place("line", self._first_line + line - 1 + passed)
