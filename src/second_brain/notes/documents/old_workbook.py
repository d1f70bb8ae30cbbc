"""Excel's .xls of 1997 to 2003: each sheet under its name, cited by row."""

import re
from collections.abc import Iterator
from datetime import time
from io import StringIO
from itertools import pairwise
from typing import Any

import xlrd

from second_brain.notes.documents.looks import Look, as_seen
from second_brain.notes.documents.refusals import refusing_damage, with_text
from second_brain.notes.documents.tables import MERGED_LEFT, MERGED_UP, add_sheet
from second_brain.notes.documents.web_page import read_web_page
from second_brain.notes.documents.workbook import read_workbook, shown_number
from second_brain.notes.model import Outline, Place, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder


def read_old_workbook(data: bytes) -> Outline:
    # Banks give this extension to other things that Excel opens.
    if data.startswith(b"PK"):
        return read_workbook(data)
    if re.match(rb"(?i)\W*<(?:!doctype|html|table|meta)", data):
        return read_web_page(data)
    builder = OutlineBuilder()
    with refusing_damage("damaged, or not really XLS; open it and save it again"):
        try:
            book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=StringIO())
        except xlrd.XLRDError as error:
            if "encrypted" in str(error):
                raise UnreadableFileError("locked with a password; save a copy without one") from error
            raise
        for sheet in book.sheets():
            builder.path.enter(1, sheet.name)
            add_sheet(builder, _rows(book, sheet), decimal_mark=".")
            for (row, column), note in sheet.cell_note_map.items():
                builder.add(f"[Comment on {xlrd.cellname(row, column)}] {note.text}", Place("row", row + 1))
    return with_text(builder.finish())


def _rows(book: Any, sheet: Any) -> Iterator[Row]:
    rows = [[_cell(book, sheet, row, column) for column in range(sheet.ncols)] for row in range(sheet.nrows)]
    for top, bottom, left, right in sheet.merged_cells:
        rows[top][left + 1 : right] = [MERGED_LEFT] * (right - left - 1)
        for cells in rows[top + 1 : bottom]:
            cells[left:right] = [MERGED_UP] * (right - left)
    return (Row(Place("row", number), cells) for number, cells in enumerate(rows, 1))


def _cell(book: Any, sheet: Any, row: int, column: int) -> str:
    cell = sheet.cell(row, column)
    style, text = book.xf_list[cell.xf_index], str(cell.value)
    if cell.ctype == xlrd.XL_CELL_DATE and cell.value < 2_958_466:
        moment = xlrd.xldate_as_datetime(cell.value, book.datemode).replace(microsecond=0)
        text = str(moment.time() if cell.value < 1 else moment.date() if moment.time() == time() else moment)
    elif cell.ctype == xlrd.XL_CELL_NUMBER:
        text = shown_number(cell.value, getattr(book.format_map.get(style.format_key), "format_str", "") or "")
    elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
        text = str(bool(cell.value)).upper()
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        text = xlrd.error_text_from_code[cell.value]
    starts = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), ()), (len(text), 0)]
    return as_seen((text[start:end], _look(book.font_list[font])) for (start, font), (end, _) in pairwise(starts))


def _look(font: Any) -> Look:
    return Look(bool(font.struck_out), font.escapement == 1, font.escapement == 2)
