"""The working behind a result: its SQL and its rows, as data."""

from second_brain.contracts.tables import Cell, Computation
from second_brain.querying.readings import Reading
from second_brain.querying.results import MOST_LISTED, Result
from second_brain.querying.snapshot import Snapshot

_MOST_GROUPS = 200


def computation_of(reading: Reading, result: Result) -> Computation:
    selection, snapshot = reading.selection, reading.selection.relation.snapshot
    rows_sql = reading.sql if reading.gives_rows else f"SELECT {reading.shown} {selection.where()}"
    count = selection.size if result.rows is None else len(result.rows)
    given = [] if reading.gives_rows else _rows(snapshot, reading.sql, _MOST_GROUPS + 1)
    return Computation(
        sql=reading.sql,
        description=result.working,
        result=given[:_MOST_GROUPS],
        rows=_rows(snapshot, rows_sql, MOST_LISTED),
        rows_sql=rows_sql,
        row_count=count,
        truncated=count > MOST_LISTED or len(given) > _MOST_GROUPS,
    )


def remarks_on(reading: Reading) -> list[str]:
    """What could not be read in the columns that it uses."""
    used = [reading.target, reading.by, *(condition.column for condition in reading.selection.conditions)]
    return list(dict.fromkeys(column.typing.remark for column in used if column and column.typing.remark))


def _rows(snapshot: Snapshot, sql: str, most: int) -> list[dict[str, Cell]]:
    cursor = snapshot.db.execute(sql)
    names, rows = [column[0] for column in cursor.description], cursor.fetchmany(most)
    cursor.close()
    return [dict(zip(names, row, strict=True)) for row in rows]
