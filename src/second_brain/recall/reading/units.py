"""A passage as the smallest things that a reply can show: sentences, items, rows and pieces of code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from second_brain.language.markup import LINK, WIKILINK, for_models, one_line, unbroken_spans, without_struck
from second_brain.language.sentences import sentence_spans, turn_starts
from second_brain.language.terms import count_words, terms
from second_brain.notes.model import Piece
from second_brain.providers.protocol import Hit

_MARKER = re.compile(r"[\s>]*([-*+•]|(?:\d{1,9}|#)[.)])(?:\s+|$)")
# Prose is wrapped at a margin. A line that stops well short of it was ended on purpose.
_SHORT_LINE = re.compile(r"^[^\n]{1,45}\n(?=[ \t>]*[A-Z\d])|\n(?=[ \t>]*(?:[-*+•]|\d+[.)])\s)", re.MULTILINE)
_TAG = re.compile(r"(?<!\S)#[^\W\d][\w/-]*")
_PROPERTY = re.compile(r"^(?=[^\s-]|[ \t]+:\w)", re.MULTILINE)


@dataclass(eq=False)
class Unit:
    hit: Hit
    piece: Piece
    start: int
    raw: str
    opens: bool
    """Whether its block starts with it."""
    speaker: str | None
    takes_turn: bool
    """Whether its speaker starts speaking with it."""
    on_new_line: bool = False
    """Whether the writer broke the line before it."""

    @cached_property
    def marker(self) -> str:
        """The bullet or number of the item that starts with it."""
        written = self._written_marker
        return f"{self.piece.number}{written[-1]}" if written and self.piece.number else written

    @cached_property
    def _written_marker(self) -> str:
        found = _MARKER.match(self.raw) if self.opens and self.piece.kind == "list" else None
        return found[1] if found else ""

    @cached_property
    def text(self) -> str:
        """Its words, without the marks of Markdown."""
        if self.piece.kind == "code":
            return (self.piece.indent + self.raw).strip("\n").rstrip()
        return one_line(self.hit.as_markdown(self.raw.split(self._written_marker, 1)[1] if self.marker else self.raw))

    @cached_property
    def current(self) -> str:
        """Its text without what is struck out."""
        return self.text if self.piece.kind == "code" else without_struck(self.text)

    @property
    def is_struck(self) -> bool:
        return self.current != self.text and not re.search(r"\w", self.current.removeprefix("[x]"))

    @cached_property
    def model_text(self) -> str:
        return for_models(f"```{self.text.replace('```', '')}```" if self.piece.kind == "code" else self.text)

    @cached_property
    def terms(self) -> list[str]:
        return terms(self.text, self.hit.language)

    @cached_property
    def words(self) -> int:
        return count_words(self.text)

    @cached_property
    def only_points(self) -> bool:
        """Mostly links, pictures or tags: it names a subject and says nothing of it."""
        if self.piece.kind == "code" or not ("]" in self.raw or "#" in self.raw):
            return False
        rest, links = LINK.subn("", _TAG.sub("[]()", WIKILINK.sub("[]()", self.raw)))
        return links > 0 and len(re.findall(r"\w\w+", rest)) <= 2

    @property
    def asks(self) -> bool:
        return self.text.endswith(("?", "？"))

    @cached_property
    def key(self) -> tuple[str, str, str]:
        """The same for a sentence that two passages both have."""
        return self.hit.note, self.hit.heading, self.text


def units_of(hit: Hit) -> list[Unit]:
    turns = {start: name for start, _, name in turn_starts(hit.text, hit.speakers)}
    speaker = hit.context[:-1] if hit.context[:-1] in hit.speakers else None
    units: list[Unit] = []
    for piece in hit.pieces:
        opens = not piece.continues
        for start, end, on_new_line in _spans(hit.text, piece):
            begun = [name for at, name in turns.items() if start <= at < end]
            speaker = begun[-1] if begun else speaker
            if (unit := Unit(hit, piece, start, hit.text[start:end], opens, speaker, bool(begun), on_new_line)).text:
                units.append(unit)
                opens = False
    return units or [Unit(hit, Piece(0, len(hit.text)), 0, hit.text, True, speaker, False)]


def _spans(text: str, piece: Piece) -> Iterator[tuple[int, int, bool]]:
    body, ends, breaks = text[piece.start : piece.end], set[int](), set[int]()
    if piece.kind == "properties":
        breaks = {line.start() for line in _PROPERTY.finditer(body)}
    elif piece.kind in ("prose", "list"):
        ends = {end for _, end in sentence_spans(body)}
        breaks = {line.end() - 1 for line in _SHORT_LINE.finditer(body)}
    if cuts := (ends | breaks) - {0, len(body)}:
        unbroken = [*unbroken_spans(body), *(range(item.end() + 1) for item in [_MARKER.match(body)] if item)]
        cuts = {at for at in cuts if not any(at in span for span in unbroken)}
    for start, end in pairwise(sorted({0, *cuts, len(body)})):
        yield piece.start + start, piece.start + end, start in breaks
