"""Runs code in pydantic-monty: an interpreter for a subset of Python, in a process of its own."""

import ast
import math
import os
import signal
import sys
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_monty import (
    Monty,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    MountDir,
    ResourceLimits,
)

from second_brain.tasks.tools.context import StepContext, StepFailedError
from second_brain.tasks.tools.limits import MONTY_MODULES, MOST_MEMORY, WORKSPACE
from second_brain.tasks.tools.values import MOST_OUTPUT, check_printed
from second_brain.tasks.tools.waiting import in_time

_SCRIPT = "step.py"
_PARSING_SECONDS = 20
_MOST_FILE_CALLS = 100_000
_LATE_SECONDS = 1
# Any other name may be a module that an earlier step writes to the workspace.
_MISSING_MODULES = {
    *sys.stdlib_module_names,
    *"bs4 dateutil httpx matplotlib numpy openpyxl pandas pytest requests scipy sklearn sympy yaml".split(),
} - {*MONTY_MODULES, "__future__"}


def run(code: str, variables: dict[str, Any], context: StepContext) -> tuple[Any, str]:
    """The last expression's value, and what was printed."""
    printed = bytearray()
    workers: list[int] = []
    given_up = False
    # The worker is killed at the timeout. These stop it if this process has been killed first.
    seconds = context.timeout + _LATE_SECONDS
    limits = ResourceLimits(
        max_feed_duration_secs=seconds,
        max_total_sleep_secs=seconds,
        max_memory=MOST_MEMORY,
        max_suspensions=_MOST_FILE_CALLS,
    )

    def feed() -> Any:
        with (
            MountDir(host_path=context.workspace, virtual_path=WORKSPACE, mode="read-only") as mount,
            Monty(min_processes=0, max_processes=1) as pool,
            pool.checkout(script_name=_SCRIPT, limits=limits, os_policy={"sleep_system_max": math.inf}) as session,
        ):
            workers.extend(filter(None, [session.worker_pid]))
            try:
                if given_up:
                    return None
                return session.feed_run(code, inputs=variables, print_callback=collect, mount=mount)
            finally:
                workers.clear()

    def kill() -> None:
        nonlocal given_up
        given_up = True
        for worker in workers:
            with suppress(OSError):
                os.kill(worker, getattr(signal, "SIGKILL", signal.SIGTERM))

    def collect(_: str, text: str) -> None:
        # Monty's own collector has a limit, but an endless loop of prints runs on past it.
        if len(printed) <= MOST_OUTPUT:
            printed.extend(text.encode(errors="replace"))
        if len(printed) > MOST_OUTPUT:
            kill()

    try:
        result = in_time(feed, context, kill)
    except MontyError as error:
        check_printed(printed)
        raise StepFailedError(f"The code failed: {_described(error)}") from error
    check_printed(printed)
    return result, printed.decode()


@lru_cache(maxsize=1024)
def syntax_problem(code: str) -> str | None:
    # Monty has no call that only parses. It parses all before running any, so a first line that fails runs nothing.
    limits = ResourceLimits(max_memory=MOST_MEMORY)
    with (
        Monty(min_processes=0, max_processes=1, request_timeout=_PARSING_SECONDS) as pool,
        pool.checkout(script_name=_SCRIPT, limits=limits) as session,
    ):
        try:
            session.feed_run(f"1 / 0\n{code}")
        except MontyError as error:
            if not isinstance(error.exception(), ZeroDivisionError):
                return _described(error, lines_added=1)
    return _missing_import(code)


def _missing_import(code: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Monty reads newer syntax than this Python may.
    for statement in statements:
        names = [alias.name for alias in statement.names] if isinstance(statement, ast.Import) else []
        if isinstance(statement, ast.ImportFrom):
            names = [statement.module or ""]
        for name in names:
            if name.partition(".")[0] in _MISSING_MODULES:
                return f"line {statement.lineno}: the sandbox has no module {name!r}"
    return None


def _described(error: MontyError, lines_added: int = 0) -> str:
    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        return str(error)
    frames = error.traceback()
    if not frames:
        return error.display("type-msg")
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return f"line {own[-1].line - lines_added}: {error.display('type-msg')}"
