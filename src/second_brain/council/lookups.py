"""Fills a debate with evidence: what it opens with, and then what its members search for and query."""

from collections.abc import Sequence
from typing import Any

from second_brain.contracts import Source
from second_brain.contracts.council import ConversationSession, Lookup
from second_brain.council.engine import open_lookups
from second_brain.council.evidence import Evidence
from second_brain.council.rows import Rows, notes_named, table_names
from second_brain.errors import InvalidInputError

MOST_A_DEBATE = 60


def opening_evidence(session: ConversationSession, evidence: Evidence, *, with_tables: bool) -> dict[str, Any]:
    """An evidence turn's data."""
    data = evidence.gather(session)
    if not with_tables:
        return data
    found = {source["path"] for source in data["sources"]}
    tables, paths = table_names(evidence.tables, " ".join([session.request, *session.options]), found)
    return data | {"tables": tables, "paths": paths}


def looked_up(session: ConversationSession, evidence: Evidence) -> dict[str, Any]:
    """A lookup turn's data. One that fails is kept with its message, and no passage is given a second number."""
    assert session.discussion is not None
    known, lookups, paths = list(session.discussion.sources), open_lookups(session), []
    for count, lookup in enumerate(lookups, len(session.discussion.lookups) + 1):
        if count > MOST_A_DEBATE and lookup.kind != "context":
            lookup.error = f"Not run: a debate takes {MOST_A_DEBATE} searches and queries."
            continue
        try:
            for source in _found(session, lookup, evidence, known):
                if not any(_holds(earlier, source) for earlier in known):
                    known.append(source)
                    lookup.sources.append(len(known))
        except InvalidInputError as error:
            lookup.error = str(error)
            paths += notes_named(evidence.tables, lookup.error)
    return {
        "sources": [source.model_dump(mode="json") for source in known[len(session.discussion.sources) :]],
        "lookups": [lookup.model_dump(mode="json") for lookup in lookups],
        "paths": paths,
    }


def _found(session: ConversationSession, lookup: Lookup, evidence: Evidence, known: Sequence[Source]) -> list[Source]:
    if lookup.kind == "query":
        return [evidence.query(lookup.text)]
    found = evidence.search(lookup.text, known)
    return (
        found + [_source(each) for each in evidence.gather(session)["sources"]] if lookup.kind == "context" else found
    )


def _source(fields: dict[str, Any]) -> Source:
    """Rows stay rows, or the notes behind them would be forgotten."""
    return (Rows if "paths" in fields else Source).model_validate(fields)


def _holds(earlier: Source, source: Source) -> bool:
    return (earlier.path, earlier.heading) == (source.path, source.heading) and source.text in earlier.text
