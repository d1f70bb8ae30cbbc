"""Everything that is printed passes through here, so that a note's text stays text."""

import io
import json
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import BaseModel

# Control characters start terminal escapes, and these bidirectional marks can disguise a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
Piece = str | tuple[str, str]
"""Text, or text and a Rich style."""


class Relay(io.TextIOBase):
    """Stands for a stream of the process that handed a command over. Only that one knows its terminal, so it draws."""

    encoding = "utf-8"

    def __init__(self, name: str, send: Callable[[str, object], None]) -> None:
        self.name = name
        self.send = send
        self.is_terminal = False

    def isatty(self) -> bool:
        return self.is_terminal

    def write(self, text: str) -> int:
        self.send(self.name, text)
        return len(text)


def use_utf_8() -> None:
    # A scheduler or a windowless launcher may start us with a stream closed.
    sys.stdin, sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdin, sys.stdout, sys.stderr))
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def harmless(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text)


def show(*pieces: Piece) -> None:
    if isinstance(sys.stdout, Relay):
        return sys.stdout.send("show", pieces)
    styled = [(harmless(piece), "") if isinstance(piece, str) else (harmless(piece[0]), piece[1]) for piece in pieces]
    if not sys.stdout.isatty():
        print("".join(text for text, _ in styled), flush=True)
        return
    from rich import get_console
    from rich.text import Text

    get_console().print(Text.assemble(*styled))


def show_markdown(text: str, *, code: bool = False) -> None:
    """Rendered on a terminal and left as it is elsewhere, with a blank line after it. `code` renders code too."""
    if not sys.stdout.isatty():
        return show(f"{text}\n")
    from markdown_it import MarkdownIt
    from rich import get_console
    from rich.markdown import Markdown

    # Only the marks that we write. A link would become an escape, and an entity could spell a control character.
    parser = MarkdownIt("zero").enable(["heading", "list", "emphasis", "escape", "newline"])
    parser.enable(["fence", "backticks"] if code else [])
    rendered = Markdown("")
    rendered.parsed = parser.parse(harmless(text))
    get_console().print(rendered, "")


def waiting(text: str) -> AbstractContextManager[object]:
    """A spinner below whatever is shown meanwhile, on a terminal only."""
    if not sys.stdout.isatty():
        return nullcontext()
    from rich.live import Live
    from rich.spinner import Spinner

    return Live(Spinner("dots", text), transient=True, redirect_stdout=False, redirect_stderr=sys.stderr.isatty())


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def show_json(value: "BaseModel | list[Any] | dict[str, Any]", *, indent: int | None = None) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=lambda model: model.model_dump(mode="json"))
    print(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text), flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
