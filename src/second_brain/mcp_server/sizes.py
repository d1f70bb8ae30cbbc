"""Keeps a result within what a host hands its model. What is said twice goes first, and the answer never."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from second_brain.contracts import Excerpt, IndexStatus, NotePage, PlannerResponse, RetrievalResponse
from second_brain.contracts.base import Contract
from second_brain.querying.fitting import ROOM
from second_brain.recall.citation import place_of

Compact = Annotated[bool, Field(description="Always pass true: it keeps the result small enough to reach you.")]
# More than could ever fit, so that a folder of thousands is not cut one by one.
_MOST_FILES = 200
_TRUNCATED = Field(False, description="Whether lists were cut to fit.")


class CutNotePage(NotePage):
    """One page of a note's indexed text."""

    truncated: bool = _TRUNCATED


class CutStatus(IndexStatus):
    """`skipped` files are not searched; `warnings` name files that are, with a doubt."""

    truncated: bool = _TRUNCATED


def as_sent(result: Contract, compact: bool) -> dict[str, Any]:
    return result.model_dump(mode="json", exclude_none=compact)


def small_reply(reply: PlannerResponse) -> PlannerResponse:
    """`response_text` has the whole answer, with its citations."""
    small = reply.model_copy(deep=True)
    if computation := small.computation:
        computation.truncated |= _cut(small, computation.rows, 0)
    else:
        _cut(small, small.sources, max(small.candidates_used, 1))
    _cut(small, small.excerpts, 0)
    _cut(small, small.sources, 1)
    if computation:
        computation.truncated |= _cut(small, computation.result, 1)
    _cut(small, small.sources, 0)
    return small


def small_response(response: RetrievalResponse, compact: bool) -> RetrievalResponse:
    """Listed rows that lose their excerpt go on in `findings.lines`."""
    small = response.model_copy(deep=True)
    packet, findings = small.context_packet, small.context_packet.findings
    if (computation := findings.computation) is None and not compact:
        return response

    def keep_as_line(excerpt: Excerpt) -> None:
        if excerpt.text and computation:
            findings.lines.insert(0, f"{excerpt.text} ({place_of(excerpt.origin)})")

    if computation:
        computation.truncated |= _cut(small, computation.rows, 0)
    _cut(small, packet.candidates, 1)
    packet.summary.candidate_count = len(packet.candidates)
    _cut(small, findings.excerpts, 1, keep_as_line)
    _cut(small, findings.rivals, 2)
    if computation:
        computation.truncated |= _cut(small, computation.result, 1)
    return small


def small_page(page: NotePage, compact: bool) -> CutNotePage:
    small = CutNotePage(**dict(page))
    lists = [small.links, small.backlinks, small.headings, small.tags, small.nearest]
    while compact and not _fits(small) and any(lists):
        max(lists, key=lambda items: sum(map(len, items))).pop()
        small.truncated = True
    return small


def small_status(status: IndexStatus, compact: bool, offset: int) -> CutStatus:
    """`offset` counts through the skipped files, and on through the warnings."""
    small, room = CutStatus(**dict(status)), _MOST_FILES if compact else None
    small.skipped = status.skipped[offset:][:room]
    small.warnings = status.warnings[max(offset - len(status.skipped), 0) :][:room]
    if compact:
        cuts = _cut(small, small.warnings, int(not small.skipped)), _cut(small, small.skipped, 1)
        small.truncated = _cut(small, small.folders, 0) or any(cuts)
    return small


def _fits(whole: Contract) -> bool:
    """With spaces between its parts, as some hosts write it out. A computed result fits indented, like a query's."""
    found = whole.context_packet.findings if isinstance(whole, RetrievalResponse) else whole
    indent = 2 if getattr(found, "computation", None) else None
    return len(json.dumps(whole.model_dump(mode="json"), indent=indent, ensure_ascii=False)) < ROOM


def _cut(whole: Contract, items: list[Any], fewest: int, dropped: Callable[[Any], object] = lambda _: None) -> bool:
    """Drops items from the end until the whole fits. True if any went."""
    before = len(items)
    while len(items) > fewest and not _fits(whole):
        dropped(items.pop())
    return len(items) < before
