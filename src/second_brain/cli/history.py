"""history: list, show and delete."""

from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import open_brain
from second_brain.cli.output import counted, show, show_json, show_markdown
from second_brain.errors import InvalidInputError

if TYPE_CHECKING:
    from second_brain.contracts import ConversationSession, ConversationState, RunReport

app = typer.Typer(rich_markup_mode=None)
Limit = Annotated[int, typer.Option(help="How many to list.")]
_UUID_LENGTH = 36
_KIND_LENGTH = len("conversation")


@app.callback(invoke_without_command=True)
def history(context: typer.Context, limit: Limit = 20, as_json: options.Json = False) -> None:
    """List, show and delete conversations, councils and runs."""
    if context.invoked_subcommand is None:
        list_entries(limit, as_json)
    else:
        # These options count before the subcommand as well as after it.
        context.default_map = {context.invoked_subcommand: {"limit": limit, "as_json": as_json}}


@app.command("list")
def list_entries(limit: Limit = 20, as_json: options.Json = False) -> None:
    """List conversations, councils and runs, the latest first."""
    with open_brain() as brain:
        entries = brain.history(limit)
    if as_json:
        return show_json(entries)
    if not entries:
        show("No conversations yet.")
    for entry in entries:
        when = datetime.fromisoformat(entry.last_active).astimezone()
        title = " ".join(entry.title.split())[:60]
        show((f"{entry.id:{_UUID_LENGTH}}", "cyan"), f"  {when:%Y-%m-%d %H:%M}  {entry.kind:{_KIND_LENGTH}}  {title}")


@app.command("show")
def show_entry(
    entry_id: Annotated[str, typer.Argument(metavar="ID", help="An id, or the start of one.")],
    as_json: options.Json = False,
) -> None:
    """Show a conversation, a council, or a run with its audit trail."""
    with open_brain() as brain:
        entry = brain.history_entry(entry_id)
        if entry.kind == "council":
            _show_council(brain.council_session(entry.id), as_json)
        elif entry.kind == "run":
            _show_run(brain.run_status(entry.id), as_json)
        else:
            _show_conversation(brain.conversation(entry.id), as_json)


def _show_council(session: "ConversationSession", as_json: bool) -> None:
    from second_brain.council.display import session_markdown

    if as_json:
        return show_json(session)
    show((f"> {session.request}\n", "bold"))
    show_markdown(session_markdown(session, session.discussion.exchanges if session.discussion else [], whole=True))


def _show_run(report: "RunReport", as_json: bool) -> None:
    from second_brain.cli.graph import show_graph

    if as_json:
        return show_json(report)
    show_graph(report.plan, report.steps)
    show_markdown(report.display_markdown, code=True)
    show(("Audit trail", "bold"))
    for event in report.audit:
        when = datetime.fromisoformat(event.time).astimezone()
        said = " ".join(f"{event.kind} {event.step_id or ''} {event.detail}".split())
        show((f"{when:%Y-%m-%d %H:%M:%S}", "dim"), f"  {said}")


def _show_conversation(conversation: "ConversationState", as_json: bool) -> None:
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
    """Delete conversations, councils and runs for good."""
    if bool(entry_ids) == everything:
        raise InvalidInputError("Give the ids to delete, or --all.")
    with open_brain() as brain:
        # Every id is looked up first, so that a wrong one deletes nothing.
        found = brain._entries_named(entry_ids) if entry_ids else brain.history()
        brain._delete_entries(found)
    if as_json:
        return show_json({"deleted": [entry.id for entry in found]})
    counts = [counted(number, kind) for kind, number in sorted(Counter(entry.kind for entry in found).items())]
    show(f"Deleted {' and '.join(counts) or 'nothing'}.")
