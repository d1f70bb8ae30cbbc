"""Writes new notes, whole or not at all, and never over an existing file."""

import json
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import count
from pathlib import Path

from second_brain.contracts import SavedNote
from second_brain.errors import InvalidInputError, StorageError
from second_brain.indexing.exclusions import reason_by_name
from second_brain.notes.links import tag_name
from second_brain.storage.drafts import draft_in

LONGEST_NOTE_CHARACTERS = 1_000_000
_TITLE_WORDS = 8
_NAME_BYTES = 120


def checked_title(text: str, title: str | None) -> str:
    """The title given, or the first words. Raises InvalidInputError for empty or huge text."""
    if not text.strip():
        raise InvalidInputError("There is nothing to remember: the text is empty.")
    if "\0" in text:
        raise InvalidInputError("The text holds a NUL character, so it cannot be saved as a note.")
    if len(text) > LONGEST_NOTE_CHARACTERS:
        raise InvalidInputError(f"The text is longer than {LONGEST_NOTE_CHARACTERS:,} characters; save it as a file.")
    opening = " ".join(text.strip().partition("\n")[0].lstrip("# ").split()[:_TITLE_WORDS]).rstrip(".,;:")
    return " ".join((title or "").split() or opening.split()).encode(errors="replace").decode()[:200]


def write_note(
    inbox: Path,
    home: Path,
    text: str,
    title: str | None,
    tags: list[str],
    *,
    generated: bool,
    private: bool = False,
    properties: Mapping[str, object] = {},
) -> SavedNote:
    """Raises InvalidInputError for empty or huge text, and StorageError if the inbox cannot be written."""
    title = checked_title(text, title)
    # JSON is valid YAML, so nothing in a title can become another property.
    lines = [f"title: {json.dumps(title, ensure_ascii=False)}", f"date: {date.today()}"]
    lines += [f"tags: {json.dumps(list(map(tag_name, tags)), ensure_ascii=False)}"] * bool(tags)
    lines += [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in properties.items() if value]
    lines += ["generated: true"] * generated + ["private: true"] * private
    content = "\n".join(["---", *lines, "---", "", text.strip(), ""]).encode(errors="replace")
    words, encoding = " ".join(re.sub(r"[^\w\s'-]", " ", title).split()), sys.getfilesystemencoding()
    name = words.encode(encoding, "ignore")[:_NAME_BYTES].decode(encoding, "ignore")
    if reason_by_name(f"{date.today()} {name}.md", is_folder=False):
        name = ""  # The scan would leave such a file out.
    # No title gives brackets, so an agent's note is never numbered for sharing its name with this one.
    stem = f"{date.today()} {name}".strip() + " (private)" * private
    try:
        inbox.mkdir(parents=True, exist_ok=True)
        with draft_in(inbox, home) as draft:
            return SavedNote(path=str(_publish(draft, stem, content)), title=title)
    except OSError as error:
        raise StorageError(f"Cannot write a note in {inbox}: {error.strerror}. Nothing was saved.") from error


def _publish(draft: Path, stem: str, content: bytes) -> Path:
    draft.touch(0o600)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    for number in count(1):
        path = draft.with_name(f"{stem}.md" if number == 1 else f"{stem} ({number}).md")
        with suppress(FileExistsError):
            _move_unless_taken(draft, path)
            break
    return path


def _move_unless_taken(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:
        # Some file systems have no hard links: claim the name first, then fill it.
        path.touch(exist_ok=False)
        os.replace(draft, path)
