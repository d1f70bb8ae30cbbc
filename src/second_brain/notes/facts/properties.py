"""Properties from front matter, `key:: value` fields and Org's drawers. Each item of a list is one."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice

from second_brain.language.markup import WIKILINK, one_line
from second_brain.notes.facts.fields import find_fields
from second_brain.notes.facts.tasks import TASK_FIELDS, is_task
from second_brain.notes.model import Outline, Property

MOST_PROPERTIES = 5000
_LONGEST_VALUE = 1000
_FRONT_MATTER = 5000
_KEY_LINE = re.compile(r"""^[-#+:"' ]{0,3}+(\w[^:=\n"']{0,80}+)["']?[:=]""", re.MULTILINE)
_DRAWER = re.compile(r"^[ \t]*+:properties:[ \t]*+\n((?:[ \t]*+:(?!end:).*+\n)*+)", re.IGNORECASE | re.MULTILINE)
_DRAWER_LINE = re.compile(r"^[ \t]*+:([\w-]++)\+?:[ \t]++(\S.*)", re.MULTILINE)
_LISTS = ("tags", "tag", "aliases", "alias")
_NULLS = ("", "null", "Null", "NULL", "~")
# What a program keeps for itself, and what the reader of a format adds.
_NOT_THE_PERSONS = frozenset({"heading", "id", "collapsed", "cssclass", "cssclasses", "private", "generated"})


def find_properties(outline: Outline, lines: list[int]) -> list[Property]:
    """`lines` is where each line of the outline's text starts."""
    found = (
        Property(name.replace("\0", ""), item, line)
        for key, value, line in chain(_declared(outline, lines), _fields(outline, lines), _drawers(outline, lines))
        if key not in _NOT_THE_PERSONS
        for name, item in _flattened(key, value)
    )
    kept = list(islice(found, MOST_PROPERTIES + 1))
    if len(kept) > MOST_PROPERTIES:
        outline.warnings.append(f"only its first {MOST_PROPERTIES:,} properties can be queried")
    return [found for found in dict.fromkeys(kept[:MOST_PROPERTIES]) if found.value not in _NULLS]


def _declared(outline: Outline, lines: list[int]) -> Iterator[tuple[str, object, int]]:
    keys = list(_KEY_LINE.finditer(outline.text, 0, _FRONT_MATTER))
    starts = {key[1].strip().lower(): key.start() for key in reversed(keys)}
    for key, value in outline.properties.items():
        yield key, value, bisect_right(lines, starts.get(key, 0))


def _fields(outline: Outline, lines: list[int]) -> Iterator[tuple[str, object, int]]:
    for block in outline.blocks if "::" in outline.text else ():
        written = outline.text[block.start : block.end] if block.kind in ("prose", "list") else ""
        of_a_task = TASK_FIELDS if is_task(written) else ()
        for key, value, span in find_fields(written):
            if key not in of_a_task:
                yield key, value, block.place.number if block.place else bisect_right(lines, block.start + span.start)


def _drawers(outline: Outline, lines: list[int]) -> Iterator[tuple[str, object, int]]:
    code = [edge for block in outline.blocks if block.kind == "code" for edge in (block.start, block.end)]
    for drawer in _DRAWER.finditer(outline.text):
        if bisect_right(code, drawer.start()) % 2 == 0:
            for line in _DRAWER_LINE.finditer(outline.text, *drawer.span(1)):
                yield line[1].lower(), line[2], bisect_right(lines, line.start())


def _flattened(key: str, value: object, depth: int = 0) -> Iterator[tuple[str, str]]:
    """What holds nothing gives an empty value, so that it too counts towards the limit."""
    if isinstance(value, str):
        yield from ((key, one_line(item)) for item in _items(key, value[:_LONGEST_VALUE].replace("\0", "")))
    elif value and depth < 3 and isinstance(value, list):
        for item in value:
            yield from _flattened(key, item, depth + 1)
    elif value and depth < 3 and isinstance(value, dict):
        for name, item in value.items():
            yield from _flattened(f"{key}.{str(name).lower()}", item, depth + 1)
    else:
        yield key, ""


def _items(key: str, value: str) -> list[str]:
    links = [link[0] for link in WIKILINK.finditer(value)]
    if len(links) > 1 and not WIKILINK.sub("", value).strip(", "):
        return links
    return value.split(",") if key in _LISTS else [value]
