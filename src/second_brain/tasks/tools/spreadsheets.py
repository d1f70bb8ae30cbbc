"""What is written to a `.csv` or `.tsv` path."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from second_brain.querying.csv_text import csv_lines, with_inert_cells
from second_brain.tasks.plans.references import as_text
from second_brain.tasks.plans.tool_inputs import is_query_output
from second_brain.tasks.tools.context import StepFailedError
from second_brain.tasks.tools.values import tidied

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_LONGEST_HEADER = 100_000


def is_spreadsheet(path: str) -> bool:
    return PurePath(path).suffix.lower() in _DELIMITERS


def spreadsheet_text(content: Any, target: Path, *, append: bool) -> str:
    """Appended rows follow the header, delimiter and line ending that the file has."""
    header, is_open = _edges_of(target) if append else ("", False)
    usual = _DELIMITERS[target.suffix.lower()]
    first_line = header or (content.partition("\n")[0] if isinstance(content, str) else "")
    delimiter = max(usual + ",;\t", key=first_line.count)
    if isinstance(content, str):
        return with_inert_cells(content, usual + delimiter)
    ending = "\n" if header and not header.endswith("\r\n") else "\r\n"
    columns, rows = _table(content)
    lines: list[Sequence[Any]] = [columns] if columns and not header else []
    if columns and header:
        columns = _in_the_order_of(next(csv.reader([header], delimiter=delimiter)), columns, target)
    lines += [[row.get(name) for name in columns] if isinstance(row, Mapping) else row for row in rows]
    return ending * is_open + csv_lines((map(_cell, line) for line in lines), delimiter, ending)


def _table(content: Any) -> tuple[list[str], list[Any]]:
    """The columns, if any are named, and the rows, each a mapping or a list."""
    if isinstance(content, Mapping) and list(content) == ["items"]:
        content = content["items"]
    columns: dict[str, None] = {}
    rows: list[Any] = []
    # A repeated step gives a table for each item.
    for part in content if isinstance(content, list) else [content]:
        if is_query_output(part):
            columns |= dict.fromkeys(map(as_text, part["columns"]))
            rows += part["rows"]
        elif isinstance(part, list) and all(isinstance(each, Mapping) for each in part):
            rows += part
        else:
            rows.append(part)
    columns |= {name: None for row in rows if isinstance(row, Mapping) for name in row}
    return list(columns), [row if isinstance(row, Mapping | list) else [row] for row in rows]


def _cell(value: Any) -> Any:
    return as_text(value) if isinstance(value, bool | list | Mapping) else tidied(value)


def _edges_of(file: Path) -> tuple[str, bool]:
    """Its first line, and whether its last has no ending."""
    if not file.is_file() or not (size := file.stat().st_size):
        return "", False
    with file.open("rb") as opened:
        first = opened.readline(_LONGEST_HEADER)
        opened.seek(size - 1)
        return first.decode("utf-8-sig", errors="replace"), opened.read() != b"\n"


def _in_the_order_of(header: list[str], columns: list[str], file: Path) -> list[str]:
    known = [name if name in columns else name.strip().removeprefix("'") for name in header]
    if missing := [name for name in columns if name not in known]:
        raise StepFailedError(f"{file.name} has no column {missing[0]!r}, only {', '.join(known)}.")
    return known
