"""A note's passages put together again as its own paragraphs, items, rows and code, for a person to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from second_brain.notes.model import Kind, Passage, Piece, Place

# A block stays in parts beyond this, so that no page is endless.
_LONGEST_BLOCK = 5000
_PAGE_CHARACTERS = 20_000
_MARKER = re.compile(r"[\s>]*([-*+•]|(?:\d{1,9}|#)[.)])(?:\s+|$)")
_CELL_END = re.compile(r"\[\[[^\[\]]{0,300}+\]\]|\\\||(\|)")


@dataclass(eq=False)
class WholeBlock:
    kind: Kind
    text: str
    """As written, without an item's marker."""
    heading: str
    place: Place
    depth: int = 0
    marker: str = ""
    header: str = ""
    """Of the table that a row is in."""
    quoted: bool = False
    """Whether a reply showed any of it."""
    marked: list[str] = field(default_factory=list)
    """Those of its words that answer."""

    @property
    def last_number(self) -> int:
        return self.place.number + self.text.count("\n") * (self.place.unit == "line")


def whole_blocks(passages: Iterable[Passage]) -> list[WholeBlock]:
    blocks: list[WholeBlock] = []
    for passage in passages:
        for block, continues in _blocks_of(passage):
            last = blocks[-1] if continues and blocks else None
            if last and (last.kind, last.heading) == (block.kind, block.heading) and len(last.text) < _LONGEST_BLOCK:
                lines_apart = block.place.number - last.last_number
                last.text += ("\n" * max(lines_apart, block.kind == "code") or " ") + block.text
                continue
            if blocks and block.kind == "table":
                block.header = blocks[-1].text if blocks[-1].kind == "header" else blocks[-1].header
            blocks.append(block)
    return blocks


def _blocks_of(passage: Passage) -> Iterator[tuple[WholeBlock, bool]]:
    unit, number = passage.place
    for piece in passage.layout or [Piece(0, len(passage.text))]:
        start = max(piece.start, passage.repeated)
        text, marker = passage.text[start : piece.end].rstrip(), ""
        if not text:
            continue
        if piece.kind == "list" and not piece.continues and (item := _MARKER.match(text)):
            text, marker = text[item.end() :], f"{piece.number}." if piece.number else item[1]
        start += len(text) - len(text.lstrip())
        text = piece.indent + text if piece.kind == "code" else text.lstrip()
        place = Place(unit, number + passage.text.count("\n", 0, start) * (unit in ("line", "row")))
        yield WholeBlock(piece.kind, text, passage.heading, place, piece.depth, marker), piece.continues


def pages_of(blocks: Sequence[WholeBlock]) -> list[list[WholeBlock]]:
    """A table that goes on to another page has its header there too."""
    pages: list[list[WholeBlock]] = [[]]
    size = 0
    for block in blocks:
        if size >= _PAGE_CHARACTERS:
            pages.append([WholeBlock("header", block.header, block.heading, block.place)] if block.header else [])
            size = 0
        pages[-1].append(block)
        size += len(block.text)
    return pages


def cells_of(row: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", row.strip().lstrip("> ").replace("\n", " "))
    lines = _CELL_END.sub(lambda found: "\n" if found[1] else found[0], inner)
    return [cell.strip().replace("\\|", "|") for cell in lines.split("\n")]
