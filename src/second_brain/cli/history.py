"""history: list, show and delete."""

from datetime import datetime
from typing import Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import open_brain
from second_brain.cli.output import counted, show, show_json
from second_brain.errors import InvalidInputError

app = typer.Typer(rich_markup_mode=None)
Limit = Annotated[int, typer.Option(help="How many to list.")]
_UUID_LENGTH = 36


@app.callback(invoke_without_command=True)
def history(context: typer.Context, limit: Limit = 20, as_json: options.Json = False) -> None:
    """List, show and delete conversations."""
    if context.invoked_subcommand is None:
        list_entries(limit, as_json)
    else:
        # These options count before the subcommand as well as after it.
        context.default_map = {context.invoked_subcommand: {"limit": limit, "as_json": as_json}}


@app.command("list")
def list_entries(limit: Limit = 20, as_json: options.Json = False) -> None:
    """List conversations, the latest first."""
    with open_brain() as brain:
        entries = brain.history(limit)
    if as_json:
        return show_json(entries)
    if not entries:
        show("No conversations yet.")
    for entry in entries:
        when = datetime.fromisoformat(entry.last_active).astimezone()
        show((f"{entry.id:{_UUID_LENGTH}}", "cyan"), f"  {when:%Y-%m-%d %H:%M}  {' '.join(entry.title.split())[:60]}")


@app.command("show")
def show_entry(
    entry_id: Annotated[str, typer.Argument(metavar="ID", help="An id, or the start of one.")],
    as_json: options.Json = False,
) -> None:
    """Show a conversation."""
    with open_brain() as brain:
        conversation = brain.conversation(entry_id)
    if as_json:
        return show_json(conversation)
    for turn in conversation.turns:
        show((f"> {turn.content}", "bold") if turn.role == "user" else f"{turn.content}\n")


@app.command()
def delete(
    entry_ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="Ids, or the start of each.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Delete the whole history.")] = False,
    as_json: options.Json = False,
) -> None:
    """Delete conversations for good."""
    if bool(entry_ids) == everything:
        raise InvalidInputError("Give the ids to delete, or --all.")
    with open_brain() as brain:
        # Every id is looked up first, so that a wrong one deletes nothing.
        found = [brain.conversation(name).session_id for name in entry_ids or []] or [e.id for e in brain.history()]
        deleted = [brain.delete_history(name) for name in dict.fromkeys(found)]
    if as_json:
        return show_json({"deleted": deleted})
    show(f"Deleted {counted(len(deleted), 'conversation')}.")
