"""A conversation, council or run whose stored text is damaged. It fails alone, and can still be listed and deleted."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from second_brain.contracts import ConversationTurn
from second_brain.errors import BrainError


class UnreadableEntryError(BrainError):
    """Not a StorageError, since trying again does not help."""


@contextmanager
def reading(kind: str, entry_id: str) -> Iterator[None]:
    """For parsing and replaying what was stored. The parser's message may quote it, and so is not passed on."""
    try:
        yield
    except (ValueError, LookupError, TypeError) as error:
        raise UnreadableEntryError(
            f"The {kind} {entry_id!r} is damaged and cannot be read. "
            f"Restore a backup, or drop it with `brain history delete {shlex.quote(entry_id)}`."
        ) from error


def title_of(first_turn: str | bytes) -> str:
    try:
        return ConversationTurn.model_validate_json(first_turn).content
    except ValueError:
        return "(damaged)"
