"""Cuts a result down to what an agent or a model should be handed at once."""

from bisect import bisect_left

from second_brain.contracts import QueryResult
from second_brain.errors import InvalidInputError
from second_brain.querying.guarded import how_to_page

ROOM = 8000


def size_of(result: QueryResult) -> int:
    """In its longest form, the indented JSON that an MCP host gets."""
    return len(result.model_dump_json(indent=2))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def fitted(result: QueryResult) -> QueryResult:
    """Whole rows if any fits, or else the start of each value of the first."""
    if size_of(result) < ROOM:
        return result
    # That of an earlier cut comes last, and no longer holds.
    remarks = result.notices[:-1] if result.truncated else result.notices
    total = f"{'over ' * result.truncated}{len(result.rows):,}"

    def cut(rows: int, longest: int = ROOM) -> QueryResult:
        notices = [f"Cut to {rows:,} of {total} rows, to stay under {ROOM:,} characters. {how_to_page(rows)}"]
        notices *= rows < len(result.rows) or result.truncated
        notices += [f"Values are cut to {longest:,} characters; substr() gives the rest."] * (longest < ROOM)
        kept = [
            {name: shortened(value, longest) if isinstance(value, str) else value for name, value in row.items()}
            for row in result.rows[:rows]
        ]
        return QueryResult(columns=result.columns, rows=kept, truncated=True, notices=remarks + notices)

    if rows := bisect_left(range(1, len(result.rows)), True, key=lambda rows: size_of(cut(rows)) >= ROOM):
        return cut(rows)
    if longest := bisect_left(range(1, ROOM), True, key=lambda longest: size_of(cut(1, longest)) >= ROOM):
        return cut(1, longest)
    raise InvalidInputError(f"Not even one row fits in {ROOM:,} characters. Select fewer columns, with short names.")
