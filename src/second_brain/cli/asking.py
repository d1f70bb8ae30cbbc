"""ask, chat and search."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from second_brain.cli import options
from second_brain.cli.options import ModeName, SortName, filters_from, notes_option, open_brain
from second_brain.cli.output import show, show_json, warn
from second_brain.cli.remembering import without_notes_to_save
from second_brain.errors import InvalidInputError

if TYPE_CHECKING:
    from second_brain.brain import Brain
    from second_brain.contracts import PlannerResponse

Continue = Annotated[bool, typer.Option("--continue", "-c", help="Go on with the latest conversation.")]
Session = Annotated[str | None, typer.Option(metavar="ID", help="Go on with this conversation, or start it.")]
Explain = Annotated[bool, typer.Option("--explain", help="Show why the reply got its confidence.")]
_COLOURS = {"proceed": "green", "clarify": "yellow", "fallback": "red", "escalate": "magenta"}
_PREVIEW_CHARACTERS = 300


def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help="In plain words; quotes are optional.")],
    notes: options.Notes = None,
    resume: Continue = False,
    session: Session = None,
    mode: options.Mode = ModeName.CONVERSATION,
    top_k: options.TopK = 5,
    threshold: options.Threshold = 0.6,
    since: options.Since = None,
    until: options.Until = None,
    tags: options.Tags = None,
    folder: options.Folder = None,
    file_type: options.FileType = None,
    exact: options.Exact = None,
    without: options.Without = None,
    where: options.Where = None,
    sort: options.Sort = SortName.RELEVANCE,
    provider: options.Provider = None,
    write: Annotated[bool, typer.Option("--write", help="Have the chat model word the answer.")] = False,
    explain: Explain = False,
    as_json: options.Json = False,
) -> None:
    """Answer one question from your notes."""
    with open_brain(notes) as brain:
        filters = filters_from(brain, since, until, tags, folder, file_type, exact, without, where, sort)
        session = _session(brain, session, resume)
        reply = brain.chat(
            " ".join(question), session, mode.value, top_k, threshold, provider_override=provider, filters=filters
        )
        _show_reply(brain.write(reply) if write else reply, explain, as_json)
        if reply.options and not as_json:
            same_notes = notes_option(notes)
            if brain.settings.history:
                show((f"Reply with: brain ask{same_notes} --continue 1", "dim"))
            else:
                show((f"History is off, so ask again with more detail, or use: brain chat{same_notes}", "dim"))


def chat(
    notes: options.Notes = None,
    resume: Continue = False,
    session: Session = None,
    mode: options.Mode = ModeName.CONVERSATION,
    top_k: options.TopK = 5,
    threshold: options.Threshold = 0.6,
    since: options.Since = None,
    until: options.Until = None,
    tags: options.Tags = None,
    folder: options.Folder = None,
    file_type: options.FileType = None,
    exact: options.Exact = None,
    without: options.Without = None,
    where: options.Where = None,
    sort: options.Sort = SortName.RELEVANCE,
    provider: options.Provider = None,
    explain: Explain = False,
    as_json: options.Json = False,
) -> None:
    """Talk with your notes, a question a line. "Remember that …" offers to save a note. Leave with /quit or Ctrl-D."""
    interactive = sys.stdin.isatty() and not as_json
    with open_brain(notes) as brain:
        filters = filters_from(brain, since, until, tags, folder, file_type, exact, without, where, sort)
        session = _session(brain, session, resume)
        # An empty search checks the options and brings the index up to date.
        brain.search("", mode.value, top_k, threshold, provider_override=provider, filters=filters)
        if interactive:
            with suppress(ImportError):
                import readline  # noqa: F401 - importing it gives input() line editing
            show(("Ask about your notes. /new changes the subject, /quit leaves.", "dim"))
        lines = _lines_typed("\n> " if interactive else "")
        # A program that reads JSON counts on one reply a line.
        for line in lines if as_json else without_notes_to_save(lines, brain):
            if line == "/new":
                session = None
            elif line:
                try:
                    reply = brain.chat(
                        line, session, mode.value, top_k, threshold, provider_override=provider, filters=filters
                    )
                except InvalidInputError as error:
                    warn(f"Error: {error}")
                    continue
                session = reply.session_id
                _show_reply(reply, explain, as_json)


def search(
    query: Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="A question or a few keywords.")] = None,
    notes: options.Notes = None,
    mode: options.Mode = ModeName.CONVERSATION,
    top_k: options.TopK = 5,
    threshold: options.Threshold = 0.6,
    since: options.Since = None,
    until: options.Until = None,
    tags: options.Tags = None,
    folder: options.Folder = None,
    file_type: options.FileType = None,
    exact: options.Exact = None,
    without: options.Without = None,
    where: options.Where = None,
    sort: options.Sort = SortName.RELEVANCE,
    provider: options.Provider = None,
    as_json: options.Json = False,
) -> None:
    """List the passages that fit best. With a bare --exact, the query itself is the phrase."""
    from second_brain.language.markup import one_line
    from second_brain.recall.citation import place_of

    if not (query or exact):
        raise InvalidInputError("Missing argument 'QUERY'.")
    asked = " ".join(query or [exact or ""])
    exact = asked if exact == "" else exact
    with open_brain(notes) as brain:
        filters = filters_from(brain, since, until, tags, folder, file_type, exact, without, where, sort)
        response = brain.search(asked, mode.value, top_k, threshold, provider_override=provider, filters=filters)
    if as_json:
        return show_json(response)
    packet, action = response.context_packet, response.next_action
    for number, candidate in enumerate(packet.candidates, 1):
        text = one_line(candidate.content)
        place = place_of(candidate.origin) if candidate.origin else candidate.source
        day = candidate.origin.date if candidate.origin and sort == SortName.DATE else None
        show((f"{number}. {place}", "cyan"), f"  {day}" if day else "", (f"  {candidate.confidence:.2f}", "dim"))
        show(f"   {text[:_PREVIEW_CHARACTERS]}{'…' * (len(text) > _PREVIEW_CHARACTERS)}\n")
    show((" ".join(filter(None, [action.reason, action.suggestion, *packet.notices])), _COLOURS[action.action]))


def _lines_typed(prompt: str) -> Iterator[str]:
    with suppress(EOFError):
        while (line := input(prompt).strip()) not in ("/quit", "/exit", "quit", "exit"):
            yield line


def _session(brain: "Brain", session: str | None, resume: bool) -> str | None:
    if session and resume:
        raise InvalidInputError("Give --continue or --session, not both.")
    return next((entry.id for entry in brain.history(1, kind="conversation")), None) if resume else session


def _show_reply(reply: "PlannerResponse", explain: bool, as_json: bool) -> None:
    if as_json:
        return show_json(reply)
    keys = [excerpt.key for excerpt in reply.excerpts[:1] if excerpt.key not in ("", excerpt.text)]
    for line in reply.response_text.splitlines():
        before, key, after = line.partition(keys[0]) if keys else (line, "", "")
        show((before, "cyan" if re.match(r"\[\d+\] ", line) else ""), (key, "bold"), after)
    if reply.action_taken == "proceed" or reply.reason_code == "below_threshold" or explain:
        trust = "" if reply.calibrated else " (uncalibrated)"
        show((f"confidence {reply.confidence:.2f}{trust}", _COLOURS[reply.action_taken]))
    if explain:
        show(f"\nSearched for: {reply.resolved_query}\nDecision: {reply.action_taken} ({reply.reason_code})")
        if reply.computation:
            show(f"SQL: {reply.computation.sql}")
        if signals := reply.retrieval_metadata["routing"].get("why"):
            show(("effect  value  signal (effects are on the log-odds)", "dim"))
            for row in signals:
                effect = (f"{row['effect']:+6.2f}", "green" if row["effect"] > 0 else "red")
                show(effect, f" {row['value']:6.2f}  {row['signal']}")
