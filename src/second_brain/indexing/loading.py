"""Reads one file into a note that is ready to be written to the index."""

import hashlib
import os
from datetime import date
from pathlib import Path

from second_brain.index.prepared import PreparedNote
from second_brain.indexing.retries import TOO_HUNGRY
from second_brain.indexing.signature import signature_to_store
from second_brain.notes.formats import LIGHT_EXTENSIONS
from second_brain.notes.model import UnreadableFileError

CANNOT_BE_READ = "cannot be read"
MEGABYTE = 1_000_000
LARGEST_TEXT_FILE = 20 * MEGABYTE
LARGEST_DOCUMENT = 200 * MEGABYTE


def content_digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()


def load_note(path: Path, date_order: str | None) -> PreparedNote:
    """Raises UnreadableFileError, whatever went wrong."""
    from second_brain.notes.reading import read_note

    largest = LARGEST_TEXT_FILE if path.suffix.lower() in LIGHT_EXTENSIONS else LARGEST_DOCUMENT
    try:
        with path.open("rb") as file:
            facts = os.fstat(file.fileno())
            if facts.st_size > largest:
                raise UnreadableFileError(f"larger than the limit of {largest // MEGABYTE} MB")
            signature, data = signature_to_store(facts), file.read()
        note = read_note(path, data, date.fromtimestamp(max(facts.st_mtime, 0)), date_order)
        return PreparedNote.of(path, signature, content_digest(data), note)
    except UnreadableFileError:
        raise
    except OSError as error:
        raise UnreadableFileError(f"{CANNOT_BE_READ}: {error.strerror or error}") from error
    except MemoryError as error:
        raise UnreadableFileError(TOO_HUNGRY) from error
    except Exception as error:
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise UnreadableFileError(f"damaged, or not really a {path.suffix.lower()} file: {cause}") from error
