"""The options that several commands share."""

import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from second_brain.cli.progress import ProgressDisplay
from second_brain.errors import InvalidInputError

if TYPE_CHECKING:
    from second_brain.brain import Brain


class ModeName(StrEnum):
    FAST = "fast"
    CONVERSATION = "conversation"
    ACCURATE = "accurate"


class SortName(StrEnum):
    RELEVANCE = "relevance"
    DATE = "date"


def given_path(text: str) -> Path:
    """Refuses an empty shell variable, which `Path` would turn into the working folder."""
    if not text:
        raise typer.BadParameter("the path is empty.")
    return Path(text)


Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Notes = Annotated[
    Path | None, typer.Option(metavar="DIR", parser=given_path, help="Use this folder alone, without adding it.")
]
Mode = Annotated[ModeName, typer.Option(help="fast skips the reranker; accurate gives the exact words.")]
TopK = Annotated[int, typer.Option(help="How many sources to return, from 1 to 100.")]
Threshold = Annotated[float, typer.Option(help="The confidence needed to answer, from 0 to 1.")]
Provider = Annotated[str | None, typer.Option(metavar="NAME", help="Ask this provider alone.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="Only passages from this day on.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="Only passages up to this day.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Only notes with this tag. Repeatable.")]
Folder = Annotated[str | None, typer.Option("--in", metavar="DIR", help="Only notes in this folder.")]
FileType = Annotated[str | None, typer.Option("--type", metavar="EXT", help="Only files such as md or pdf.")]
Exact = Annotated[str | None, typer.Option(metavar="PHRASE", help="Only passages with this phrase, case aside.")]
Without = Annotated[list[str] | None, typer.Option(metavar="PHRASE", help="No passages with this phrase. Repeatable.")]
Where = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only notes with this value. Repeatable.")]
Sort = Annotated[SortName, typer.Option(help="date lists the best passages newest first.")]


@contextmanager
def open_brain(notes: Path | None = None) -> Iterator["Brain"]:
    from second_brain.brain import Brain

    with closing(ProgressDisplay()) as progress, Brain(notes=notes, progress=progress) as brain:
        yield brain


def notes_option(notes: Path | None) -> str:
    """What a suggested command needs in order to see the same notes."""
    return f" --notes {shlex.quote(str(notes))}" if notes else ""


def filters_from(
    brain: "Brain",
    since: str | None,
    until: str | None,
    tags: list[str] | None,
    folder: str | None,
    file_type: str | None,
    exact: str | None = None,
    without: list[str] | None = None,
    where: list[str] | None = None,
    sort: SortName = SortName.RELEVANCE,
) -> dict[str, Any]:
    from datetime import date

    from second_brain.language.periods import read_period

    filters: dict[str, Any] = {"tags": tags or [], "folder": folder, "file_type": file_type}
    filters |= {"exact": exact, "without": without or [], "where": where or [], "sort": sort.value}
    for name, text in (("since", since), ("until", until)):
        if text is not None:
            if not (period := read_period(text, date.today(), brain.settings.date_order)):
                raise InvalidInputError(f"--{name}: {text!r} is not a clear date. Write it like 2026-03-14.")
            filters[name] = period.start if name == "since" else period.end
    return filters
