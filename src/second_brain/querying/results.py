"""Runs a reading, and puts what it gives into words."""

import calendar
import sqlite3
from dataclasses import dataclass, field

from second_brain.querying.columns import Typing
from second_brain.querying.readings import Reading
from second_brain.querying.relations import Column

MOST_LISTED = 25
_MOST_INLINE = 3
_COLUMNS_OF_A_ROW = 8
_ENDS = {"rows": ("first", "last"), "date": ("earliest", "latest"), "number": ("smallest", "largest")}
_NOUNS = {"table": "row", "notes": "note", "tasks": "task"}


@dataclass
class Result:
    answer: str
    """What a reply leads with."""
    working: str
    """What was done, as it goes on from there."""
    rows: list[int] | None = None
    """Those that it gives, unless it works with all that are selected."""
    lines: list[tuple[str, int | None]] = field(default_factory=list)
    """A list below, each line with its row."""
    left_out: int = 0
    same_as: object = None
    """Equal for two readings that would tell the person the same."""


def result_of(reading: Reading) -> Result | None:
    """None if there is nothing to work with."""
    db = reading.selection.relation.snapshot.db
    if reading.gives_rows:
        rows = [row for (row,) in db.execute(f"SELECT rowid {reading.source}")]
        return _of_rows(reading, rows) if rows or reading.operation == "list" else None
    try:
        given = db.execute(reading.sql).fetchall()
    except sqlite3.OperationalError as error:
        # A column of long serial numbers has no total.
        if "overflow" not in str(error):
            raise
        return None
    if not given or given[0][0] is None:
        return None
    typing = reading.target.typing if reading.target and reading.operation != "distinct" else Typing()
    if reading.is_grouped:
        return _of_groups(reading, [(_group_name(reading, row[0]), typing.written(row[1])) for row in given])
    answer = typing.written(given[0][0])
    if reading.operation == "count":
        return Result(answer, _rows_in_words(reading, given[0][0]).partition(" ")[2], same_as=given[0][0])
    return Result(f"{answer},", f"{_worked(reading)} over {_rows_in_words(reading)}", same_as=given[0][0])


def _worked(reading: Reading) -> str:
    name = reading.target.name if reading.target else "count"
    return {
        "count": "the count",
        "distinct": f"the number of different values of {name}",
        "sum": f"the total of {name}",
        "avg": f"the average of {name}",
        "difference": f"the difference in {name}",
    }[reading.operation]


def _rows_in_words(reading: Reading, count: int | None = None) -> str:
    """Such as "3 rows where Category is pets"."""
    selection, relation, target = reading.selection, reading.selection.relation, reading.target
    if count is None:
        has_it = relation.rows_where(target.where("? IS NOT NULL")) if target and not reading.gives_rows else -1
        count = (selection.rows & has_it).bit_count()
    state = "".join(f"{condition.kind} " for condition in selection.conditions if not condition.words)
    return f"{count:,} {state}{_NOUNS[relation.kind]}{'s' * (count != 1)}{_where(reading)}"


def _where(reading: Reading) -> str:
    conditions = sorted(reading.selection.conditions, key=lambda condition: condition.column.typing.type == "date")
    # That a column has a value goes without saying when it is worked with, and a folder's tag adds nothing to it.
    plain = [c for c in conditions if c.kind == "present" and c.column in (reading.target, reading.by)]
    rows = reading.selection.relation.rows_where
    needed = {rows(c.sql) if c.column.role in ("folder", "tag") else c: c for c in conditions if c not in plain}
    said = " and ".join(condition.words for condition in needed.values() if condition.words)
    return f" where {said}" * bool(said)


def _group_name(reading: Reading, key: object) -> str:
    return f"{calendar.month_name[int(str(key)[5:])]} {str(key)[:4]}" if reading.bucket == "month" else str(key)


def _of_groups(reading: Reading, groups: list[tuple[str, str]]) -> Result:
    assert reading.by
    by, over = reading.bucket or reading.by.name, f"over {_rows_in_words(reading)}"
    if not reading.direction:
        lines: list[tuple[str, int | None]] = [(f"{name}: {value}", None) for name, value in groups[:MOST_LISTED]]
        worked = _worked(reading)
        return Result("", f"T{worked[1:]} by {by}, {over}", None, lines, len(groups) - len(lines), tuple(groups))
    named = _joined([f"{name} ({value})" for name, value in groups[:MOST_LISTED]])
    end = "largest" if reading.direction == "up" else "smallest"
    working = f"the {by} with the {end} {_worked(reading).removeprefix('the ')} {over}"
    return Result(f"{named},", working, same_as=tuple(name for name, _ in groups))


def _of_rows(reading: Reading, rows: list[int]) -> Result:
    relation, target, by = reading.selection.relation, reading.target, reading.by
    label = relation.label
    same_as: object = relation.name, tuple(sorted(rows))
    if reading.operation == "top":
        kind = "rows" if by is None else "date" if by.holds_years else by.typing.type
        end = _ENDS[kind][reading.direction == "up"]
        working = f"the {end}{f' {by.name}' if by else ''} of {_rows_in_words(reading)}"
    elif reading.operation == "beside":
        working = f"the row {'after' if reading.direction == 'up' else 'before'} the one{_where(reading)}"
    elif relation.kind == "tasks" or target is None or not rows or (target is label and len(rows) > _MOST_INLINE):
        lines = [(_row(reading, row), row) for row in rows[:MOST_LISTED]]
        said = _rows_in_words(reading, len(rows))
        return Result("", said if rows else f"No {said[2:]}", rows, list(lines), len(rows) - len(lines), same_as)
    elif len(rows) == 1:
        own = f" of {label.cell(rows[0])}" * (relation.kind == "notes" and target is not label)
        where = "" if own and all(c.column is label for c in reading.selection.conditions) else _where(reading)
        working = f"the {target.name}{own}{where}" if own or relation.kind == "table" else f"the one note{where}"
    else:
        working = f"the {f'{target.name} of ' * (target.role != 'title')}{_rows_in_words(reading)}"
    assert target
    shown = rows[:MOST_LISTED]
    values = list(dict.fromkeys(filter(None, (_with_order(target, by, row) for row in rows))))
    same_as = same_as if len(rows) == 1 or target is label else (relation.name, tuple(values))
    # The rows themselves are the evidence for a cell, and a note's title says all that there is to say.
    told = relation.kind != "table" and (len(rows) == 1 or target is label)
    lines = [] if told and len(values) <= _MOST_INLINE else [(_row(reading, row), row) for row in shown]
    if len(values) > _MOST_INLINE:
        return Result("", f"T{working[1:]}", rows, list(lines), len(rows) - len(shown), same_as)
    answer = f"{_joined(values)}," if values else "Nothing is written for"
    return Result(answer, working, rows, list(lines), (len(rows) - len(shown)) * bool(lines), same_as)


def _with_order(target: Column, by: Column | None, row: int) -> str:
    return f"{target.cell(row)} ({by.cell(row)})" if by and by is not target and target.cell(row) else target.cell(row)


def _joined(values: list[str]) -> str:
    return " and ".join([", ".join(values[:-1]), values[-1]] if len(values) > 1 else values)


def _row(reading: Reading, row: int) -> str:
    relation, label = reading.selection.relation, reading.selection.relation.label
    if relation.kind == "tasks":
        days = (f"{name} {day}" for name in ("due", "done") if (day := relation.column(name).cell(row)))
        return label.cell(row) + "".join(f" ({day})" for day in days)
    conditions = reading.selection.conditions
    asked = [c for c in (reading.target, reading.by) if c] + [
        c.column for c in conditions if c.column.typing.type != "text"
    ]
    if relation.kind == "notes":
        own = [column for column in dict.fromkeys(asked) if column is not label and column.cell(row)]
        return label.cell(row) + "".join(f", {column.name}: {column.cell(row)}" for column in own)
    kept = list(dict.fromkeys([*asked, label, *(c for c in relation.columns if c.role == "own")]))[:_COLUMNS_OF_A_ROW]
    return ", ".join(f"{c.name}: {c.cell(row)}" for c in relation.columns if c in kept and c.cell(row))
