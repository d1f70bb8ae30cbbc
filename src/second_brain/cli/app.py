"""Puts the commands together, and turns every expected failure into one line and an exit status."""

import atexit
import gc
import os
import re
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from second_brain.cli import (
    asking,
    council,
    evaluating,
    history,
    library,
    planning,
    querying,
    related,
    serving,
    web,
    worker,
)
from second_brain.cli.free_text import FreeTextCommand, SearchCommand
from second_brain.cli.logs import log_to_standard_error
from second_brain.cli.output import warn
from second_brain.errors import BrainError, InvalidInputError

# Typer passes on Pydantic's wording, which speaks of Python rather than of the command line.
_PYDANTIC_ASIDES = re.compile(r"Value error, |, unable to parse string as .*")

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_TAKING_FREE_TEXT = (asking.ask, asking.search, council.council, planning.plan, planning.run, library.remember)
_PARSERS: dict[object, type[FreeTextCommand]] = dict.fromkeys(_TAKING_FREE_TEXT, FreeTextCommand)
_PARSERS[asking.search] = SearchCommand
for command in (
    *(asking.ask, asking.chat, asking.search, council.council, planning.plan, planning.run),
    *(querying.query, querying.tasks),
    *(library.add, library.sync, library.copy, library.forget, library.remember, library.status, library.doctor),
    related.related,
    *(serving.mcp, web.web, worker.worker),
):
    app.command(cls=_PARSERS.get(command))(command)
app.command("eval")(evaluating.evaluate)
app.add_typer(history.app, name="history")


@app.callback(invoke_without_command=True)
def brain(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Answers from your own notes, with sources and an honest probability.

    Start with: brain ask --notes FOLDER "your question"
    """
    if version:
        from importlib import metadata

        print(metadata.version("second-brain"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    atexit.register(gc.freeze)
    prepare()
    sys.exit(run(sys.argv[1:]))


def prepare() -> None:
    # The models have threads of their own, and numpy's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make a great many objects that last. Searching those for garbage, as they load and again on
    # leaving, would take a third of a short command's time.
    gc.set_threshold(20_000)
    log_to_standard_error()


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    try:
        status = app(list(arguments), prog_name="brain", standalone_mode=False)
    except typer.TyperException as error:
        warn(f"Error: {' '.join(_PYDANTIC_ASIDES.sub('', error.format_message()).split())}")
        return error.exit_code
    except (BrainError, OSError) as error:
        warn(f"Error: {' '.join(str(error).split())}")
        return 2 if isinstance(error, InvalidInputError) else 1
    except (typer.Abort, KeyboardInterrupt):
        return 130
    return status if isinstance(status, int) else 0
