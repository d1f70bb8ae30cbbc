"""An export's entries to one Note, whose passages each keep their entry's title and date."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import PurePath

from second_brain.language.detection import detect_language
from second_brain.language.markup import without_code
from second_brain.language.sentences import find_speakers
from second_brain.language.terms import UNTOLD, composed, count_words
from second_brain.notes.facts.grids import find_grids
from second_brain.notes.facts.tasks import find_tasks
from second_brain.notes.formats import LIGHT_EXTENSIONS
from second_brain.notes.model import (
    HEADING_SEPARATOR,
    Entry,
    Facts,
    Grid,
    Note,
    Outline,
    Part,
    Passage,
    Task,
    UnreadableFileError,
)
from second_brain.notes.passages import cut_passages
from second_brain.notes.privacy import holds_private_key, is_declared_private, stray_mark
from second_brain.notes.structure import line_offsets

MOST_CHARACTERS = 200_000_000
_LONGEST_TITLE = 300
_MOST_WARNINGS = 20
_LINES_NAMED = 5
_SAMPLED_PASSAGES = 40
# What an export is called when only its folder says what it holds.
_NAMELESS = ("_chat", "mbox")


def collect(path: PurePath, entries: Iterable[Entry], file_date: date, date_order: str | None = None) -> Note:
    """Raises UnreadableFileError when nothing in the file can be read, or there is too much."""
    # A chat is one conversation in a text file, and a mark hides such a file whole.
    collector = _Collector(file_date, date_order, is_chat=path.suffix.lower() in LIGHT_EXTENSIONS)
    for entry in entries:
        collector.add(entry)
    return collector.note(composed((path.stem in _NAMELESS and path.parent.name.removesuffix(".mbox")) or path.stem))


class _Collector:
    def __init__(self, file_date: date, date_order: str | None, *, is_chat: bool) -> None:
        self._file_date = file_date
        self._date_order = date_order
        self._is_chat = is_chat
        self._passages: list[Passage] = []
        self._tasks: list[Task] = []
        self._grids: list[Grid] = []
        self._speakers: set[str] = set()
        self._left_out: dict[str, list[int]] = {}
        self._warnings: dict[str, None] = {}
        self._private = False
        self._parts = self._characters = self._words = 0

    def add(self, entry: Entry) -> None:
        reason = entry.left_out
        if any(_is_private(part.outline) for part in entry.parts):
            if self._is_chat:
                self._private = True
                self._warnings[f"taken as private, because of a mark on the day that starts at line {entry.line}"] = (
                    None
                )
            else:
                reason = "marked private"
        if reason:
            self._left_out.setdefault(reason, []).append(entry.line)
            return
        title = composed(" ".join(entry.title.split())[:_LONGEST_TITLE])
        for part in entry.parts:
            if holds_private_key(part.outline.text):
                self._left_out.setdefault("likely a secret, with a private key", []).append(entry.line)
                continue
            self._add_part(title, part)
            if entry.has_facts:
                self._add_facts(title, part.outline)

    def note(self, title: str) -> Note:
        passages = self._passages
        remarks = [_remark(reason, lines) for reason, lines in self._left_out.items()]
        if not passages:
            raise UnreadableFileError("; ".join(["no messages, notes or conversations to read", *remarks]))
        sample = "\n\n".join(passage.text for passage in passages[:: len(passages) // _SAMPLED_PASSAGES + 1])
        return Note(
            title=title,
            own_title="",
            passages=passages,
            language=detect_language(without_code(sample[:8000]), default=UNTOLD),
            speakers=tuple(sorted(self._speakers)),
            private=self._private,
            warnings=(*remarks, *list(self._warnings)[:_MOST_WARNINGS]),
            facts=Facts(None, self._file_date, self._words, tasks=self._tasks, grids=self._grids),
        )

    def _add_part(self, title: str, part: Part) -> None:
        outline = part.outline
        self._characters += len(outline.text)
        if self._characters > MOST_CHARACTERS:
            raise UnreadableFileError(f"more text than the limit of {MOST_CHARACTERS:,} characters; export it in parts")
        if self._is_chat:
            self._speakers.update(find_speakers(outline.text))
        self._parts += 1
        self._words += count_words(outline.text)
        self._warnings |= dict.fromkeys(outline.warnings)
        day, dated = part.date or self._file_date, part.date is not None
        self._passages += [
            replace(passage, date=day, dated=dated, title=title, part=self._parts, generated=part.generated)
            for passage in cut_passages(outline, self._speakers)
        ]

    def _add_facts(self, title: str, outline: Outline) -> None:
        lines = line_offsets(outline.text)
        for task in find_tasks(outline, lines, self._date_order):
            self._tasks.append(task._replace(heading=HEADING_SEPARATOR.join(filter(None, [title, task.heading]))))
        self._grids += [replace(grid, headings=(title, *grid.headings)) for grid in find_grids(outline, lines)]


def _is_private(outline: Outline) -> bool:
    return is_declared_private(outline) or stray_mark(outline.text) is not None


def _remark(reason: str, lines: list[int]) -> str:
    """By line, since a title may itself be private."""
    named = list(dict.fromkeys(lines))
    places = ", ".join(map(str, named[:_LINES_NAMED])) + (" and later" if len(named) > _LINES_NAMED else "")
    return f"{len(lines):,} left out as {reason}, at line {places}"
