"""A file on its way to passages: first an Outline of blocks, then a Note."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

HEADING_SEPARATOR = " › "
Kind = Literal["prose", "list", "header", "table", "code", "links", "properties"]


class UnreadableFileError(Exception):
    """A file is refused. The message is the reason that `brain status` shows."""


class Place(NamedTuple):
    unit: Literal["line", "page", "slide", "row"]
    number: int


class Piece(NamedTuple):
    """What a passage has of one block, as offsets into the passage's text."""

    start: int
    end: int
    kind: Kind = "prose"
    depth: int = 0
    continues: bool = False
    """Whether the block began before it."""
    indent: str = ""
    """What stood before the passage's first word, on its line."""
    number: int = 0


class Link(NamedTuple):
    target: str
    label: str


@dataclass(frozen=True)
class Block:
    """A paragraph, list item, table row or piece of code, as offsets into its outline's text."""

    start: int
    end: int
    kind: Kind = "prose"
    headings: tuple[str, ...] = ()
    place: Place | None = None
    """None when the outline's text is the file's own, so that the offset gives the line."""
    context: str = ""
    """What the block needs in order to be understood alone, such as a table's header."""
    depth: int = 0
    """How many lists it lies in."""
    number: int = 0
    """An item's real number, where the text leaves the counting to the format."""


class Row(NamedTuple):
    place: Place
    cells: Sequence[str]


@dataclass(frozen=True)
class Grid:
    """A table's cells as they are written, without its totals."""

    headings: tuple[str, ...]
    header: Sequence[str]
    rows: Sequence[Row]
    decimal_mark: str = ""
    """What its kind of file suggests."""


class Property(NamedTuple):
    key: str
    value: str
    line: int


class Task(NamedTuple):
    """Its dates are ISO text."""

    line: int
    heading: str
    text: str
    state: Literal["open", "done", "cancelled"]
    due: str | None = None
    scheduled: str | None = None
    done: str | None = None
    priority: str | None = None


@dataclass(frozen=True)
class Facts:
    """What a note adds to the notes as tables."""

    date: datetime.date | None = None
    modified: datetime.date | None = None
    words: int = 0
    properties: Sequence[Property] = ()
    tasks: Sequence[Task] = ()
    grids: Sequence[Grid] = ()


@dataclass
class Outline:
    """What a format's reader makes of a file."""

    text: str = ""
    blocks: list[Block] = field(default_factory=list)
    properties: dict[str, object] = field(default_factory=dict)
    """title, date, tags, aliases, private and generated are understood."""
    warnings: list[str] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    """The tables of a format whose text is extracted. Those of other formats are read from the blocks."""
    headlines: list[Block] = field(default_factory=list)
    """Org's, each with its line of dates. Any of them may be a task."""


class Part(NamedTuple):
    """What was written at one time, by a person or by a model."""

    outline: Outline
    date: datetime.date | None = None
    generated: bool = False


class Entry(NamedTuple):
    """One message, note or conversation of an export."""

    line: int
    title: str = ""
    parts: Sequence[Part] = ()
    has_facts: bool = False
    """Whether its tasks and tables are the person's own, to be counted."""
    left_out: str = ""
    """Why it cannot be read."""


@dataclass(frozen=True)
class Passage:
    text: str
    place: Place
    heading: str = ""
    kind: Kind = "prose"
    context: str = ""
    repeated: int = 0
    """How many characters at the start also end the passage before."""
    date: datetime.date | None = None
    dated: bool = False
    """Whether the person wrote the date; otherwise it is the file's time, which proves nothing."""
    layout: tuple[Piece, ...] = ()
    days: int = 1
    """How many days it covers from its date on: more than one in a weekly or monthly note."""
    title: str = ""
    """Its entry's, in an export. It is cited in place of the note's."""
    part: int = 0
    """Which part of an export it lies in. A section never leaves its part."""
    generated: bool = False


@dataclass(frozen=True)
class Note:
    title: str
    own_title: str
    """The title that the content gives, if any: unlike the file's name, it survives a rename."""
    passages: list[Passage]
    language: str
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    speakers: tuple[str, ...] = ()
    private: bool = False
    generated: bool = False
    warnings: tuple[str, ...] = ()
    facts: Facts = Facts()
