"""CSV that is safe to open in a spreadsheet: text that starts like a formula gets an apostrophe before it."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

_FORMULA = re.compile(r"[+\-@\t\r]|\s*=")
# SQL's printf gives numbers as text. Digits alone after a plus are a telephone number.
_NUMBER = re.compile(r"(?:-|\+(?=[\d,]*\.\d))(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?", re.ASCII)


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Lines end in CRLF."""
    return csv_lines([columns, *([row.get(column) for column in columns] for row in rows)])


def csv_lines(lines: Iterable[Iterable[object]], delimiter: str = ",", ending: str = "\r\n") -> str:
    def written(line: Iterable[object]) -> str:
        cells = (f"'{cell}" if isinstance(cell, str) and _is_live(cell) else cell for cell in line)
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerow(cells)
        return text.getvalue().removesuffix("\r\n") + ending

    return "".join(map(written, lines))


def with_inert_cells(text: str, delimiters: str) -> str:
    """Text that is CSV already, or meant to be, with nothing changed but the apostrophes."""

    def inert(cell: re.Match[str]) -> str:
        if not _is_live((cell["quoted"] or "").replace('""', '"') + cell["rest"].removeprefix('"')):
            return cell[0]
        return f"\"'{cell[0][1:]}" if cell[0].startswith('"') else f"'{cell[0]}"

    body = text.removeprefix("\ufeff")
    cells = rf'(?:"(?P<quoted>(?:[^"]++|"")*+)")?(?P<rest>[^{re.escape(delimiters)}\r\n]*+)'
    return text[: len(text) - len(body)] + re.sub(cells, inert, body)


def _is_live(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell.rstrip(" "))
