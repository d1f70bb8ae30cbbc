"""Tasks: Markdown boxes with the Tasks plugin's emoji or Dataview's fields, and Logseq's and Org's keywords."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal

from second_brain.language.dates import find_date
from second_brain.language.markup import one_line
from second_brain.notes.facts.fields import find_fields
from second_brain.notes.model import HEADING_SEPARATOR, Block, Outline, Task

State = Literal["open", "done", "cancelled"]
_LONGEST_TASK = 2000
_KEYWORDS: dict[str, State] = {
    **dict.fromkeys("TODO DOING NOW LATER NEXT WAIT WAITING HOLD STARTED IN-PROGRESS SOMEDAY".split(), "open"),
    "DONE": "done",
    "CANCELLED": "cancelled",
    "CANCELED": "cancelled",
}
_GIVEN_UP = re.compile("CANC|KILL|DROP|ABANDON|ABORT|WONT|SKIP|REJECT", re.IGNORECASE)
_DECLARED = re.compile(r"^[ \t]*+#\+(?:seq_|typ_)?todo:(.*)", re.IGNORECASE | re.MULTILINE)
_BOXES: dict[str, State] = {"x": "done", "X": "done", "-": "cancelled"}
_BOX = r"\[(?P<box>[ xX/<>!?-])\]"
_BARE_BOX = re.compile(rf"^[ \t>]*+{_BOX} .*", re.MULTILINE)
_START = re.compile(
    rf"[ \t>]*+(?:(?:(?:[-*+]|\d{{1,9}}[.)])[ \t]++)*+{_BOX}|(?:[-+]|\*++) ++(?:#++ )?(?P<word>[\w-]++))[ \t]++(?=\S)"
)
_DATED = re.compile(r"([📅📆🗓⏳⌛🛫✅➕❌])\ufe0f? *+((?:\[\[)?[\d./-]{6,10}(?:\]\])?)")
_IN_WORDS = re.compile(r"(?i)\(?\bdue:? (\d{4}-\d\d-\d\d)\b\)?")
_STAMPED = re.compile(r"\b(DEADLINE|SCHEDULED|CLOSED): *+[<\[](\d{4}-\d\d-\d\d)[^>\]\n]{0,60}+[>\]]")
_DATE_NAMES = {
    "due": "📅 📆 🗓 DEADLINE due deadline",
    "scheduled": "⏳ ⌛ SCHEDULED scheduled",
    "done": "✅ CLOSED completion completed done",
}
_PRIORITIES = {"🔺": "highest", "⏫": "high", "🔼": "medium", "🔽": "low", "⏬": "lowest"}
_PRIORITIES |= {"[#A]": "high", "[#B]": "medium", "[#C]": "low"}
_MARKS = re.compile(
    "|".join(map(re.escape, _PRIORITIES))
    + r"|🔁\ufe0f?[a-zA-Z0-9, !]*+|[🆔⛔🏁]\ufe0f? *+[\w,-]*+|\ufe0f|:(?:LOGBOOK|PROPERTIES):[\s\S]*"
)
_ORG_TAGS = re.compile(r"(?<=\s):((?:[\w@]++:)++)[ \t]*+$", re.MULTILINE)
TASK_FIELDS = frozenset(
    "priority created start cancelled repeat id dependson oncompletion collapsed".split()
    + " ".join(_DATE_NAMES.values()).split()
)
"""These describe the task that they stand in, and not its note."""


def is_task(item: str) -> bool:
    return bool((start := _START.match(item)) and _state(start, _KEYWORDS))


def find_tasks(outline: Outline, lines: list[int], date_order: str | None) -> list[Task]:
    keywords = _KEYWORDS | dict(_declared_keywords(outline.text)) if outline.headlines else _KEYWORDS
    tasks = []
    for block in _items(outline):
        item = outline.text[block.start : min(block.end, block.start + _LONGEST_TASK)]
        if not (start := _START.match(item)) or not (state := _state(start, keywords)):
            continue
        written = item[start.end() :]
        given = {key: one_line(value) for key, value, _ in find_fields(written)}
        given |= dict(
            [("due", day) for day in _IN_WORDS.findall(written)] + _DATED.findall(written) + _STAMPED.findall(written)
        )
        due, scheduled, done = (_day(given, names, date_order, outline) for names in _DATE_NAMES.values())
        priority = next((name for mark, name in _PRIORITIES.items() if mark in written), given.get("priority", ""))
        line = block.place.number if block.place else bisect_right(lines, block.start)
        heading = HEADING_SEPARATOR.join(block.headings)
        tasks.append(Task(line, heading, _words(written), state, due, scheduled, done, priority.lower() or None))
    return [task for task in tasks if task.text]


def _items(outline: Outline) -> list[Block]:
    """What may be a task: a list's item, a line that starts with a box, or Org's headline."""
    items = {block.start: block for block in outline.blocks if block.kind == "list"}
    for block in outline.blocks:
        for line in _BARE_BOX.finditer(outline.text, block.start, block.end) if block.kind == "prose" else ():
            items[line.start()] = Block(*line.span(), "list", block.headings, block.place)
    items |= {headline.start: headline for headline in outline.headlines}
    return [items[start] for start in sorted(items)]


def _state(start: re.Match[str], keywords: dict[str, State]) -> State | None:
    return _BOXES.get(start["box"], "open") if start["box"] else keywords.get(start["word"])


def _declared_keywords(text: str) -> Iterator[tuple[str, State]]:
    """Those after the bar close a task. Without a bar, the last one does."""
    for declared in _DECLARED.findall(text):
        words = [word.partition("(")[0] for word in declared.replace("|", " | ").split()]
        closing = words.index("|") if "|" in words else len(words) - 1
        for at, word in enumerate(words):
            yield word, "open" if at < closing else "cancelled" if _GIVEN_UP.match(word) else "done"


def _day(given: dict[str, str], names: str, order: str | None, outline: Outline) -> str | None:
    written = next((find_date(given[name], order) for name in names.split() if name in given), None)
    if written and written.ambiguous:
        outline.warnings.append(f"a task's date, {written.spelling}, reads two ways; set date_order to dmy or mdy")
    return str(day) if written and (day := written.exact()) else None


def _words(written: str) -> str:
    """Without its dates, priority and recurrence. Another field, such as whose it is, keeps its value."""
    for key, value, span in reversed(list(find_fields(written))):
        kept = "" if key in TASK_FIELDS else f"({key}: {value})"
        written = written[: span.start] + kept + written[span.stop :]
    text = _STAMPED.sub("", _DATED.sub("", _IN_WORDS.sub("", _MARKS.sub("", written))))
    return one_line(_ORG_TAGS.sub(lambda tags: " ".join(f"#{tag}" for tag in tags[1].split(":") if tag), text))
