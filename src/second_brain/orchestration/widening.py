"""A reply for a program to compute with, which needs all of a table and not the rows that matched."""

from collections.abc import Callable

from second_brain.contracts import NotePage, PlannerResponse
from second_brain.errors import BrainError

_MOST_PAGES = 12
ReadNote = Callable[[str, str | None, int], NotePage]


def with_whole_section(reply: PlannerResponse, read_note: ReadNote) -> PlannerResponse:
    """The best source becomes its whole section, in place of its pieces. One too long for that stays as it is."""
    if not reply.sources or not (best := reply.sources[0]).path:
        return reply
    try:
        first = read_note(best.path, best.heading or None, 1)
        # An entry of an export has a title of its own, and the other entries are no part of it.
        if first.pages > _MOST_PAGES or first.title != best.title:
            return reply
        pages = [first, *(read_note(best.path, best.heading or None, page) for page in range(2, first.pages + 1))]
    except BrainError:
        return reply
    whole = best.model_copy(update={"text": "\n\n".join(page.text for page in pages)})
    others = [s for s in reply.sources if s.path != best.path or not s.heading.startswith(best.heading)]
    return reply.model_copy(update={"sources": [whole, *others]})
