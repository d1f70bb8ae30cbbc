"""A file's text, a little at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import BinaryIO

CHUNK = 1_000_000
LARGEST_ENTRY = 50_000_000
OVERSIZE = f"larger than {LARGEST_ENTRY // 1_000_000} MB without its attachments"
DAMAGED = "damaged"


@contextmanager
def text_of(file: BinaryIO, errors: str = "replace") -> Iterator[TextIOWrapper]:
    """From the start, with `\\n` line ends. Every one of these programs exports UTF-8. The file stays open."""
    file.seek(0)
    text = TextIOWrapper(file, "utf-8-sig", errors)
    try:
        yield text
    finally:
        text.detach()
