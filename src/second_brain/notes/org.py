"""Org files to blocks. One private entry makes the whole file private."""

import re
from collections.abc import Iterator

import orgparse

from second_brain.language.dates import find_date
from second_brain.language.markup import org_as_markdown
from second_brain.notes.decoding import decode
from second_brain.notes.model import Block, Outline
from second_brain.notes.structure import HeadingPath, item_blocks, line_offsets

_STRUCTURE = re.compile(r"\*+ |[ \t]*#\+(?:title|date|filetags|(?:seq_|typ_)?todo):", re.IGNORECASE)
_PRIVATE = re.compile(
    r"^[ \t]*+(?::private:|#\+private:|#\+property:[ \t]++private\b)[ \t]*+(?!nil\b|no\b|false\b|0\b)"
    r"|^(?:\*++ |#\+filetags:).*[: ]private:[\w@#%:]*+[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_PROSE = re.compile(
    r"^[ \t]*+(?:(?P<code>#\+begin_(?:src|example)\b.*\n(?:(?![ \t]*+#\+(?:end|begin)_).*\n)*+[ \t]*#\+end_.*)"
    r"|:(?:properties|logbook):[ \t]*\n(?:(?![ \t]*+:(?:end|properties|logbook):).*\n)*+[ \t]*:end:"
    r"|#\+(?:begin_|end_|(?!caption:)\w++:).*)\n?",
    re.IGNORECASE | re.MULTILINE,
)
_WRITTEN = re.compile(r"(?:^[ \t]*+:(?:created|date):|\bCLOSED:)[ \t]*+[\[<]?(\d{4}-\d\d-\d\d)", re.I | re.MULTILINE)
_ALIASES = re.compile(r"^[ \t]*+:roam_aliases:(.*)", re.IGNORECASE | re.MULTILINE)
_PLANNING = re.compile(r"(?:[ \t]*+(?:DEADLINE|SCHEDULED|CLOSED):.*\n?)++")
_PROPERTIES = re.compile(
    r"(?:^[ \t]*+(?:#\+title|"
    r":(?!(?:id|custom_id|created|date|private|visibility|style|last_repeat|archive_\w+):)[\w-]++)"
    r":[ \t]++\S.*\n?)++",
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST_LINE = 400


def read_org(data: bytes) -> Outline:
    text = decode(data)
    # orgparse gives up on one impossible date and is slow on long lines, so it is shown only the skeleton.
    root = orgparse.loadi([_skeleton(line) for line in text.split("\n")])
    entries, offsets = list(root[1:]), line_offsets(text)
    starts = [*(offsets[entry.linenumber - 1] for entry in entries), len(text)]
    aliases = _ALIASES.search(text, 0, starts[0])
    tags = " ".join([*root.get_file_property_list("FILETAGS"), *{t for entry in entries for t in entry.shallow_tags}])
    properties: dict[str, object] = {
        "title": " ".join(root.get_file_property_list("TITLE")),
        "date": " ".join(root.get_file_property_list("DATE")) or _written_day(text[: starts[0]]),
        "tags": sorted(set(tags.split())),
        "aliases": re.findall(r'"[^"]+"|\S+', aliases[1]) if aliases else [],
        "private": "private" in tags.lower().split() or bool(_PRIVATE.search(text)),
    }
    headlines = []
    blocks, path = list(_body_blocks(text, 0, starts[0], ())), HeadingPath()
    for at, entry in enumerate(entries):
        start, body_start, end = starts[at], offsets[entry.linenumber], starts[at + 1]
        heading, day = org_as_markdown(entry.heading), _written_day(text[body_start:end])
        path.enter(entry.level, f"{heading} ({day})" if day and not find_date(heading) else heading)
        dates = _PLANNING.match(text, body_start, end)
        above = path.headings[:-1] if heading else path.headings
        headlines.append(Block(start, dates.end() if dates else body_start, "list", above))
        body = list(_body_blocks(text, body_start, end, path.headings))
        body = body or list(_property_blocks(text, body_start, end, path.headings))
        has_children = at + 1 < len(entries) and entries[at + 1].level > entry.level
        # A task's state, and an entry that is only its heading, are things that the person wrote down.
        if entry.todo or not (body or has_children) or len(entry.heading) > path.LONGEST:
            is_item = heading and not (body or day or has_children)
            blocks.append(Block(start, body_start, "list", path.headings[:-1] if is_item else path.headings, depth=1))
        blocks += body
    blocks = blocks or list(_property_blocks(text, 0, starts[0], ()))
    return Outline(text, blocks, properties, headlines=headlines)


def _skeleton(line: str) -> str:
    if not _STRUCTURE.match(line):
        return ""
    if len(line) > _LONGEST_LINE:
        line = f"{line[: _LONGEST_LINE - 100]} {line[-100:]}"
    return " ".join(line.split()) + " "


def _written_day(body: str) -> str:
    return match[1] if (match := _WRITTEN.search(body)) else ""


def _property_blocks(text: str, start: int, end: int, headings: tuple[str, ...]) -> Iterator[Block]:
    """For an entry that has nothing else, such as a contact. What Org keeps for itself is left out."""
    return (Block(*found.span(), "properties", headings) for found in _PROPERTIES.finditer(text, start, end))


def _body_blocks(text: str, start: int, end: int, headings: tuple[str, ...]) -> Iterator[Block]:
    for match in _NOT_PROSE.finditer(text, start, end):
        yield from item_blocks(text, start, match.start(), headings)
        if match["code"]:
            yield Block(match.start(), match.end(), "code", headings)
        start = match.end()
    yield from item_blocks(text, start, end, headings)
