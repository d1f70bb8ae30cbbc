"""The `web` command."""

import os
import threading
from typing import Annotated

import typer

from second_brain.cli import options
from second_brain.cli.output import show, show_json


def web(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8766,
    notes: options.Notes = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    no_add: Annotated[bool, typer.Option("--no-add", help="Let no folder be added from the page.")] = False,
    as_json: options.Json = False,
) -> None:
    """Open a local page for answers, councils and plans."""
    import webbrowser

    from second_brain.cli.heap import keep_trimmed
    from second_brain.web.server import PageServer

    def listening(url: str) -> None:
        if as_json:
            return show_json({"url": url})
        show(f"Second Brain is at {url}\nPress Ctrl-C to stop.")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    keep_trimmed()
    try:
        with options.open_brain(notes) as brain:
            PageServer(brain, fixed_folders=no_add or notes is not None).run_on(port, listening)
    except KeyboardInterrupt:
        # Threads may still be waiting for a model. Every turn so far is recorded, so nothing needs them to finish.
        os._exit(130)
