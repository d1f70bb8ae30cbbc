"""A note as the page shows it: in its own blocks, at what was cited."""

import json
from dataclasses import dataclass
from typing import Any

from second_brain.contracts import RelatedNotes
from second_brain.errors import InvalidInputError
from second_brain.notes.cited import Cited, Found, mark_cited
from second_brain.notes.model import Passage, Piece, Place
from second_brain.notes.whole_blocks import WholeBlock, pages_of, whole_blocks


@dataclass(frozen=True)
class NoteView:
    related: RelatedNotes
    tags: list[str]
    generated: bool
    blocks: list[WholeBlock]
    page: int
    pages: int
    found: Found


def page_at(
    path: str, passages: list[Passage], cited: Cited, page: int | None
) -> tuple[list[WholeBlock], int, int, Found]:
    """The blocks of `page`, or else of the one that holds what was cited; its number; and how many there are."""
    blocks = whole_blocks(passages)
    found = mark_cited(blocks, cited, is_org=path.lower().endswith(".org"))
    pages = pages_of(blocks)
    if page is None:
        page = next((number for number, shown in enumerate(pages, 1) if found.block in shown), 1)
    if not 1 <= page <= len(pages):
        raise InvalidInputError(f"page must be from 1 to {len(pages)} (got {page})")
    return pages[page - 1], page, len(pages), found


def stored_passage(row: Any, heading: str) -> Passage:
    layout = tuple(Piece(*piece) for piece in json.loads(row["layout"] or "[]"))
    return Passage(row["text"], Place(row["unit"], row["number"]), heading, repeated=row["repeated"], layout=layout)
