"""The rows of a written file, whatever its format, and how they differ from those of a query."""

import csv
import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from pathlib import PurePosixPath
from typing import NamedTuple

from second_brain.contracts.tables import Cell, QueryResult
from second_brain.language.amounts import CURRENCY_SIGNS, MARKS, read_amount
from second_brain.tasks.plans.references import as_text

_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(.*)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_NUMBER = re.compile(rf"(?:(?<!\w)-[{CURRENCY_SIGNS}]?)?\d+(?:[.,]\d+)*")
_SPREADSHEET_GUARD = re.compile(r"^'(?=[+\-@\t\r]|\s*=)")
_MOST_NAMED = 3


class Row(NamedTuple):
    text: str
    cells: Mapping[str, str]
    """By column, in lower case. A line of text has none."""
    file: str


def rows_in(path: str, content: str, heading: str | None = None) -> list[Row]:
    """Of Markdown or text: its list items and table rows, or if it has none its lines. Raises ValueError."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in (".csv", ".tsv"):
        first = content.partition("\n")[0]
        try:
            header, *records = [
                *csv.reader(io.StringIO(content.removeprefix("\ufeff")), delimiter=max(",;\t", key=first.count))
            ] or [[]]
        except csv.Error as error:
            raise ValueError(f"{path} is not CSV: {error}") from None
        if ragged := next((record for record in records if record and len(record) != len(header)), None):
            raise ValueError(f"{path} has {len(header)} columns, but a row of {len(ragged)}: {ragged}")
        return [_row(path, zip(header, record, strict=True)) for record in records if record]
    if suffix == ".json" and isinstance(items := json.loads(content), list):
        return [_row(path, item.items() if isinstance(item, dict) else [("", item)]) for item in items]
    return _listed(path, _section(content.splitlines(), heading) if heading else content.splitlines())


def difference(rows: Sequence[Row], wanted: QueryResult) -> str | None:
    """In any order. Numbers are compared to two decimal places, with either decimal mark, and text exactly."""
    matches = [_unmatched(rows, wanted, mark) for mark in MARKS]
    missing, extra = min(matches, key=lambda match: len(match[0]))
    if not missing and not extra:
        return None
    lacks = f"; it lacks {_some(missing)}" if missing else ""
    has = f"; the query does not give {_some(extra)}" if extra else ""
    return f"it has {len(rows):,} rows and the query {len(wanted.rows):,}{lacks}{has}"


def total_of(rows: Sequence[Row], column: str) -> float:
    """Raises ValueError if the column is missing, or has a cell that is no number."""
    if lacking := next((row for row in rows if _name(column) not in row.cells), None):
        raise ValueError(f"it has no column {column!r}, only {', '.join(lacking.cells) or 'lines of text'}")
    cells = [cell for row in rows if (cell := row.cells[_name(column)])]
    for mark in MARKS:
        numbers = [_number(cell, mark) for cell in cells]
        if None not in numbers:
            return sum(filter(None, numbers))
    raise ValueError(f"{next(cell for cell in cells if _number(cell, '.') is None)!r} is not a number")


def rounded(number: float) -> str:
    """To two decimal places, or two digits if it is smaller than those show."""
    if 0 < abs(number := round(number, 9)) < 0.01 or abs(number) > 1e20:
        return f"{number:.2g}" if abs(number) < 1 else repr(float(number))
    return f"{Decimal(str(number + 0)).quantize(Decimal('0.01'), ROUND_HALF_UP):f}".removesuffix(".00")


def _row(path: str, cells: Iterable[tuple[str, object]]) -> Row:
    by_name = {_name(name): _plain(_SPREADSHEET_GUARD.sub("", _text(cell))) for name, cell in cells}
    return Row(", ".join(by_name.values()), by_name, path)


def _section(lines: Sequence[str], heading: str) -> list[str]:
    headings = [(at, len(found[1]), found[2]) for at, line in enumerate(lines) if (found := _HEADING.match(line))]
    for start, level, title in headings:
        if _name(title) == _name(heading):
            return [*lines[start : next((at for at, other, _ in headings if at > start and other <= level), None)]]
    raise ValueError(f"it has no heading {heading!r}")


def _listed(path: str, lines: Sequence[str]) -> list[Row]:
    rows, header = [], list[str]()
    for before, line in zip(["", *lines], lines, strict=False):
        if "|" not in line:
            header = []
        if _TABLE_RULE.fullmatch(line):
            header = _table_cells(before)
        elif header:
            rows.append(_row(path, zip(header, _table_cells(line), strict=False)))
        elif item := _ITEM.match(line):
            rows.append(Row(_plain(item[1]), {}, path))
    if rows or header:
        return rows
    return [Row(_plain(line), {}, path) for line in lines if line.strip() and not _HEADING.match(line)]


def _table_cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def _unmatched(rows: Sequence[Row], wanted: QueryResult, mark: str) -> tuple[list[str], list[str]]:
    """The query's rows that the file lacks, and the file's that the query lacks."""
    names = list(map(_name, wanted.columns))
    if all(row.cells.keys() >= set(names) for row in rows):
        return _by_cells([[row.cells[name] for name in names] for row in rows], wanted, mark)
    if all(len(row.cells) == len(names) for row in rows):
        return _by_cells([[*row.cells.values()] for row in rows], wanted, mark)
    return _by_lines(rows, wanted, mark)


def _by_cells(records: Sequence[Sequence[str]], wanted: QueryResult, mark: str) -> tuple[list[str], list[str]]:
    numeric = [any(isinstance(row[name], int | float) for row in wanted.rows) for name in wanted.columns]

    def compared(record: Iterable[Cell]) -> tuple[str, ...]:
        return tuple(
            _compared(cell, mark if is_numeric else "") for cell, is_numeric in zip(record, numeric, strict=True)
        )

    given, found = Counter(compared(row.values()) for row in wanted.rows), Counter(map(compared, records))
    return [*map(", ".join, (given - found).elements())], [*map(", ".join, (found - given).elements())]


def _by_lines(rows: Sequence[Row], wanted: QueryResult, mark: str) -> tuple[list[str], list[str]]:
    """Each of the query's rows takes the shortest line that holds all of its values. A file's name may hold one."""
    named = len({row.file for row in rows}) > 1
    lines = [f"{row.text} {PurePosixPath(row.file).stem * named}" for row in rows]
    left = dict.fromkeys(sorted(range(len(lines)), key=lambda at: len(lines[at])))
    having: defaultdict[str, dict[int, None]] = defaultdict(dict)
    keys = [{*re.findall(r"\w+", line), *_numbers_in(line, mark)} for line in lines]
    for at in left:
        for key in keys[at]:
            having[key][at] = None
    missing = []
    for row in sorted(wanted.rows, key=lambda row: -len(str(row))):
        texts = [_plain(cell) for cell in row.values() if isinstance(cell, str)]
        numbers = [rounded(cell) for cell in row.values() if isinstance(cell, int | float)]
        likely = min((having[key] for key in [*re.findall(r"\w+", " ".join(texts)), *numbers]), key=len, default=left)
        found = next((at for at in likely if _holds(lines[at], texts, numbers, mark)), None)
        if found is None:
            missing.append(", ".join(_compared(cell, "") for cell in row.values()))
            continue
        del left[found]
        for key in keys[found]:
            del having[key][found]
    return missing, [rows[at].text for at in left]


def _holds(line: str, texts: Sequence[str], numbers: Sequence[str], mark: str) -> bool:
    for text in sorted(filter(None, texts), key=len, reverse=True):
        start, end = r"(?<!\w)" * text[0].isalnum(), r"(?!\w)" * text[-1].isalnum()
        line, times = re.subn(start + re.escape(text) + end, " ", line, count=1)
        if not times:
            return False
    return Counter(numbers) <= Counter(_numbers_in(line, mark))


def _numbers_in(line: str, mark: str) -> list[str]:
    return [_compared(found, mark) for found in _NUMBER.findall(line)]


def _compared(cell: Cell, mark: str) -> str:
    """Text is read as a number only if a decimal mark is given."""
    number = (_number(cell, mark) if mark else None) if isinstance(cell, str) else cell
    return _plain(_text(cell)) if number is None else rounded(number)


def _number(cell: str, mark: str) -> float | None:
    amount = read_amount(cell)
    return amount.value(mark) if amount else None


def _some(rows: Sequence[str]) -> str:
    more = f" and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
    return ", ".join(repr(row[:60]) for row in rows[:_MOST_NAMED]) + more


def _text(cell: object) -> str:
    return "" if cell is None else as_text(cell)


def _plain(text: str) -> str:
    return " ".join(text.split())


def _name(column: str) -> str:
    return _plain(column).casefold()
