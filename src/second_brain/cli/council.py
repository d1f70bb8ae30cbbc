"""The `council` command."""

import shlex
import uuid
from typing import TYPE_CHECKING, Annotated, Any

import typer

from second_brain.cli import options
from second_brain.cli.options import notes_option, open_brain
from second_brain.cli.output import show, show_json, warn
from second_brain.errors import ChatModelError, InvalidInputError

if TYPE_CHECKING:
    from second_brain.brain import Brain
    from second_brain.contracts import CouncilResponse


def council(
    request: Annotated[
        list[str] | None, typer.Argument(metavar="REQUEST", help="What to decide; quotes are optional.")
    ] = None,
    personas: Annotated[
        list[str] | None, typer.Option("--persona", metavar="NAME", help="Seat just these personas. Repeatable.")
    ] = None,
    choices: Annotated[
        list[str] | None, typer.Option("--option", metavar="TEXT", help="A course to choose among. Repeatable.")
    ] = None,
    context: Annotated[str, typer.Option(metavar="TEXT", help="What else the council should know.")] = "",
    no_questions: Annotated[
        bool, typer.Option("--no-questions", help="Ask no questions; their answers are not known.")
    ] = False,
    cycles: Annotated[int | None, typer.Option(help="Debate for at most this many; 1 is a single pass.")] = None,
    extended: Annotated[bool, typer.Option("--extended", help="Use the higher ceiling on cycles.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Save the answer as a note.")] = False,
    resume: Annotated[str | None, typer.Option(metavar="ID", help="Go on with this council, or show it.")] = None,
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="With --resume: answer the question.")] = None,
    skip: Annotated[bool, typer.Option("--skip", help="With --resume: skip the question.")] = False,
    revisit: Annotated[
        str | None, typer.Option(metavar="QUESTION", help="With --resume: go back to the question with this id.")
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="With --resume: drop the answers and start over.")] = False,
    stop: Annotated[bool, typer.Option("--stop", help="With --resume: conclude from what was said so far.")] = False,
    notes: options.Notes = None,
    as_json: options.Json = False,
) -> None:
    """Have a council debate a decision, citing your notes.

    It first asks what is unclear, a question at a time. Piped lines count as replies, and when input ends or a pipe
    stays silent, the remaining questions are skipped. With --json nothing is read: an open question is printed, to
    be answered with --resume.
    """
    from second_brain.cli.sitting import Sitting

    opening = _given(request=" ".join(request or []), personas=personas, options=choices, extended=extended)
    opening |= {} if cycles is None else {"cycles": cycles}
    move = _given(skip=skip, restart=restart, stop=stop)
    move |= {name: text for name, text in (("answer", answer), ("revisit", revisit)) if text is not None}
    if resume is None and move:
        raise InvalidInputError(f"--{next(iter(move))} needs --resume ID.")
    if resume is None and not "".join(request or []).strip():
        raise InvalidInputError("Say what the council should decide, or give --resume ID.")
    if resume is not None and opening:
        raise InvalidInputError("--resume takes no request, --persona, --option, --cycles or --extended.")
    with open_brain(notes) as brain:
        session_id = str(uuid.uuid4()) if resume is None else brain.history_entry(resume, "council").id
        command = f"brain council --resume {shlex.quote(session_id)}"
        again = command + notes_option(notes) if brain.settings.history else None
        # Without history, a question printed as JSON could never be answered.
        asks = not no_questions and not (as_json and again is None)
        first = (opening | {"interactive": asks} if opening else move) | _given(context=context)
        try:
            response = Sitting(brain, session_id, asks=asks, silent=as_json).hold(first)
        except KeyboardInterrupt:
            if again and any(entry.id == session_id for entry in brain.history(kind="council")):
                warn(f"Interrupted. Go on with: {again}")
            raise
        except ChatModelError as error:
            raise ChatModelError(str(error).replace(command, again or command)) from error
        if as_json:
            show_json(response)
        else:
            _show_footer(response, again)
        if save:
            _save(brain, response, as_json)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _show_footer(response: "CouncilResponse", again: str | None) -> None:
    usage = response.metadata["usage"]
    if usage["input_tokens"] or usage["output_tokens"]:
        cost = "cost unknown" if usage["cost"] is None else f"about ${usage['cost']:.4f}"
        cost = "no cost" if usage["cost"] == 0 else cost
        show((f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out; {cost}", "dim"))
    settled = [answer.question_id for answer in response.answers] + [a.question_id for a in response.assumptions]
    if again and response.status != "complete":
        show((f"Go on with: {again}", "dim"))
    elif again and response.stop_reason == "no_model":
        show((f"Once a chat model is set, hold the debate with: {again}", "dim"))
    elif again and settled:
        show((f"Change an answer ({', '.join(settled)}) with: {again} --revisit {settled[0]}", "dim"))


def _save(brain: "Brain", response: "CouncilResponse", as_json: bool) -> None:
    if response.final_answer is None or not response.final_answer.debated:
        return warn("Nothing was saved, since the council has given no answer.")
    (warn if as_json else show)(f"Saved {brain.save_council(response.session_id).path}")
