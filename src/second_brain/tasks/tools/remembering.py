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
        for note in inbox.glob("*.md"):
            if note.name not in before and note.read_bytes().endswith(ending):
                return str(note)
    else:
        _record(began, [note.name for note in inbox.glob("*.md")])
    context.fence()
    path = remember(text, title).path
    _record(saved, path)
    return path


def _record(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps(value), encoding="utf-8")
    draft.replace(file)
