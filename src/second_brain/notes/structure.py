"""What the readers of all formats use to lay out an Outline."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from second_brain.language.dates import find_date
from second_brain.language.terms import count_words
from second_brain.notes.model import Block, Grid, Kind, Outline, Place

# Every row of a table repeats its header.
LONGEST_CONTEXT = 1000
_MOST_HEADINGS = 12
_ITEM = re.compile(r"^[ \t]*+(?:(\|)|(?:[-+*]|(?:\d{1,3}|#)[.)]) )", re.MULTILINE)
_NUMBER = re.compile(r"[ \t>]*+(?:(\d{1,9}|#)[.)]|[-+*])\s")


class HeadingPath:
    """The headings above the current point of a document."""

    LONGEST = 200

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self.headings: tuple[str, ...] = ()

    def enter(self, level: int, heading: str) -> None:
        self._open = [*(entry for entry in self._open if entry[0] < level), (level, heading[: self.LONGEST])]
        self.headings = within_depth([name for _, name in self._open if name])


def within_depth(headings: Sequence[str]) -> tuple[str, ...]:
    """The outermost and the innermost few, since every passage and task below them repeats them."""
    return (*headings[:1], *headings[1:][1 - _MOST_HEADINGS :])


def says_something(heading: str) -> bool:
    """Whether a heading with nothing under it is text. One word, or a date, is a template's section left empty."""
    if (day := find_date(heading)) and len(day.spelling) == len(heading):
        return False
    return count_words(heading) > 1 or any(map(str.isdigit, heading))


def counted(text: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """With real numbers for items that are written `#.`, or that all repeat the first one's number."""
    lists: dict[int, tuple[str, int]] = {}
    headings: tuple[str, ...] = ()
    for block in blocks:
        if block.headings != headings or not (block.depth or text[block.start : block.start + 1].isspace()):
            lists = {}
        headings, number = block.headings, 0
        if block.kind == "list" and (item := _NUMBER.match(text, block.start)):
            before, last = lists.get(block.depth, ("", 0))
            lists = {depth: state for depth, state in lists.items() if depth < block.depth}
            if written := item[1]:
                number = last + 1 if written in ("#", before) else 0
                lists[block.depth] = (written if not before or written == before else "#", number or int(written))
        yield replace(block, number=number) if number else block


def paragraph_blocks(text: str, start: int, end: int, headings: tuple[str, ...] = ()) -> Iterator[Block]:
    """A block for each run of lines between blank ones."""
    for match in re.compile(r"(?:^[^\S\n]*\S.*\n?)+", re.MULTILINE).finditer(text, start, end):
        yield Block(match.start(), match.end(), "prose", headings)


def item_blocks(text: str, start: int, end: int, headings: tuple[str, ...]) -> Iterator[Block]:
    """Paragraphs, with a block of its own for each list item and table row."""
    for paragraph in paragraph_blocks(text, start, end, headings):
        items = list(_ITEM.finditer(text, paragraph.start, paragraph.end))
        starts = [*(item.start() for item in items), paragraph.end]
        if starts[0] > paragraph.start:
            yield Block(paragraph.start, starts[0], "prose", headings)
        header, indents = "", list[int]()
        for item, stop in zip(items, starts[1:], strict=True):
            indent = len(item[0]) - len(item[0].lstrip())
            indents = [] if item[1] else [*(above for above in indents if above < indent), indent]
            yield Block(
                item.start(), stop, "table" if item[1] else "list", headings, context=header, depth=len(indents)
            )
            header = (header or " ".join(text[item.start() : stop].split())[:LONGEST_CONTEXT]) if item[1] else ""


def line_offsets(text: str) -> list[int]:
    """Where each line starts, and lastly where the text ends."""
    return [0, *(match.end() for match in re.finditer("\n", text)), len(text)]


class OutlineBuilder:
    """For formats whose text has to be extracted: add it piece by piece, each with its place."""

    def __init__(self) -> None:
        self.path = HeadingPath()
        self.grids: list[Grid] = []
        self._pieces: list[str] = []
        self._blocks: list[Block] = []
        self._length = 0
        self._bare_heading: tuple[int, str, Place] | None = None

    def heading(self, level: int, text: str, place: Place) -> None:
        """Enter a section. A heading that turns out to have nothing under it is kept as text."""
        self._keep_bare_heading(level)
        self.path.enter(level, text)
        self._bare_heading = (level, text, place) if says_something(text) else None

    def _keep_bare_heading(self, next_level: int) -> None:
        if self._bare_heading and self._bare_heading[0] >= next_level:
            level, text, place = self._bare_heading
            self.path.enter(level, "")
            self.add(text, place)

    def add(self, text: str, place: Place, kind: Kind = "prose", context: str = "", depth: int = 0) -> None:
        if not (text := text.strip()):
            return
        self._bare_heading = None
        end = self._length + len(text)
        self._blocks.append(
            Block(self._length, end, kind, self.path.headings, place, context, depth or int(kind == "list"))
        )
        self._pieces.append(text + ("\n" if kind in ("table", "list") else "\n\n"))
        self._length += len(self._pieces[-1])

    def finish(self, **properties: object) -> Outline:
        self._keep_bare_heading(0)
        given = {name: value for name, value in properties.items() if value}
        return Outline("".join(self._pieces), self._blocks, given, grids=self.grids)
