"""HTML to a tree whose every piece of text knows its line. lxml gives lines only for tags, and only up to 65,535."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple

from second_brain.notes.decoding import decode

# Tags left open pile up in old pages. Beyond this depth they are closed, and their text is still read.
_DEEPEST = 150
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_IN_HEAD = frozenset("base link meta noscript script style template title".split())
_CELLS = ("td", "th")
# For a tag: the open ones that it ends, and those beyond which it does not look.
_ENDS = {
    "li": (("li",), ("ul", "ol")),
    "tr": (("tr",), ("table",)),
    **dict.fromkeys(_CELLS, (_CELLS, ("table", "tr"))),
    **dict.fromkeys(("dt", "dd"), (("dt", "dd"), ("dl",))),
    **dict.fromkeys("p div ul ol table pre h1 h2 h3 h4 h5 h6".split(), (("p",), ("table", *_CELLS))),
}
_DECLARED = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


class Text(NamedTuple):
    content: str
    line: int


@dataclass(eq=False)
class Tag:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    line: int = 1
    children: list["Tag | Text"] = field(default_factory=list)

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def descendants(self) -> Iterator["Tag"]:
        for child in self.children:
            if isinstance(child, Tag):
                yield child
                yield from child.descendants()

    def text(self) -> str:
        return "".join(child.text() if isinstance(child, Tag) else child.content for child in self.children)


def decode_declared(data: bytes, charset: str | None) -> str:
    """Files are often saved again as Unicode under their old label, so a label counts only for other bytes."""
    if charset and not re.search(r"(?i)utf|ascii|latin-?1$|8859-1$", charset) and b"\0" not in data:
        try:
            is_unicode = not data.decode("utf-8").isascii()
        except UnicodeDecodeError:
            is_unicode = False
        if not is_unicode:
            with suppress(LookupError, UnicodeError):
                data = data.decode(charset).encode()
    return decode(data)


def decode_html(data: bytes) -> str:
    declared = _DECLARED.search(data[:4000])
    return decode_declared(data, declared[1].decode() if declared else None)


def parse_html(source: str) -> Tag:
    parser = _TreeParser()
    # Browsers take `<![...]>` for a comment, while Python's parser raises on some.
    parser.feed(source.replace("<![", "<!-["))
    parser.close()
    return parser.root


class _TreeParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.root = Tag("")
        self._open = [self.root]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._open[-1].name == "head" and tag not in _IN_HEAD:
            self._open.pop()
        if tag in _ENDS:
            self._end(*_ENDS[tag])
        del self._open[_DEEPEST:]
        opened = Tag(tag, {name: value or "" for name, value in attrs}, self.getpos()[0])
        self._open[-1].children.append(opened)
        if tag not in _VOID:
            self._open.append(opened)

    def handle_endtag(self, tag: str) -> None:
        self._end((tag,), ("table",))

    def handle_data(self, data: str) -> None:
        self._open[-1].children.append(Text(data, self.getpos()[0]))

    def _end(self, names: tuple[str, ...], bounds: tuple[str, ...]) -> None:
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].name in names:
                del self._open[depth:]
                return
            if self._open[depth].name in bounds:
                return
