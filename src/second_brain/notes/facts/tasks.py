"""Tasks: Markdown boxes with the Tasks plugin's emoji or Dataview's fields, and Logseq's and Org's keywords."""

import re
from bisect import bisect_right
from typing import Literal

from second_brain.language.dates import find_date
from second_brain.language.markup import one_line
from second_brain.notes.facts.fields import FIELD_LINE, INLINE_FIELD, inline_fields
from second_brain.notes.model import HEADING_SEPARATOR, Outline, Task

State = Literal["open", "done", "cancelled"]
_KEYWORDS: dict[str, State] = {
    **dict.fromkeys("TODO DOING NOW LATER NEXT WAIT WAITING HOLD STARTED IN-PROGRESS SOMEDAY".split(), "open"),
    "DONE": "done",
    "CANCELLED": "cancelled",
    "CANCELED": "cancelled",
}
_BOXES: dict[str, State] = {"x": "done", "X": "done", "-": "cancelled"}
_TASK = re.compile(
    rf"[ \t>]*+(?:(?:[-*+]|\d{{1,9}}[.)]) +\[(?P<box>[ xX/>-])\]|(?:[-+]|\*+) +(?P<word>{'|'.join(_KEYWORDS)})) +(?=\S)"
)
_DATED = re.compile(r"([📅📆🗓⏳⌛🛫✅➕❌])\ufe0f? *((?:\[\[)?[\d./-]{6,10}(?:\]\])?)")
_STAMPED = re.compile(r"\b(DEADLINE|SCHEDULED|CLOSED): *[<\[](\d{4}-\d\d-\d\d)[^>\]\n]*[>\]]")
_DATE_NAMES = {
    "due": "📅 📆 🗓 DEADLINE due deadline",
    "scheduled": "⏳ ⌛ SCHEDULED scheduled",
    "done": "✅ CLOSED completion completed done",
}
_PRIORITIES = {"🔺": "highest", "⏫": "high", "🔼": "medium", "🔽": "low", "⏬": "lowest"}
_PRIORITIES |= {"[#A]": "high", "[#B]": "medium", "[#C]": "low"}
_MARKS = re.compile(rf"{'|'.join(map(re.escape, _PRIORITIES))}|\ufe0f|:LOGBOOK:[\s\S]*")
_ORG_TAGS = re.compile(r"\s:((?:[\w@]+:)+)\s*$")
_OWN_FIELDS = {"priority", "created", "start", "cancelled", *" ".join(_DATE_NAMES.values()).split()}


def find_tasks(outline: Outline, lines: list[int], date_order: str | None) -> list[Task]:
    text, tasks = outline.text, []
    for block in outline.blocks:
        if block.kind != "list" or not (start := _TASK.match(text, block.start, block.end)):
            continue
        line = bisect_right(lines, block.start)
        # Org's dates stand on the line below the task, which is no part of its block.
        below = text[block.end : lines[min(bisect_right(lines, block.end), len(lines) - 1)]]
        written = text[start.end() : block.end] + below * bool(_STAMPED.match(below.lstrip()))
        fields = {key.lower(): value for key, value in FIELD_LINE.findall(written)} | inline_fields(written)
        given = fields | dict(_DATED.findall(written)) | dict(_STAMPED.findall(written))
        due, scheduled, done = (_day(given, names, date_order, outline) for names in _DATE_NAMES.values())
        priority = next((name for mark, name in _PRIORITIES.items() if mark in written), fields.get("priority"))
        state = _KEYWORDS[start["word"]] if start["word"] else _BOXES.get(start["box"], "open")
        words = _words(written)
        heading = HEADING_SEPARATOR.join(name for name in block.headings if name not in written)
        place = block.place.number if block.place else line
        tasks.append(Task(place, heading, words, state, due, scheduled, done, priority and priority.lower()))
    return [task for task in tasks if task.text]


def _day(given: dict[str, str], names: str, order: str | None, outline: Outline) -> str | None:
    written = next((find_date(given[name], order) for name in names.split() if name in given), None)
    if written and written.ambiguous:
        outline.warnings.append(f"a task's date, {written.spelling}, reads two ways; set date_order to dmy or mdy")
    return str(day) if written and (day := written.exact()) else None


def _words(written: str) -> str:
    """Without its dates and its priority. Another field, such as whose it is, keeps its value."""
    text = _MARKS.sub("", _STAMPED.sub("", _DATED.sub("", written)))
    for field in (INLINE_FIELD, FIELD_LINE):
        text = field.sub(lambda found: f"({found[1]}: {found[2]})" * (found[1].lower() not in _OWN_FIELDS), text)
    return one_line(_ORG_TAGS.sub(lambda tags: "".join(f" #{tag}" for tag in tags[1].split(":") if tag), text))
