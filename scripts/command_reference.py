"""Write docs/commands.md from each command's `--help`. With --check, only say whether it is current."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from second_brain.cli.app import app

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
WIDTH = 100
INTRODUCTION = """\
# Commands

`brain` and `python -m second_brain` are the same program. With `--json`, a command prints JSON and nothing else on
standard output. Progress and errors go to standard error.

| exit status | meaning |
|---|---|
| 0 | a reply of any kind, a fallback too |
| 1 | a failure, such as a missing folder, a wrong setting or a failed `doctor` check |
| 2 | wrong usage, such as an unknown option, a value out of range or a question over 4,000 characters |
| 130 | interrupted with Ctrl-C |

A question needs no quotes unless the shell would change it. Put `--` before a word that looks like an option:
`brain ask -- what does --force do`.

`python scripts/command_reference.py` writes this page from `--help`.
"""


def sections(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    context = command.context_class(
        command, parent=parent, info_name=name, terminal_width=WIDTH, **command.context_settings
    )
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def main() -> None:
    text = "\n".join([INTRODUCTION, *sections(typer.main.get_command(app), "brain")])
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(text, encoding="utf-8", newline="\n")
    elif PAGE.read_text(encoding="utf-8") != text:
        sys.exit("docs/commands.md is out of date. Run: python scripts/command_reference.py")


if __name__ == "__main__":
    main()
