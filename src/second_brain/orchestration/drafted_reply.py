"""The reply to a query that a chat model wrote: the database's result, then the working."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from second_brain.contracts import (
    BranchCodes,
    PlannerResponse,
    QueryResult,
    ReasonCode,
    RetrievalRequest,
    Source,
)
from second_brain.contracts.tables import Cell, Computation
from second_brain.language.markup import inert
from second_brain.notes.model import Place
from second_brain.providers.gathering import IndexProvider
from second_brain.providers.protocol import Hit
from second_brain.querying.families import STANDARD_TABLES, quoted
from second_brain.querying.fitting import shortened
from second_brain.querying.snapshot import Snapshot
from second_brain.recall.citation import origin_of, place_of

MOST_ROWS = 25
_NOTES_CITED = 5
_LONGEST_TEXT = 300
# Nothing was fitted for a model's queries, so this claims no more than "may be right".
_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Drafted:
    model: str
    sql: str
    description: str
    result: QueryResult
    sources: list[Source]
    more_notes: bool
    notes_used: list[str]
    private_left_out: bool


def sources_behind(
    result: QueryResult, tables: Sequence[str], snapshot: Snapshot, provider: IndexProvider[Any]
) -> tuple[list[Source], bool]:
    """The notes that the result names, or else those of the tables read, and whether there are more."""
    places: dict[str, Cell] = {}
    for row in result.rows:
        if (path := str(row.get("path"))) in snapshot.notes:
            places.setdefault(path, row.get("line"))
    # Every note is in `notes`, so it says least about where a result comes from.
    for table in () if places else [table for table in tables if table != "notes"] or tables:
        if table in STANDARD_TABLES or table in snapshot.family_by_name:
            snapshot.fill(table)
            line = "min(line)" if "line" in snapshot.columns_of(table) else "NULL"
            places |= dict(snapshot.db.execute(f"SELECT path, {line} FROM {quoted(table)} GROUP BY path"))
    cited = [_source(path, line, snapshot, provider) for path, line in list(places.items())[:_NOTES_CITED]]
    return cited, len(places) > len(cited)


def _source(path: str, line: Cell, snapshot: Snapshot, provider: IndexProvider[Any]) -> Source:
    number = line if isinstance(line, int) and 0 < line < 2**31 else 1
    hit = provider.passage_at(path, number) or Hit(path, provider.name, "", snapshot.notes[path].title, path)
    hit = replace(hit, place=Place(hit.place.unit if hit.place else "line", number))
    return Source(id=hit.id, provider=provider.name, text=hit.text, score=_CONFIDENCE, **dict(origin_of(hit)))


def reply_with(drafted: Drafted, earlier: PlannerResponse, request: RetrievalRequest) -> PlannerResponse:
    """In place of the `earlier` reply. All that the model had a hand in is inert, the result's text too."""
    result = drafted.result
    rows = [{name: _short(value) for name, value in row.items()} for row in result.rows]
    columns = [name for name in result.columns if name not in ("path", "line")] or result.columns
    answer = _answer(rows, columns)
    description = inert(shortened(drafted.description, _LONGEST_TEXT))
    marks = "".join(f" [{number}]" for number in range(1, len(drafted.sources) + 1))
    within = " within your filters" * bool(request.filters and request.filters._limits_anything())
    # The last notice of a cut result is advice for somebody who writes SQL.
    notices = [inert(notice) for notice in result.notices[: -1 if result.truncated else None]]
    if result.truncated:
        notices.insert(0, f"Cut to the first {len(rows)} rows. See them all with `brain query`.")
    if rows != result.rows:
        notices.append(f"Values are cut to {_LONGEST_TEXT} characters.")
    if drafted.private_left_out:
        notices.append("Private notes were left out, because the model is remote.")
    paragraphs = [
        answer,
        f"Columns: {inert(shortened(', '.join(columns), _LONGEST_TEXT))}." * (len(columns) > 1),
        f"Computed from your notes{within}{marks}{' and others' * drafted.more_notes}, "
        f"by a query that {drafted.model} wrote. Check that it is what you meant. In its words: {description}",
        "\n".join(f"    {line}" for line in drafted.sql.splitlines()),
        "\n".join(f"[{number}] {place_of(source)}" for number, source in enumerate(drafted.sources, 1)),
        *notices,
    ]
    routing = {"mode": request.mode, "query_written_by": drafted.model}
    return PlannerResponse(
        response_text="\n\n".join(filter(None, paragraphs)),
        action_taken="proceed",
        branch_code=BranchCodes.SUCCESS,
        reason_code=ReasonCode.COMPUTED,
        session_id=earlier.session_id,
        candidates_used=len(drafted.sources),
        confidence=_CONFIDENCE,
        calibrated=False,
        retrieval_metadata=earlier.retrieval_metadata | {"routing": routing},
        answer=answer,
        resolved_query=earlier.resolved_query,
        sources=drafted.sources,
        embedded_fraction=earlier.embedded_fraction,
        unreachable=earlier.unreachable,
        computation=Computation(
            sql=drafted.sql, description=description, result=rows, truncated=result.truncated or rows != result.rows
        ),
    )


def _answer(rows: Sequence[dict[str, Cell]], columns: Sequence[str]) -> str:
    """Without the columns' names, which are the model's words."""
    if all(row[name] is None for row in rows for name in columns):
        return "The query found nothing."
    lines = [" · ".join(_shown(row[name]) for name in columns) for row in rows]
    return lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)


def _short(value: Cell) -> Cell:
    return shortened(value, _LONGEST_TEXT) if isinstance(value, str) else value


def _shown(value: Cell) -> str:
    if isinstance(value, str):
        return inert(value)
    # Fewer digits than a float has, so that 0.1 + 0.2 is 0.3.
    return "(empty)" if value is None else f"{value:.13g}" if isinstance(value, float) else str(value)
