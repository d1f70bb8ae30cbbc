"""Evernote's exports. Each note is parsed alone, so that a damaged one does not lose those after it."""

import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, TextIO
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from second_brain.language.dates import stamped_day
from second_brain.notes.documents.html_content import HtmlWriter
from second_brain.notes.documents.html_tree import Tag, Text, parse_html
from second_brain.notes.exports.streams import CHUNK, DAMAGED, LARGEST_ENTRY, OVERSIZE, text_of
from second_brain.notes.inline import task_box
from second_brain.notes.model import Entry, Part, Place
from second_brain.notes.structure import OutlineBuilder

_MARK = re.compile(r"(</?(?:note|data|alternate-data|recognition)(?:\s[^<>]{0,80})?>)")
_LONGEST_MARK = 100
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_STAMP = re.compile(r"(\d{8}T\d\d)(\d\d)(\d\d)Z")
_CHECKED = re.compile(r"--en-checked:\s*(true|false)")


def read_evernote(file: BinaryIO, date_order: str | None) -> Generator[Entry, None, None]:
    line, first_line, size, in_attachment = 1, 0, 0, False
    kept: list[str] = []
    with text_of(file) as text:
        for piece in _pieces(text):
            is_mark = bool(_MARK.fullmatch(piece))
            if is_mark and piece.startswith("<note"):
                if first_line:
                    yield Entry(first_line, left_out=DAMAGED)
                first_line, kept, size, in_attachment = line, [], 0, False
            elif piece == "</note>":
                if size > LARGEST_ENTRY:
                    yield Entry(first_line, left_out=OVERSIZE)
                else:
                    yield _entry("".join(kept), first_line) if first_line else Entry(line, left_out=DAMAGED)
                first_line = size = 0
            elif is_mark:
                in_attachment = "/" not in (piece[1], piece[-2])
            elif first_line and not in_attachment and size <= LARGEST_ENTRY:
                kept.append(piece)
                size += len(piece)
            line += piece.count("\n")
    if first_line:
        yield Entry(first_line, left_out=DAMAGED)


def _pieces(text: TextIO) -> Iterator[str]:
    """The marks that open and close notes and attachments, and what lies between them."""
    rest = ""
    while chunk := text.read(CHUNK):
        *pieces, last = _MARK.split(rest + chunk)
        yield from pieces
        yield last[:-_LONGEST_MARK]
        rest = last[-_LONGEST_MARK:]


def _entry(source: str, line: int) -> Entry:
    try:
        return _note(fromstring(f"<note>{_NOT_IN_XML.sub(' ', source)}</note>"), line)
    except (SyntaxError, ValueError, RecursionError):
        return Entry(line, left_out=DAMAGED)


def _note(note: Element, line: int) -> Entry:
    builder, place = OutlineBuilder(), Place("line", line)
    root = parse_html(note.findtext("content", ""))
    _as_html(root, in_item=False)
    HtmlWriter(builder, lambda _: place).write(root)
    for task in note.iter("task"):
        builder.add(f"- {task_box(task.findtext('taskStatus') == 'completed')}{task.findtext('title')}", place, "list")
    tags = [tag.text or "" for tag in note.findall("tag")]
    attached = [name.text or "" for name in note.iter("file-name")]
    about = [f"{label} {', '.join(names)}" for label, names in (("Tags", tags), ("Attached", attached)) if names]
    builder.path.enter(0, "")
    builder.add("\n".join(about), place, "properties")
    title = note.findtext("title", "")
    if not builder.finish().blocks:
        builder.add(title, place)
    stamp = (note.findtext("created") or note.findtext("updated", "")).strip()
    day = stamped_day(_STAMP.sub(r"\1:\2:\3Z", stamp))
    return Entry(line, title, [Part(builder.finish(tags=tags), day)], has_facts=True)


def _as_html(tag: Tag, in_item: bool) -> None:
    """Evernote's own elements, as a page would say the same."""
    if tag.name == "en-crypt":
        tag.children = [Text(content="(encrypted)", line=1)]
    elif tag.name == "en-todo":
        tag.children.insert(0, Text(content=task_box(tag.get("checked") == "true"), line=1))
    elif tag.name == "li" and (checked := _CHECKED.search(tag.get("style"))):
        first = next((child for child in tag.children if isinstance(child, Tag) or child.content.strip()), None)
        holder = first if isinstance(first, Tag) and first.name == "div" else tag
        holder.children.insert(0, Text(content=task_box(checked[1] == "true"), line=1))
    inner = [child for child in tag.children if isinstance(child, Tag)]
    if tag.name in ("div", "p") and not in_item and any(child.name == "en-todo" for child in inner):
        tag.name = "li"
    for child in inner:
        _as_html(child, in_item or tag.name == "li")
