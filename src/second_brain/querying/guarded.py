"""Runs somebody's SQL on a copy of the tables, in a process that can be killed."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain, count
from typing import Any

from second_brain.contracts import QueryResult, RetrievalFilters
from second_brain.errors import BrainError, InvalidInputError
from second_brain.querying import select_process
from second_brain.querying.families import STANDARD_TABLES, quoted
from second_brain.querying.note_tables import NoteTables
from second_brain.querying.snapshot import Snapshot
from second_brain.querying.sql_text import with_strict_names, words_of

MOST_SECONDS = 5.0
MOST_MEGABYTES = 256
MOST_ROWS = 10_000
MOST_CHARACTERS = 10_000_000
LONGEST_SQL = 20_000
_MOST_REMARKS = 8
_ONLY_SELECT = "Only one SELECT on the notes' tables is allowed. Leave out the SQL to see them."
_UNKNOWN = re.compile(r"no such (table|column): (.*)", re.DOTALL)
_RELATIVE_PATH = re.compile(r"""\bpath["`\]]?\s*(?:=|like|glob|in\s*\()\s*'(?![a-z]:)[^'/\\%_*?]""", re.IGNORECASE)
_PATHS_ARE_ABSOLUTE = "path is absolute, so a relative one matches nothing. Use LIKE '%/…', or notes.folder."


@dataclass
class _Copy:
    """What a query needs of a snapshot, to be used once its lock is let go."""

    database: bytes
    tables: list[str]
    columns: dict[str, list[str]]
    """Of the tables that the SQL names."""
    remarks: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """By table and column."""


def run_select(
    tables: NoteTables, sql: str, filters: RetrievalFilters | None = None, *, most_rows: int = MOST_ROWS
) -> QueryResult:
    """On the notes that pass the filters. Raises InvalidInputError for SQL that is wrong, refused or over a limit."""
    return select_with_reads(tables, sql, filters, most_rows)[0]


def select_with_reads(
    tables: NoteTables, sql: str, filters: RetrievalFilters | None, most_rows: int
) -> tuple[QueryResult, list[tuple[str, str]]]:
    """With each table and column that was read. The column is empty where rows were only counted."""
    if len(sql) > LONGEST_SQL:
        raise InvalidInputError(f"The SQL has {len(sql):,} characters, and the limit is {LONGEST_SQL:,}.")
    if re.search("[\0\ud800-\udfff]", sql):
        raise InvalidInputError("The SQL holds a character that is not text. Write it in UTF-8, with no NUL.")
    words = words_of(sql)
    # The authoriser is the guard, but it is not asked about EXPLAIN, or about a statement that does not compile.
    if words[:1] not in (["select"], ["with"], ["values"]):
        raise InvalidInputError(_ONLY_SELECT)
    with tables.opened_fresh(words, filters) as snapshot:
        copy, unread = _copy_of(snapshot, set(words)), snapshot.reader.notices
    answer = _run(sql, copy.database, most_rows)
    if "problem" in answer:
        raise InvalidInputError(" ".join([_explained(answer, copy), *unread]))
    columns, rows = _distinct(answer["columns"]), answer["rows"]
    remarks = list(dict.fromkeys(chain(*(copy.remarks.get((table, name), ()) for table, name in answer["read"]))))
    notices = remarks[:_MOST_REMARKS]
    if len(remarks) > len(notices):
        notices.append(f"There are {len(remarks) - len(notices):,} more such remarks; select fewer columns for them.")
    notices += [_PATHS_ARE_ABSOLUTE] * bool(_RELATIVE_PATH.search(sql))
    notices += unread
    if answer["truncated"]:
        limit = f"{most_rows:,} rows" if len(rows) == most_rows else f"{MOST_CHARACTERS:,} characters"
        notices.append(f"Cut at the limit of {limit}. {how_to_page(len(rows))}")
    mappings = [dict(zip(columns, row, strict=True)) for row in rows]
    result = QueryResult(columns=columns, rows=mappings, truncated=answer["truncated"], notices=notices)
    return result, [(table, name) for table, name in answer["read"]]


def notes_behind(tables: NoteTables, sql: str) -> list[str]:
    """The paths of the notes that have rows in the tables that the SQL names."""
    with tables.opened() as snapshot:
        return list(snapshot.signatures_behind(words_of(sql)))


def how_to_page(shown: int) -> str:
    if not shown:
        return "Select fewer or shorter columns."
    return f"For the next rows, use ORDER BY with LIMIT {shown} OFFSET {shown}, added to any OFFSET that you gave."


def _copy_of(snapshot: Snapshot, words: set[str]) -> _Copy:
    tables = [*STANDARD_TABLES, *snapshot.family_by_name]
    snapshot.fill(*(named := [name for name in tables if name in words]))
    copy = _Copy(snapshot.db.serialize(), tables, {name: snapshot.columns_of(name) for name in named})
    for name in named:
        if family := snapshot.family_by_name.get(name):
            typed = zip(family.columns, snapshot.cells(family).typings, strict=True)
            copy.remarks |= {(name, column): [typing.remark] for column, typing in typed if typing.remark}
    properties = snapshot.property_typings
    for key in [key for key in properties if key.lower() in words] or properties:
        if (typing := properties[key]).remark:
            copy.remarks.setdefault(("properties", typing.doubt or typing.type), []).append(typing.remark)
    return copy


def _run(sql: str, database: bytes, most_rows: int) -> dict[str, Any]:
    limits = {"seconds": MOST_SECONDS, "memory": MOST_MEGABYTES << 20, "rows": most_rows, "characters": MOST_CHARACTERS}
    job = json.dumps({"sql": sql, "strict_sql": with_strict_names(sql), **limits}).encode()
    command = [sys.executable, "-I", "-S", select_process.__file__]
    try:
        ended = subprocess.run(command, input=b"\n".join([job, database]), capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return {"problem": "time"}
    if ended.returncode:
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {ended.returncode}"
        raise BrainError(f"The query's process ended early ({cause[:200]}). Try a simpler query.")
    answer: dict[str, Any] = json.loads(ended.stdout)
    return answer


def _explained(answer: dict[str, Any], copy: _Copy) -> str:
    advice = "Narrow it with WHERE, and check its joins and recursion."
    refusals = {
        "time": f"The query was stopped at the limit of {MOST_SECONDS:g} seconds. {advice}",
        "memory": f"The query was stopped at the limit of {MOST_MEGABYTES} MB of memory. {advice}",
        "size": f"The query made a value over the limit of {MOST_CHARACTERS:,} bytes. {advice}",
        "refused": _ONLY_SELECT,
    }
    if answer["problem"] in refusals:
        return refusals[answer["problem"]]
    message = answer["message"][:200]
    if "one statement at a time" in message:
        return _ONLY_SELECT
    if not (unknown := _UNKNOWN.match(message)):
        quoting = " A name that has spaces or is a keyword goes in double quotes." * ("syntax error" in message)
        return f"SQLite cannot run this: {message.rstrip('.')}.{quoting}"
    kind, name = unknown.groups()
    if kind == "table":
        return f"There is no table {name}. The nearest is {_nearest(name, copy.tables)}. Leave out the SQL to see all."
    owners = {column: table for table, columns in reversed(copy.columns.items()) for column in columns}
    if not owners:
        return f"There is no column {name}. Name its table after FROM; text goes in single quotes."
    table = owners[nearest := _nearest(name, owners)]
    others = ", ".join(map(quoted, copy.columns[table]))
    return (
        f"There is no column {name}. The nearest is {quoted(nearest)}, in {table}, which has: "
        f"{others[:400]}{'…' * (len(others) > 400)}. Text goes in single quotes."
    )


def _nearest(wanted: str, names: Iterable[str]) -> str:
    """`wanted` may start with a table's name and a dot."""
    spellings = {name.casefold(): name for name in names}
    return spellings[get_close_matches(wanted.rstrip(".").rpartition(".")[2].casefold(), spellings, 1, 0)[0]]


def _distinct(columns: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for column in columns:
        numbered = (name for n in count(2) if (name := f"{column}:{n}") not in names and name not in columns)
        names[next(numbered) if column in names else column] = None
    return list(names)
