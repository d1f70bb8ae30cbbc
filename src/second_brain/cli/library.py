"""add, sync, copy, forget, remember, status and doctor."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import open_brain
from second_brain.cli.output import counted, show, show_json
from second_brain.errors import InvalidInputError
from second_brain.notes.formats import can_recognise

if TYPE_CHECKING:
    from second_brain.contracts import FileRemark, IndexStatus, SyncReport

_LISTED_PER_REASON = 10


def add(paths: Annotated[list[str], typer.Argument(metavar="PATH")], as_json: options.Json = False) -> None:
    """Add folders or files of notes, and index them."""
    with open_brain() as brain:
        _show_report(brain.add(*paths), as_json)


def sync(
    watch: Annotated[bool, typer.Option("--watch", help="Keep following edits until Ctrl-C.")] = False,
    notes: options.Notes = None,
    as_json: options.Json = False,
) -> None:
    """Catch up with changes to your notes."""
    with open_brain(notes) as brain:
        if not watch:
            return _show_report(brain.sync(), as_json)
        brain.watch(lambda report: _show_report(report, as_json))
        if not as_json:
            show(("Watching for changes. Ctrl-C stops.", "dim"))
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)


def copy(as_json: options.Json = False) -> None:
    """Copy this home's notes and history into Postgres."""
    with open_brain() as brain:
        _show_report(brain.copy(), as_json)


def forget(path: Annotated[str, typer.Argument(metavar="PATH")], as_json: options.Json = False) -> None:
    """Drop a folder or file from the index. It stays on disk."""
    with open_brain() as brain:
        report = brain.forget(path)
    if as_json:
        return show_json(report)
    show(f"Forgot {counted(report.removed, 'note')}. The files are untouched; past replies stay in `brain history`.")


def remember(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="What to save, or - to read standard input.")],
    title: Annotated[str | None, typer.Option(help="By default, the first words.")] = None,
    tags: Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Tag the note. Repeatable.")] = None,
    provider: Annotated[str | None, typer.Option(metavar="NAME", help="Keep it in mem0 or graphiti instead.")] = None,
    as_json: options.Json = False,
) -> None:
    """Save a new note in the inbox."""
    with open_brain() as brain:
        said = _piped_text() if text == ["-"] else " ".join(text)
        saved = brain.remember(said, title, tags=tags or (), provider=provider)
    if as_json:
        return show_json(saved)
    show(f"Saved {saved.path}")


def status(
    notes: options.Notes = None,
    everything: Annotated[bool, typer.Option("--all", help="List every skipped file.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show what is indexed, and what was skipped and why."""
    with open_brain(notes) as brain:
        state = brain.status()
    if as_json:
        return show_json(state)
    show(_counts(state))
    if not state.folders:
        show("Add a folder with `brain add FOLDER`.")
    for folder in state.folders:
        missing = ("  MISSING: kept, but not searched until it is back" * folder.missing, "red")
        show(f"  {folder.path}  ({counted(folder.notes, 'note')})", missing)
    if state.pictures:
        show(f"{counted(state.pictures, 'picture')} not indexed.")
    scans = sum(remark.reason.startswith("only pictures") for remark in [*state.skipped, *state.warnings])
    if (state.pictures or scans) and not can_recognise():
        found = [counted(n, name) for n, name in ((state.pictures, "picture"), (scans, "scanned PDF")) if n]
        show(f"Installing the ocr extra would add the text in {' and '.join(found)}.")
    _show_remarks("Skipped", state.skipped, everything)
    _show_remarks("Indexed, with a warning", state.warnings, everything)


def doctor(as_json: options.Json = False) -> None:
    """Check the set-up, and say what to do about any problem."""
    from second_brain.brain import Brain

    checkup = Brain.doctor()
    if as_json:
        show_json(checkup)
    for check in [] if as_json else checkup.checks:
        show(("ok     ", "green") if check.ok else ("FAILED ", "red"), f"{check.name:10} {check.detail}")
        if check.advice:
            show(f"{'':18}{check.advice}")
    raise typer.Exit(0 if checkup.ok else 1)


def _piped_text() -> str:
    from second_brain.notes.decoding import decode
    from second_brain.notes.model import UnreadableFileError

    try:
        return decode(sys.stdin.buffer.read())
    except UnreadableFileError as error:
        raise InvalidInputError(f"Cannot remember standard input: {error}.") from error


def _counts(state: "IndexStatus") -> str:
    return f"{counted(state.notes, 'note')}, {counted(state.passages, 'passage')}, {state.embedded:,} embedded."


def _show_report(report: "SyncReport", as_json: bool) -> None:
    if as_json:
        return show_json(report)
    show(f"{report.added:,} added, {report.updated:,} updated, {report.removed:,} removed. {_counts(report)}")
    if report.skipped:
        show(f"{len(report.skipped):,} skipped; `brain status` says why.")
    for notice in [
        *report.notices,
        *(f"{f.path} is missing; its notes are kept." for f in report.folders if f.missing),
    ]:
        show((notice, "yellow"))


def _show_remarks(heading: str, remarks: "list[FileRemark]", everything: bool) -> None:
    by_reason: dict[str, list[str]] = {}
    for remark in remarks:
        by_reason.setdefault(remark.reason, []).append(remark.path)
    if by_reason:
        show((f"\n{heading}:", "bold"))
    for reason, paths in by_reason.items():
        listed = paths if everything else paths[:_LISTED_PER_REASON]
        for path in listed:
            show(f"  {path}  ", (reason, "yellow"))
        if len(listed) < len(paths):
            show((f"  and {len(paths) - len(listed):,} more like it; --all lists them", "dim"))
