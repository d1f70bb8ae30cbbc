"""Reads a person's reply from a terminal or a pipe."""

import io
import sys
from contextlib import suppress

from second_brain.cli.output import show, warn
from second_brain.threads import in_background

# A program that starts us may hold our input open and never write to it.
_PIPE_SECONDS = 5.0


def read_reply(question: str) -> str | None:
    """One line, or None when no more will come. `question` is repeated if the person could not see it."""
    if not sys.stdin.isatty():
        if (line := _piped_line()) is not None:
            show(f"> {line}\n")
        return line
    try:
        if not sys.stdout.isatty():
            warn(question)
            return input().strip()
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives input() line editing
        return input("> ").strip()
    except EOFError:
        return None
    finally:
        warn("")


def _piped_line() -> str | None:
    # Unbuffered, since a thread left waiting inside a buffer would abort the process as it exits.
    buffered = getattr(sys.stdin, "buffer", io.BytesIO())
    stream = getattr(buffered, "raw", buffered)
    try:
        line = in_background(stream.readline).result(_PIPE_SECONDS)
    except OSError:  # A timeout is one too.
        return None
    return line.decode("utf-8-sig", errors="replace").strip() if line else None
