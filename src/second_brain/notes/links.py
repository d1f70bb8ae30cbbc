"""The notes that a text links to, and its tags."""

import re
from urllib.parse import unquote

from second_brain.language.markup import LINK, WIKILINK, wikilink_label, without_code
from second_brain.language.terms import fold
from second_brain.notes.model import Link

_TAG = re.compile(r"(?<![^\s(,])#(?:\[\[([^\[\]\n]{1,80})\]\]|((?=[\d/_-]*[^\W\d])[\w/-]{1,80}))")


def link_name(target: str) -> str:
    """What a link and a file are matched by: the folded name, without folder or `.md`."""
    return fold(target.replace("\\", "/").rpartition("/")[2]).strip().removesuffix(".md")


def find_links(text: str) -> list[Link]:
    if "]" not in text:
        return []
    prose = without_code(text)
    links = [Link(link_name(match[1]), wikilink_label(match)) for match in WIKILINK.finditer(prose)]
    for label, address in LINK.findall(prose):
        if not re.match(r"[a-zA-Z][\w+.-]*:", address):
            links.append(Link(link_name(unquote(address.strip("<>").partition("#")[0])), label))
    return [link for link in dict.fromkeys(links) if link.target]


def find_tags(text: str) -> list[str]:
    return [spaced or plain for spaced, plain in _TAG.findall(without_code(text))] if "#" in text else []


def tag_name(tag: str) -> str:
    return fold(tag).strip().lstrip("#")
