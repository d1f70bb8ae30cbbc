"""The outputs of the tools that read notes. Each says when it is unsure, or is not the whole."""

from typing import Any

from second_brain.contracts import NotePage, PlannerResponse, QueryResult
from second_brain.tasks.tools.values import MOST_OUTPUT, tidied

# A reply is given from 0.6 on, where a person reads it. Nobody reads a step's before it is built on.
_SURE_CONFIDENCE = 0.8


def research_output(reply: PlannerResponse) -> dict[str, Any]:
    found = reply.action_taken == "proceed"
    # On fallback the sources are only what was nearest, and a later step would take them for evidence.
    sources = [] if reply.action_taken == "fallback" else reply.sources
    return {
        "found": found,
        "answer": _answer_in(reply) if found else reply.response_text,
        "confidence": reply.confidence,
        "sure": found and reply.confidence >= _SURE_CONFIDENCE,
        "partial": found and (bool(reply.unreachable) or _leaves_something_out(reply)),
        "sources": [source.model_dump(mode="json") for source in sources],
    }


def query_output(result: QueryResult) -> dict[str, Any]:
    rows = [{name: tidied(cell) for name, cell in row.items()} for row in result.rows]
    return result.model_dump(mode="json") | {"rows": rows}


def note_output(note: NotePage) -> dict[str, Any]:
    is_cut = len(note.text) > MOST_OUTPUT
    return {"path": note.path, "title": note.title, "text": note.text[:MOST_OUTPUT], "truncated": is_cut}


def _answer_in(reply: PlannerResponse) -> str | None:
    """The excerpts of a computed reply are rows that it used, and not what they came to."""
    return reply.excerpts[0].text if reply.excerpts and not reply.computation else reply.answer


def _leaves_something_out(reply: PlannerResponse) -> bool:
    if computed := reply.computation:
        # A list of rows has no `result`. Any other list has a line for each entry that it shows.
        lines = len((reply.answer or "").splitlines())
        return 1 < lines < len(computed.result) if computed.result else computed.truncated
    return bool(reply.excerpts[1:]) or any(excerpt.lines_left for excerpt in reply.excerpts)
