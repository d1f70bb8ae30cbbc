"""Properties from front matter, `key:: value` fields and Org's drawers. Each item of a list is one."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from second_brain.language.markup import WIKILINK, one_line
from second_brain.notes.facts.fields import FIELD_LINE, INLINE_FIELD
from second_brain.notes.model import Outline, Property

MOST_PROPERTIES = 5000
_LONGEST_VALUE = 1000
_DRAWER = re.compile(r"^[ \t]*+:properties:[ \t]*\n((?:[ \t]*+:(?!end:)[^\n]*\n)*+)", re.IGNORECASE | re.MULTILINE)
_DRAWER_LINE = re.compile(r":([\w-]+):[ \t]+(\S.*)")
# What a program keeps for itself, and what the reader of a format adds.
_NOT_THE_PERSONS = frozenset({"heading", "id", "collapsed", "cssclass", "cssclasses", "private", "generated"})


def find_properties(outline: Outline, lines: list[int]) -> list[Property]:
    """`lines` is where each line of the outline's text starts."""
    text, found = outline.text, dict[tuple[str, str], int]()
    for key, value in outline.properties.items():
        place = re.compile(rf"^\W*{re.escape(key)}\W*:", re.IGNORECASE | re.MULTILINE).search(text, 0, 5000)
        for name, item in _flattened(key, value):
            found.setdefault((name, item), bisect_right(lines, place.end()) if place else 1)
    for key, written, start in _fields(outline):
        for name, item in _flattened(key.lower(), written):
            found.setdefault((name, item), bisect_right(lines, start))
    kept = [Property(*pair, line) for pair, line in found.items() if pair[0] not in _NOT_THE_PERSONS]
    if len(kept) > MOST_PROPERTIES:
        outline.warnings.append(f"only its first {MOST_PROPERTIES:,} properties can be queried")
    return kept[:MOST_PROPERTIES]


def _fields(outline: Outline) -> Iterator[tuple[str, str, int]]:
    text = outline.text
    for block in outline.blocks if "::" in text else ():
        for pattern in (FIELD_LINE, INLINE_FIELD) if block.kind in ("prose", "list") else ():
            yield from (
                (field[1], field[2], field.start(2)) for field in pattern.finditer(text, block.start, block.end)
            )
    for drawer in _DRAWER.finditer(text):
        yield from ((line[1], line[2], line.start()) for line in _DRAWER_LINE.finditer(text, *drawer.span(1)))


def _flattened(key: str, value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        links = [link[0] for link in WIKILINK.finditer(value)]
        is_list = len(links) > 1 and not WIKILINK.sub("", value).strip(", ")
        items = value.split(",") if key in ("tags", "aliases", "alias") else links if is_list else [value]
        yield from ((key, text) for item in items if (text := one_line(item[:_LONGEST_VALUE])))
    elif depth < 3 and isinstance(value, list):
        for item in value[:200]:
            yield from _flattened(key, item, depth + 1)
    elif depth < 3 and isinstance(value, dict):
        for name, item in list(value.items())[:200]:
            yield from _flattened(f"{key}.{str(name).lower()}", item, depth + 1)
