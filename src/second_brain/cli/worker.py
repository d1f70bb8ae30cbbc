"""The `worker` command."""

import os
import signal
from contextlib import suppress
from typing import Annotated

import typer

from second_brain.cli.output import warn


def worker(
    lease: Annotated[
        int, typer.Option(min=1, max=3600, metavar="SECONDS", help="How long a silent worker keeps its jobs.")
    ] = 15,
) -> None:
    """Carry out plan steps and embed passages for a shared database."""
    from second_brain.config import Settings
    from second_brain.deps import Parts
    from second_brain.deps.worker import create_worker

    settings = Settings.load()
    serving = create_worker(Parts(settings), lease)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serving.serve(
            settings.parallel_steps, lambda: warn(f"Working for the space {settings.space!r}. Stop with Ctrl-C.")
        )
    # Threads still hold the jobs that were not begun. Other workers take those once this one is gone.
    os._exit(0)
