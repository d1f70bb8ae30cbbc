"""The reasons for refusing a document that all its formats share."""

from collections.abc import Iterator
from contextlib import contextmanager

from second_brain.notes.model import Outline, UnreadableFileError


@contextmanager
def refusing_damage(reason: str) -> Iterator[None]:
    """Parsers raise errors of every type on a damaged file, and none of them means anything to its owner."""
    try:
        yield
    except (UnreadableFileError, MemoryError, ImportError):
        raise
    except RecursionError as error:
        raise UnreadableFileError("its content is nested too deeply to read") from error
    except Exception as error:
        raise UnreadableFileError(reason) from error


def with_text(outline: Outline, reason: str = "no text: it is empty or holds only pictures") -> Outline:
    if not outline.blocks:
        raise UnreadableFileError(reason)
    return outline
