"""The `brain` command: parse, call Brain, render. Nothing heavy is imported until a command runs."""

import os
import sys

__all__ = ["main"]


def main() -> None:
    try:
        _leave_an_ascii_locale()
        # Imported here, so that Ctrl-C is caught from the first moment.
        from second_brain.cli.output import use_utf_8

        use_utf_8()
        if sys.argv[1:2] in (["ask"], ["search"]):
            from second_brain.cli.warm.client import hand_over

            if (status := hand_over(sys.argv[1:])) is not None:
                sys.exit(status)
        from second_brain.cli import app

        app.main()
    except BaseException as error:
        if not _comes_from_ctrl_c(error):
            raise
        sys.exit(130)


def _leave_an_ascii_locale() -> None:
    """There Python cannot name a file such as café.md, and its UTF-8 mode can only be chosen at the start."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.environ["PYTHONUTF8"] = "1"  # For the processes that this one starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _comes_from_ctrl_c(error: BaseException | None) -> bool:
    """A compiled module or a class that is interrupted while it loads raises an error of its own instead."""
    while error and not isinstance(error, KeyboardInterrupt | SystemExit):
        error = error.__cause__ or error.__context__
    return isinstance(error, KeyboardInterrupt)
