"""Rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Text that starts like a formula gets an apostrophe before it. Lines end in CRLF."""
    lines = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(text := io.StringIO()).writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
