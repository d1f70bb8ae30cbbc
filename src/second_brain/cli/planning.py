"""The `plan` and `run` commands."""

import os
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from second_brain.cli import options
from second_brain.cli.options import given_path, notes_option, open_brain
from second_brain.cli.output import show, show_json, show_markdown, waiting, warn
from second_brain.errors import GoalDeclinedError, InvalidInputError, InvalidPlanError

if TYPE_CHECKING:
    from second_brain.brain import Brain
    from second_brain.contracts import TaskIntent

FromCouncil = Annotated[str | None, typer.Option(metavar="ID", help="Plan this council's decision.")]
Context = Annotated[str, typer.Option(metavar="TEXT", help="What else the planner should know.")]
MaxSteps = Annotated[int | None, typer.Option(min=1, metavar="N", help="At most this many steps.")]
Tools = Annotated[list[str] | None, typer.Option("--tool", metavar="NAME", help="Allow only these tools. Repeatable.")]
MaxSeconds = Annotated[float | None, typer.Option(min=0, metavar="N", help="The longest estimated duration.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="DOLLARS", help="The highest estimated cost.")]


def plan(
    goal: Annotated[list[str] | None, typer.Argument(metavar="GOAL", help="What to do; quotes are optional.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", parser=given_path, help="Save the plan as JSON.")
    ] = None,
    from_council: FromCouncil = None,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print the graph as Mermaid.")] = False,
    context: Context = "",
    max_steps: MaxSteps = None,
    tools: Tools = None,
    max_seconds: MaxSeconds = None,
    max_cost: MaxCost = None,
    notes: options.Notes = None,
    as_json: options.Json = False,
) -> None:
    """Turn a goal into a checked graph of steps, and run nothing.

    It needs a chat model. Given a .json file in place of a goal, it checks and shows that plan, and needs none.
    """
    from second_brain.cli.graph import show_graph
    from second_brain.tasks.plans import drawing

    if mermaid and as_json:
        raise InvalidInputError("Give --mermaid or --json, not both.")
    if not (words := " ".join(goal or []).strip()) and from_council is None:
        raise InvalidInputError("Say what to plan, or give --from-council ID.")
    if output and (output.is_dir() or not output.absolute().parent.is_dir()):
        raise InvalidInputError(f"-o: {output} has to name a file in a folder that exists.")
    constraints = _constraints(max_steps, tools, max_seconds, max_cost)
    with open_brain(notes) as brain:
        intent, draft = _drafted(brain, words, from_council, context, constraints, silent=as_json or mermaid)
        review = brain.review_plan(intent or words, draft, from_council=from_council)
    if (planned := review.plan) is None:
        raise GoalDeclinedError(review.reason, review.missing) if review.reason else InvalidPlanError(review.problems)
    if output:
        output.write_text(planned.model_dump_json(indent=2) + "\n", encoding="utf-8")
    if as_json:
        show_json(planned)
    elif mermaid:
        show(drawing.mermaid(planned))
    else:
        show_markdown(review.display_markdown, code=True)
        show_graph(planned)
        if output:
            show(f"Saved. Run it with: brain run {shlex.quote(str(output))}{notes_option(notes)}")


def run(
    goal: Annotated[
        list[str] | None, typer.Argument(metavar="PLAN.json|GOAL", help="A plan file, or what to do.")
    ] = None,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", parser=given_path, help="Where files go; by default a new folder.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Agree to the plan, but to no wider replan.")] = False,
    resume: Annotated[str | None, typer.Option(metavar="ID", help="Go on with this run, even if cancelled.")] = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="With --resume: end the run instead.")] = False,
    from_council: FromCouncil = None,
    context: Context = "",
    max_steps: MaxSteps = None,
    tools: Tools = None,
    max_seconds: MaxSeconds = None,
    max_cost: MaxCost = None,
    notes: options.Notes = None,
    as_json: options.Json = False,
) -> None:
    """Show a plan, ask, run it, check the result, and replan if a step or a check fails.

    Only a terminal is asked. Without one, or with --json, nothing runs unless --yes is given. The exit status is 1
    unless the run succeeded.
    """
    from second_brain.cli.running import Running

    words = " ".join(goal or []).strip()
    constraints = _constraints(max_steps, tools, max_seconds, max_cost)
    if resume is None and cancel:
        raise InvalidInputError("--cancel needs --resume ID.")
    if resume is None and not words and from_council is None:
        raise InvalidInputError("Give a plan file or a goal, or --resume ID.")
    if resume is not None and (words or workspace or from_council or context or constraints):
        raise InvalidInputError("--resume takes no plan, goal, workspace or constraint: the run keeps its own.")
    with open_brain(notes) as brain:
        if resume is None:
            intent, draft = _drafted(brain, words, from_council, context, constraints, silent=as_json)
            report = brain.propose_run(draft, goal=intent, workspace=workspace, host=False)
        else:
            report = brain.cancel_run(resume) if cancel else brain.run_status(resume)
        again = f"brain run --resume {report.run_id}{notes_option(notes)}" if brain.settings.history else None
        try:
            report = Running(brain, again, yes=yes, silent=as_json).see_through(report, reopen=not cancel)
        except KeyboardInterrupt:
            warn(f"Interrupted. Go on with: {again}" if again else "Interrupted.")
            raise
    if as_json:
        show_json(report)
    if report.status != ("cancelled" if cancel else "succeeded"):
        raise typer.Exit(1)


def _constraints(
    steps: int | None, tools: list[str] | None, seconds: float | None, cost: float | None
) -> dict[str, Any]:
    given = {"max_steps": steps, "allowed_tools": tools or None, "max_seconds": seconds, "max_cost": cost}
    return {name: value for name, value in given.items() if value is not None}


def _names_a_file(words: str) -> bool:
    """A goal may end in a file's name too, as in "write totals.json"; a mistyped path must not become a goal."""
    return os.path.isfile(words) or (words.lower().endswith(".json") and len(words.split()) == 1)


def _drafted(
    brain: "Brain", words: str, from_council: str | None, context: str, constraints: dict[str, Any], *, silent: bool
) -> tuple["str | TaskIntent | None", dict[str, Any]]:
    """A plan file with its goal, or the chat model's plan, whose goal is known already."""
    from second_brain.contracts import TaskIntent
    from second_brain.tasks.plans.plan_file import goal_for, read_plan

    draft = None
    if _names_a_file(words):
        if from_council is not None:
            raise InvalidInputError("--from-council takes no plan file.")
        draft, words = read_plan(Path(words)), goal_for(Path(words))
    intent: str | TaskIntent = words
    if context or constraints:
        goal = words or "Carry out the council's decision"
        intent = TaskIntent._checked(goal=goal, context=context or {}, constraints=constraints)
    if draft is not None:
        return intent, draft
    with nullcontext() if silent else waiting("Planning"):
        return None, brain.plan(intent, from_council=from_council).model_dump(mode="json")
