"""Deals lines of text out to pages of a fixed size."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Piece:
    """`part` says where on its page it stands."""

    part: int
    text: str

    @property
    def size(self) -> int:
        """In JSON, where the two quotation marks cost as much as the line break that follows it."""
        return len(json.dumps(self.text, ensure_ascii=False))


def paged(pieces: Iterable[Piece], first_room: int, later_room: int) -> list[list[Piece]]:
    """In order, and at least one page. Only a piece that no page could hold is cut."""
    pages: list[list[Piece]] = [[]]
    room = first_room
    for piece in (cut for whole in pieces for cut in _cut(whole, later_room)):
        if piece.size > room:
            pages.append([])
            room = later_room
        pages[-1].append(piece)
        room -= piece.size
    return pages


def _cut(piece: Piece, room: int) -> Iterator[Piece]:
    while piece.size > room:
        head = piece.text[:room]
        while replace(piece, text=head).size > room:
            head = head[: len(head) * 9 // 10]
        head = head.rpartition(" ")[0] or head
        yield replace(piece, text=head)
        piece = replace(piece, text=piece.text[len(head) :])
    yield piece
