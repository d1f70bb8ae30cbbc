"""Dataview's and Logseq's `key:: value` fields."""

import re
from collections.abc import Iterator

_KEY = r"[*_]{0,2}(\w[\w /-]{0,40}?)[*_]{0,2}"
_VALUE = r"(?:\[\[[^\]\n]{0,200}+\]\]|[^\[\]()\n]|\([^()\n]{0,80}+\)){0,300}+"
# Code is passed over, and so is (std::vector), which has no space.
_FIELD = re.compile(
    rf"`[^`\n]++`|(?:\[|\((?=[^:\n]{{1,45}}+:: )){_KEY}:: *+({_VALUE})[\])]|^[ \t>]*+(?:[-*+] )?{_KEY}:: ++(.+)",
    re.MULTILINE,
)


def find_fields(text: str) -> Iterator[tuple[str, str, slice]]:
    """Each one's key in lower case, its value as written, and where it stands."""
    for found in _FIELD.finditer(text) if "::" in text else ():
        if key := found[1] or found[3]:
            yield key.strip().lower(), found[2] or found[4] or "", slice(*found.span())
