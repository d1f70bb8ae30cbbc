"""Keeps a result that has a computation small. What is said twice goes first, and the answer never."""

from collections.abc import Callable
from typing import Any

from second_brain.contracts import Excerpt, PlannerResponse, RetrievalResponse
from second_brain.contracts.base import Contract
from second_brain.querying.fitting import ROOM
from second_brain.recall.citation import place_of


def small_reply(reply: PlannerResponse) -> PlannerResponse:
    """`response_text` has the whole answer, with its citations."""
    if reply.computation is None:
        return reply
    small = reply.model_copy(update={"computation": (computation := reply.computation.model_copy(deep=True))})
    small.sources, small.excerpts = list(reply.sources), list(reply.excerpts)
    computation.truncated |= _cut(small, computation.rows, 0)
    _cut(small, small.excerpts, 0)
    _cut(small, small.sources, 1)
    computation.truncated |= _cut(small, computation.result, 1)
    return small


def small_response(response: RetrievalResponse) -> RetrievalResponse:
    """Listed rows that lose their excerpt go on in `findings.lines`."""
    small = response.model_copy(deep=True)
    packet, findings = small.context_packet, small.context_packet.findings
    if (computation := findings.computation) is None:
        return response

    def keep_as_line(excerpt: Excerpt) -> None:
        if excerpt.text:
            findings.lines.insert(0, f"{excerpt.text} ({place_of(excerpt.origin)})")

    computation.truncated |= _cut(small, computation.rows, 0)
    _cut(small, packet.candidates, 1)
    packet.summary.candidate_count = len(packet.candidates)
    _cut(small, findings.excerpts, 1, keep_as_line)
    computation.truncated |= _cut(small, computation.result, 1)
    return small


def _cut(whole: Contract, items: list[Any], fewest: int, dropped: Callable[[Any], object] = lambda _: None) -> bool:
    """Drops items from the end until the whole fits as the indented JSON that a host gets. True if any went."""
    before = len(items)
    while len(items) > fewest and len(whole.model_dump_json(indent=2)) >= ROOM:
        dropped(items.pop())
    return len(items) < before
