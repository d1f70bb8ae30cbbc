"""The files that a run wrote, and no others: where one is, and its start as text."""

import csv
import io
import os
from pathlib import Path

from pydantic import BaseModel, Field

from second_brain.contracts import RunReport
from second_brain.errors import NotFoundError

_PREVIEW_BYTES = 100_000
_DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}


class FilePreview(BaseModel):
    size: int = Field(description="Of the whole file, in bytes.")
    text: str
    truncated: bool
    table: list[list[str]] | None = Field(
        None, description="`text` as a header and rows, if it is a regular CSV or TSV."
    )


def written_file(report: RunReport, path: str) -> Path:
    """Raises NotFoundError unless the run wrote to that very path, and no link has been put on the way to it since."""
    listed = next((file for file in report.files if file.path == path), None)
    if listed is None:
        raise NotFoundError(f"This run wrote no file {path[:200]!r}.")
    folder, name = (report.workspace, listed.name) if listed.name else os.path.split(listed.path)
    file = Path(os.path.realpath(folder), name)
    if Path(os.path.realpath(file)) != file or not file.is_file():
        raise NotFoundError(f"{name} has been moved, deleted or replaced by a link since the run wrote it.")
    return file


def preview_of(file: Path) -> FilePreview:
    with file.open("rb") as opened:
        start, size = opened.read(_PREVIEW_BYTES), os.fstat(opened.fileno()).st_size
    text, truncated = start.decode("utf-8-sig", errors="replace"), size > len(start)
    if truncated:
        text = text.rpartition("\n")[0] or text[:-1]
    return FilePreview(size=size, text=text, truncated=truncated, table=_table(text, file.suffix.lower()))


def _table(text: str, suffix: str) -> list[list[str]] | None:
    if suffix not in _DELIMITERS:
        return None
    delimiter = max(_DELIMITERS[suffix], key=text.partition("\n")[0].count)
    lines = list(filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)))
    return lines if lines[1:] and all(len(line) == len(set(lines[0])) for line in lines) else None
