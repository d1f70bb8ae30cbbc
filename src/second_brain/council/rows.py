"""The notes' tables as evidence: a query's rows as a source that can be cited."""

from collections.abc import Iterable
from hashlib import sha256

from second_brain.contracts import Source
from second_brain.contracts.tables import Cell
from second_brain.index.paths import as_published
from second_brain.querying.fitting import shortened
from second_brain.querying.guarded import select_with_reads
from second_brain.querying.note_tables import NoteTables

PROVIDER = "query"
_MOST_ROWS = 25
_ROOM = 1200
_LONGEST_CELL = 200


class Rows(Source):
    """`heading` is the SQL."""

    paths: list[str]
    """The notes behind the tables that were read. A council is shown only to those who may see them all."""


def rows_of(tables: NoteTables, sql: str) -> Rows:
    """Raises InvalidInputError for SQL that is wrong, refused or over a limit."""
    result, reads = select_with_reads(tables, sql, None, _MOST_ROWS)
    names = list(dict.fromkeys(table for table, _ in reads))
    with tables.opened() as snapshot:
        paths = sorted(snapshot.signatures_behind(names))
    lines = [shortened(_line(result.columns, ()), _ROOM // 3)]
    for row in result.rows:
        line = shortened(_line(row.values(), paths), _ROOM // 2)
        if len("\n".join([*lines, line])) > _ROOM:
            break
        lines.append(line)
    if not result.rows:
        lines.append("(no rows)")
    elif result.truncated or len(lines) <= len(result.rows):
        lines.append(f"(only the first {len(lines) - 1} rows; narrow the query, or add up in it)")
    remarks = result.notices[:-1] if result.truncated else result.notices
    text = "\n".join([*lines, *(shortened(remark, _LONGEST_CELL) for remark in remarks[:2])])
    sql = " ".join(sql.split())
    return Rows(
        id=f"{PROVIDER}:{sha256(f'{sql} {text}'.encode()).hexdigest()[:16]}",
        provider=PROVIDER,
        title=f"Query of {', '.join(names)}" if names else "Calculation",
        heading=sql,
        text=text,
        score=1,
        paths=paths,
    )


def _line(cells: Iterable[Cell], paths: Iterable[str]) -> str:
    def written(cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.12g}"
        if isinstance(cell, str) and cell in paths:
            return "/".join(as_published(cell).parts[-2:])
        return "" if cell is None else shortened(" ".join(str(cell).split()), _LONGEST_CELL)

    return " | ".join(map(written, cells))
