"""related."""

from typing import Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import open_brain
from second_brain.cli.output import show, show_json


def related(
    note: Annotated[list[str], typer.Argument(metavar="NOTE", help="A path, or a note's name or alias.")],
    notes: options.Notes = None,
    top_k: Annotated[int, typer.Option(help="How many nearest notes to list, from 1 to 100.")] = 5,
    as_json: options.Json = False,
) -> None:
    """List a note's links, its backlinks and the notes nearest to it."""
    with open_brain(notes) as brain:
        found = brain.related(" ".join(note), top_k)
    if as_json:
        return show_json(found)
    show((found.title, "bold"), "  ", (found.path, "cyan"))
    lists = {"Links": found.links, "Backlinks": found.backlinks, f"Nearest by {found.nearest_by}": found.nearest}
    for heading, paths in lists.items():
        show((f"\n{heading}:", "bold"), "" if paths else " none")
        for path in paths:
            show((f"  {path}", "cyan"))
