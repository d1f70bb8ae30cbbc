"""Excel workbooks: each sheet under its name, cited by row."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from io import BytesIO
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries

from second_brain.notes.documents.archive import Archive, open_archive
from second_brain.notes.documents.refusals import with_text
from second_brain.notes.documents.runs import Run, written
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_sheet
from second_brain.notes.inline import struck
from second_brain.notes.model import Outline, Place, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

_LAST_ROW = 1_048_576
_FORMULA_WITHOUT_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})""")
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$£€¥₹])")


def read_workbook(data: bytes) -> Outline:
    builder = OutlineBuilder()
    with open_archive(data, "XLSX") as archive, warnings.catch_warnings():
        # openpyxl warns of each feature that it would lose on saving.
        warnings.simplefilter("ignore")
        members = _sheet_members(archive)
        with closing(
            load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False, rich_text=True)
        ) as workbook:
            for sheet in workbook.worksheets:
                builder.path.enter(1, sheet.title)
                add_sheet(builder, _merged(_rows(sheet), archive.read(members[sheet.title])), decimal_mark=".")
                _add_comments(builder, archive, members[sheet.title])
        outline = builder.finish(**archive.office_properties())
        if any(_lacks_results(archive.read(member)) for member in members.values()):
            outline.warnings.append("some formulas have no saved result; open the workbook and save it again")
    return with_text(outline)


def _lacks_results(sheet: bytes) -> bool:
    # A formula that gives the empty string is saved the same way, but with the type of its result.
    formulas = _FORMULA_WITHOUT_RESULT.finditer(sheet)
    return any(b't="str"' not in sheet[sheet.rfind(b"<c ", 0, found.start()) : found.start()] for found in formulas)


def _sheet_members(archive: Archive) -> dict[str, str]:
    book = archive.related("", "officeDocument")[0]
    by_id = {relation.id: relation.member for relation in archive.relations(book)}
    sheets = archive.xml(book).iterfind("{*}sheets/{*}sheet")
    return {
        sheet.attrib["name"]: by_id[value]
        for sheet in sheets
        for key, value in sheet.items()
        if key.endswith("}id") and value in by_id
    }


def _rows(sheet: Any) -> Iterator[Row]:
    # Some programs state a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise UnreadableFileError(f"a sheet goes on beyond Excel's last row, {_LAST_ROW:,}")
        yield Row(Place("row", number), [_marked(cell) for cell in cells])


def _merged(rows: Iterator[Row], sheet: bytes) -> Iterator[Row]:
    """openpyxl tells of merged cells only if it holds the whole sheet in memory."""
    starting: dict[int, list[tuple[int, int, int, int]]] = {}
    for reference in _MERGED.findall(sheet):
        left, top, right, bottom = (edge or 1 for edge in range_boundaries(reference.decode()))
        starting.setdefault(top, []).append((left, top, right, bottom))
    spans: list[tuple[int, int, int, int]] = []
    for place, given in rows:
        spans = [span for span in spans if span[3] >= place.number] + starting.get(place.number, [])
        cells = list(given)
        for left, top, right, _ in spans:
            cells += [""] * (right - len(cells))
            is_top = top == place.number
            for at in range(left - (not is_top), right):
                cells[at] = MERGED_LEFT if is_top else MERGED_UP
        yield Row(place, cells)


def _marked(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, CellRichText):
        runs = (
            Run(part, bool(cell.font.strike))
            if isinstance(part, str)
            else Run(part.text, bool(part.font.strike), part.font.vertAlign)
            for part in cell.value
        )
        return _unescaped(written(runs))
    text = _unescaped(_shown(cell))
    return struck(text) if cell.has_style and cell.font.strike else text


def _unescaped(text: str) -> str:
    """Excel writes a control character, such as a carriage return, as _x000D_."""
    return _ESCAPE.sub(lambda found: "_" if found[1].upper() == "005F" else " ", text) if "_x" in text else text


def _shown(cell: Any) -> str:
    """The value with what its format adds to its meaning: a date, a percentage, a currency or leading zeros."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value.replace(microsecond=0))
    if not isinstance(value, int | float):
        return str(value)
    return shown_number(value, cell.number_format or "")


def shown_number(value: float, pattern: str) -> str:
    if "%" in re.sub(r'"[^"]*"|\\.', "", pattern):
        return f"{value * 100:.12g}%"
    if currency := _CURRENCY.search(pattern):
        return f"{currency[1] or currency[2]}{value:.15g}"
    return f"{value:.15g}".zfill(len(pattern) if set(pattern) == {"0"} else 0)


def _add_comments(builder: OutlineBuilder, archive: Archive, sheet: str) -> None:
    for member in archive.related(sheet, "comments"):
        for comment in archive.xml(member).iterfind(".//{*}comment"):
            cell = comment.attrib["ref"].partition(":")[0]
            if text := "".join(run.text or "" for run in comment.iterfind(".//{*}t")):
                builder.add(f"[Comment on {cell}] {_unescaped(text)}", Place("row", int(re.sub(r"\D", "", cell))))
