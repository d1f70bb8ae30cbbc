"""The outputs of the tools that read notes. Each says when it is unsure, or is not the whole."""

from typing import Any

from second_brain.contracts import NotePage, PlannerResponse, QueryResult
from second_brain.tasks.tools.values import MOST_OUTPUT

# A reply is given from 0.6 on, where a person reads it. Nobody reads a step's before it is built on.
_SURE_CONFIDENCE = 0.8


def research_output(reply: PlannerResponse) -> dict[str, Any]:
    found = reply.action_taken == "proceed"
    # On fallback the sources are only what was nearest, and a later step would take them for evidence.
    sources = [] if reply.action_taken == "fallback" else reply.sources
    return {
        "found": found,
        "answer": (reply.excerpts[0].text if reply.excerpts else reply.answer) if found else reply.response_text,
        "confidence": reply.confidence,
        "sure": found and reply.confidence >= _SURE_CONFIDENCE,
        "partial": found and _leaves_something_out(reply),
        "sources": [source.model_dump(mode="json") for source in sources],
    }


def query_output(result: QueryResult) -> dict[str, Any]:
    return result.model_dump(mode="json")


def note_output(note: NotePage) -> dict[str, Any]:
    is_cut = len(note.text) > MOST_OUTPUT
    return {"path": note.path, "title": note.title, "text": note.text[:MOST_OUTPUT], "truncated": is_cut}


def _leaves_something_out(reply: PlannerResponse) -> bool:
    """`answer` is one excerpt, so any other is left out, as is what a provider that was down would have added."""
    return bool(reply.unreachable or reply.excerpts[1:] or any(excerpt.lines_left for excerpt in reply.excerpts))
