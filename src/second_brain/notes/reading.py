"""A file's bytes to a Note."""

import re
from dataclasses import replace
from datetime import date
from pathlib import PurePath

from second_brain.language.detection import detect_language
from second_brain.language.markup import without_code
from second_brain.language.sentences import find_speakers
from second_brain.language.terms import UNTOLD, composed, count_words
from second_brain.notes.dating import date_passages
from second_brain.notes.facts.grids import find_grids
from second_brain.notes.facts.properties import find_properties
from second_brain.notes.facts.tasks import find_tasks
from second_brain.notes.formats import CODE_EXTENSIONS, reader_for
from second_brain.notes.front_matter import is_true, notion_properties
from second_brain.notes.links import find_links, find_tags, tag_name
from second_brain.notes.model import HEADING_SEPARATOR, Facts, Note, Outline, Passage, Place, UnreadableFileError
from second_brain.notes.own_date import own_date
from second_brain.notes.passages import cut_passages
from second_brain.notes.privacy import holds_private_key, is_declared_private, stray_mark
from second_brain.notes.structure import line_offsets

_NOTION_ID = re.compile(r" [0-9a-f]{32}$")


def read_note(path: PurePath, data: bytes | Outline, file_date: date, date_order: str | None = None) -> Note:
    """Raises UnreadableFileError when the file is refused."""
    outline = data if isinstance(data, Outline) else reader_for(path.suffix)(data)
    if holds_private_key(outline.text):
        raise UnreadableFileError("likely a secret: it holds a private key")
    if _NOTION_ID.search(path.stem):
        outline.properties = notion_properties(outline.text) | outline.properties
    properties = outline.properties
    # Logseq writes the slash of a page's name as three underscores.
    name = re.sub(r"(?<=[^_])___(?=[^_])", "/", _NOTION_ID.sub("", composed(path.stem)))
    own_title = _text(properties.get("title")) or _text(properties.get("heading"))
    speakers = find_speakers(without_code(outline.text))
    passages = cut_passages(outline, set(speakers)) or _headings_alone(outline)
    note_date = own_date(outline, name, path, date_order)
    body = "\n\n".join(passage.text for passage in passages)
    # In code, `#include` is no tag and `[[ -f x ]]` is no link.
    prose = "" if path.suffix.lower() in CODE_EXTENSIONS else body
    tags = _texts(properties, "tags", "tag", separators=", ") + find_tags(prose)
    private = is_declared_private(outline)
    if not private and (mark := stray_mark(outline.text)):
        private = True
        outline.warnings.append(f"taken as private, because it says {mark!r}")
    lines = line_offsets(outline.text)
    found = find_properties(outline, lines), find_tasks(outline, lines, date_order), find_grids(outline, lines)
    return Note(
        title=composed(own_title or name),
        own_title=own_title,
        passages=[_below(own_title, p) for p in date_passages(passages, note_date, file_date, date_order)],
        language=detect_language(without_code(body[:8000]), default=UNTOLD),
        tags=tuple(sorted(set(filter(None, map(tag_name, tags))))),
        aliases=tuple(dict.fromkeys(_texts(properties, "aliases", "alias", separators=","))),
        links=tuple(find_links(prose)),
        speakers=speakers,
        private=private,
        generated=is_true(properties.get("generated")),
        warnings=tuple(dict.fromkeys(outline.warnings)),
        facts=Facts(note_date.first if note_date else None, file_date, count_words(body), *found),
    )


def _below(title: str, passage: Passage) -> Passage:
    """The title is cited by itself, so it is no part of the heading path."""
    first, _, rest = passage.heading.partition(HEADING_SEPARATOR)
    return replace(passage, heading=rest) if first == title else passage


def _headings_alone(outline: Outline) -> list[Passage]:
    """A note that is nothing but a heading still says that much."""
    if "excalidraw-plugin" in outline.properties:
        return []
    if not (match := re.search(r"^#{1,6} \S.{0,500}", outline.text, re.MULTILINE)):
        return []
    return [Passage(match[0].strip(), Place("line", outline.text.count("\n", 0, match.start()) + 1))]


def _text(value: object) -> str:
    text = " ".join(value.split())[:300] if isinstance(value, str) else ""
    return "" if text in ("null", "Null", "NULL", "~") else text


def _texts(properties: dict[str, object], *keys: str, separators: str) -> list[str]:
    found: list[str] = []
    for value in map(properties.get, keys):
        if isinstance(value, str):
            value = re.findall(rf"\[\[[^\[\]]+\]\]|[^\s,][^{',' if ',' in value else separators}]*", value[:10_000])
        if isinstance(value, list):
            found += [_text(item).strip("[]\"' ") for item in value[:100]]
    return [text for text in found if text]
