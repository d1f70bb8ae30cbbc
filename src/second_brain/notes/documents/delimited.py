"""CSV and TSV, cited by the row that a spreadsheet would show."""

import csv
import re
from collections import Counter
from io import StringIO
from itertools import islice

from second_brain.notes.decoding import decode
from second_brain.notes.documents.tables import MOST_CHARACTERS, add_sheet
from second_brain.notes.model import Outline, Place, Row, UnreadableFileError
from second_brain.notes.structure import OutlineBuilder

# On a tie the earlier wins, since commas also stand inside numbers and sentences.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)"?\n')


def read_delimited(data: bytes) -> Outline:
    text = decode(data)
    if len(text) > MOST_CHARACTERS:
        raise UnreadableFileError(f"larger than the limit of {MOST_CHARACTERS:,} characters; split it")
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text[:100_000], candidate))
    try:
        return _outline(text, delimiter, quoted=True)
    except csv.Error:
        # A quote left open would swallow every row after it.
        outline = _outline(text, delimiter, quoted=False)
        outline.warnings.append("its quotes do not pair up, so each line was read as one row")
        return outline


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows this delimiter splits into the same number of cells."""
    rows = islice(csv.reader(StringIO(sample), delimiter=delimiter, skipinitialspace=True), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _outline(text: str, delimiter: str, quoted: bool) -> Outline:
    sources = [StringIO(text)] if quoted else ([line] for line in text.split("\n"))
    records = (
        cells
        for lines in sources
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=quoted)
    )
    builder = OutlineBuilder()
    rows = (Row(Place("row", number), cells) for number, cells in enumerate(records, 1))
    # Spreadsheets write semicolons where the comma is taken for decimals.
    add_sheet(builder, rows, decimal_mark="," if delimiter == ";" else "")
    return builder.finish()
