"""The `remember` tool, which saves a step's note once however often the step is run."""

import json
from collections.abc import Callable
from pathlib import Path

from second_brain.contracts import SavedNote
from second_brain.tasks.tools.context import StepContext, StepFailedError

Remember = Callable[[str, str | None], SavedNote]


def remember_once(remember: Remember, inbox: Path, text: str, title: str | None, context: StepContext) -> str:
    """The note's path."""
    if not context.effects.remembers:
        raise StepFailedError("Saving a note was not agreed to.")
    records = context.scratch / "writes"
    began, saved = records / f"{context.file_name}.began", records / f"{context.file_name}.saved"
    if saved.exists():
        return str(json.loads(saved.read_bytes()))
    if began.exists():
        # A kill may have fallen between the note and its record.
        before = set(json.loads(began.read_bytes()))
        ending = f"\n---\n\n{text.strip()}\n".encode(errors="replace")
        for name in _notes_in(inbox):
            if name not in before and (inbox / name).read_bytes().endswith(ending):
                return str(inbox / name)
    else:
        _record(began, _notes_in(inbox))
    context.fence()
    path = remember(text, title).path
    _record(saved, path)
    return path


def _notes_in(inbox: Path) -> list[str]:
    """A caller that is confined to some folders saves one level down."""
    return [note.relative_to(inbox).as_posix() for pattern in ("*.md", "*/*.md") for note in inbox.glob(pattern)]


def _record(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(value), encoding="utf-8")
    draft.replace(file)
