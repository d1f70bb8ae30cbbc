"""The `filesystem` tool."""

import os
import secrets
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from second_brain.contracts.tasks import PlanEffects
from second_brain.errors import BrainError
from second_brain.tasks.plans.effects import allows_write
from second_brain.tasks.plans.references import as_text
from second_brain.tasks.plans.tool_inputs import FileInputs
from second_brain.tasks.tools.context import StepContext, StepFailedError
from second_brain.tasks.tools.spreadsheets import is_spreadsheet, spreadsheet_text
from second_brain.tasks.tools.workspace import LARGEST_FILE, locate, read_text

_MOST_ENTRIES = 10_000
_DRAFT = ".brain-draft"
_PLACE = "folder-of-"
# An append replaces the whole file, so two at once would lose one.
_writing = threading.Lock()


def use_files(inputs: FileInputs, context: StepContext) -> dict[str, Any]:
    action = inputs.action
    try:
        target = locate(context.workspace, inputs.path)
        path = target.relative_to(os.path.realpath(context.workspace)).as_posix()
        if action == "list":
            return {"path": path, "entries": _entries(target)}
        if action == "read":
            return {"path": path, "content": read_text(context.workspace, inputs.path)}
        # The real path is what counts: a link may lead from an agreed name to another file.
        if not allows_write(context.effects, path):
            raise StepFailedError(f"Writing {path!r} was not agreed to.")
        if inputs.pattern and not allows_write(PlanEffects(writes=[inputs.pattern]), path):
            raise StepFailedError(f"{path!r} does not match the step's pattern {inputs.pattern!r}.")
        if target.exists() and not target.is_file():
            raise StepFailedError(f"Cannot {action} {path!r}: it is not a file.")
        with _writing:
            _write_once(target, path, _content(inputs, target, path), context, append=action == "append")
        return {"path": path}
    except OSError as error:
        raise StepFailedError(f"Cannot {action} {inputs.path!r}: {error.strerror}.") from error


def discard_drafts(scratch: Path) -> None:
    """Take away what killed writes left in the workspace. Only for a run that nobody is at work on."""
    for place in scratch.glob(f"writes/{_PLACE}*"):
        with suppress(OSError):
            for draft in Path(os.fsdecode(place.read_bytes())).glob(f".{place.name.removeprefix(_PLACE)}.*{_DRAFT}"):
                # The mark goes first: without its draft, it would tell a resumed step that the write happened.
                mark = place.with_name(".".join(draft.name.split(".")[1:3]))
                void = draft.replace(draft.with_name(f".{mark.name}.void{_DRAFT}"))
                mark.unlink(missing_ok=True)
                void.unlink()


def _content(inputs: FileInputs, target: Path, path: str) -> bytes:
    if is_spreadsheet(path):
        text = spreadsheet_text(inputs.content, target, append=inputs.action == "append")
    else:
        text = as_text(inputs.content)
    if len(content := text.encode(errors="replace")) > LARGEST_FILE:
        raise StepFailedError(f"The content for {path!r} is over the limit of {LARGEST_FILE:,} bytes.")
    return content


def _entries(folder: Path) -> list[str]:
    with os.scandir(folder) as found:
        names = [
            each.name.encode(errors="replace").decode() + "/" * each.is_dir(follow_symlinks=False)
            for each in found
            if not each.name.endswith(_DRAFT)
        ]
    if len(names) > _MOST_ENTRIES:
        raise StepFailedError(f"The folder has more than {_MOST_ENTRIES:,} entries.")
    return sorted(names)


def _write_once(target: Path, path: str, content: bytes, context: StepContext, *, append: bool) -> None:
    """Draft, mark, rename. Wherever a kill falls, a mark without its draft means that the write happened."""
    marks = context.scratch / "writes"
    if _was_written(target, marks, context):
        return
    mark = marks / f"{context.file_name}.{secrets.token_hex(4)}"
    draft = target.with_name(f".{mark.name}{_DRAFT}")
    marks.mkdir(parents=True, exist_ok=True)
    (marks / f"{_PLACE}{context.file_name}").write_bytes(bytes(target.parent))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
                if append:
                    with target.open("rb") as before:
                        shutil.copyfileobj(before, file)
                else:
                    backup = context.scratch / "backups" / context.file_name / path
                    backup.parent.mkdir(parents=True, exist_ok=True)
                    context.fence()
                    shutil.copyfile(target, backup)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        mark.touch()
        # Whoever takes over after this check finds the mark, and takes the draft away.
        context.fence()
        draft.replace(target)
    except (OSError, BrainError):
        mark.unlink(missing_ok=True)
        draft.unlink(missing_ok=True)
        raise


def _starting_with(start: str, folder: Path) -> list[Path]:
    """Several times quicker than a glob, which counts when each of a thousand items looks."""
    return [folder / name for name in os.listdir(folder) if name.startswith(start)] if folder.is_dir() else []


def _was_written(target: Path, marks: Path, context: StepContext) -> bool:
    """Whether an earlier attempt made the write. If not, none can any more, even one that is only stalled."""
    earlier = _starting_with(f"{context.file_name}.", marks)
    leftovers = [file for file in _starting_with(f".{context.file_name}.", target.parent) if file.name.endswith(_DRAFT)]
    # Checked after the listing, which thus holds nothing of a successor's.
    context.fence()
    for mark in earlier:
        void = target.with_name(f".{mark.name}.void{_DRAFT}")
        try:
            target.with_name(f".{mark.name}{_DRAFT}").replace(void)
        except FileNotFoundError:
            if not void.exists() and mark.exists():
                return True
        mark.unlink(missing_ok=True)
        leftovers.append(void)
    for file in leftovers:
        file.unlink(missing_ok=True)
    return False
