"""Reads one file into a note that is ready to be written to the index."""

import hashlib
import os
from contextlib import closing
from datetime import date
from io import BufferedReader, BytesIO
from pathlib import Path

from second_brain.index.prepared import PreparedNote
from second_brain.indexing.retries import TOO_HUNGRY
from second_brain.indexing.signature import signature_to_store
from second_brain.notes.formats import LIGHT_EXTENSIONS, export_reader_for
from second_brain.notes.model import UnreadableFileError

CANNOT_BE_READ = "cannot be read"
MEGABYTE = 1_000_000
LARGEST_TEXT_FILE = 20 * MEGABYTE
LARGEST_DOCUMENT = 200 * MEGABYTE
LARGEST_EXPORT = 4000 * MEGABYTE


def content_digest(file: BufferedReader | BytesIO) -> bytes:
    file.seek(0)
    digest = hashlib.file_digest(file, lambda: hashlib.blake2b(digest_size=16)).digest()
    file.seek(0)
    return digest


def export_megabytes(path: Path) -> int:
    """0 for any other file."""
    try:
        with path.open("rb") as file:
            return os.fstat(file.fileno()).st_size // MEGABYTE if export_reader_for(path.name, file) else 0
    except OSError:
        return 0


def load_note(path: Path, date_order: str | None) -> PreparedNote:
    """Raises UnreadableFileError, whatever went wrong."""
    from second_brain.notes.exports.collecting import collect
    from second_brain.notes.reading import read_note

    largest = LARGEST_TEXT_FILE if path.suffix.lower() in LIGHT_EXTENSIONS else LARGEST_DOCUMENT
    try:
        with path.open("rb") as file:
            facts = os.fstat(file.fileno())
            if read_entries := export_reader_for(path.name, file):
                largest = LARGEST_EXPORT
            if facts.st_size > largest:
                raise UnreadableFileError(f"larger than the limit of {largest // MEGABYTE} MB")
            # The digest comes first: a write during the reading must leave the note looking changed.
            signature, digest = signature_to_store(facts), content_digest(file)
            file_date = date.fromtimestamp(max(facts.st_mtime, 0))
            if read_entries:
                with closing(read_entries(file, date_order)) as entries:
                    note = collect(path, entries, file_date, date_order)
            else:
                note = read_note(path, file.read(), file_date, date_order)
        return PreparedNote.of(path, signature, digest, note)
    except UnreadableFileError:
        raise
    except OSError as error:
        raise UnreadableFileError(f"{CANNOT_BE_READ}: {error.strerror or error}") from error
    except MemoryError as error:
        raise UnreadableFileError(TOO_HUNGRY) from error
    except Exception as error:
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise UnreadableFileError(f"damaged, or not really a {path.suffix.lower()} file: {cause}") from error
