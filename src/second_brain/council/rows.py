"""The notes' tables as evidence: a query's rows as a source that can be cited."""

import re
from collections.abc import Container, Iterable
from hashlib import sha256

from second_brain.contracts import Source
from second_brain.contracts.tables import Cell
from second_brain.index.paths import as_published
from second_brain.language.terms import terms
from second_brain.querying.families import Family, quoted
from second_brain.querying.fitting import shortened
from second_brain.querying.guarded import select_with_reads
from second_brain.querying.note_tables import NoteTables

PROVIDER = "query"
_MOST_ROWS = 25
_ROOM = 1200
_LONGEST_CELL = 200
_ROOM_FOR_NAMES = 220
_STANDARD = "tasks(text, state, due), properties(path, key, value), tables(name, columns)"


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


def table_names(tables: NoteTables, subject: str, found: Container[str | None]) -> tuple[str, list[str]]:
    """The tables that bear most on a subject or lie in the `found` notes, and a note that shows each one's header."""
    asked = set(terms(subject))

    def bearing(family: Family) -> tuple[int, int]:
        shared = asked.intersection(terms(" ".join([family.name, *family.columns]).replace("_", " ")))
        return len(shared) + any(member.path in found for member in family.members), family.size

    with tables.opened() as snapshot:
        families = sorted(snapshot.families, key=bearing, reverse=True)
    names, paths, room = [], [], _ROOM_FOR_NAMES
    for family in families:
        columns = (name if name.isidentifier() else quoted(name) for name in family.columns)
        if len(name := f"{family.name}({shortened(', '.join(columns), _ROOM_FOR_NAMES // 2)})") <= room:
            names.append(name)
            paths.append(family.members[0].path)
            room -= len(name)
    return ", ".join([*names, _STANDARD]), paths


def notes_named(tables: NoteTables, message: str) -> list[str]:
    """Behind the tables that an error's message names, since it tells of them."""
    with tables.opened() as snapshot:
        named = snapshot.family_by_name.keys() & set(re.findall(r"\w+", message))
        return sorted({snapshot.family_by_name[name].members[0].path for name in named})


def _line(cells: Iterable[Cell], paths: Iterable[str]) -> str:
    def written(cell: Cell) -> str:
        if isinstance(cell, float):
            return f"{cell:.12g}"
        if isinstance(cell, str) and cell in paths:
            return "/".join(as_published(cell).parts[-2:])
        return "" if cell is None else shortened(" ".join(str(cell).split()), _LONGEST_CELL)

    return " | ".join(map(written, cells))
