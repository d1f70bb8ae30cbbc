"""Dataview's and Logseq's `key:: value` fields."""

import re

from second_brain.language.markup import one_line

_KEY = r"[*_]{0,2}(\w[\w /-]{0,40}?)[*_]{0,2}"
INLINE_FIELD = re.compile(
    rf"[\[(]{_KEY}:: *((?:\[\[[^\]\n]{{0,200}}\]\]|[^\[\]()\n]|\([^()\n]{{0,80}}\)){{0,300}})[\])]"
)
FIELD_LINE = re.compile(rf"^[ \t>]*+(?:[-*+] )?{_KEY}:: +(.+)$", re.MULTILINE)


def inline_fields(text: str) -> dict[str, str]:
    return {key.lower(): one_line(value) for key, value in INLINE_FIELD.findall(text)} if "::" in text else {}
