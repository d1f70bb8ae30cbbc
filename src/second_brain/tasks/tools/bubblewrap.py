"""Runs code in full CPython under bubblewrap, or not at all."""

import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from second_brain.tasks.tools.context import StepContext, StepFailedError
from second_brain.tasks.tools.limits import MOST_MEMORY, WORKSPACE
from second_brain.tasks.tools.seccomp import MACHINES, filter_for
from second_brain.tasks.tools.values import MOST_OUTPUT, check_printed
from second_brain.tasks.tools.waiting import in_time

_ADVICE = 'No code was run. Mend that, or set sandbox = "monty".'
_PROBE_SECONDS = 30
_MOST_OPEN_FILES = 256
_LARGEST_OUTCOME = 8 * MOST_OUTPUT  # In bytes, with JSON's escapes.


def run(code: str, variables: dict[str, Any], context: StepContext) -> tuple[Any, str]:
    """The last expression's value, and what was printed."""
    program = shutil.which("bwrap")
    if not program:
        raise StepFailedError(f"The sandbox is set to bubblewrap, but bwrap is not on PATH. {_ADVICE}")
    _probe(program)
    with ExitStack() as stack:
        # Files rather than pipes, so that the kernel's limit on file size bounds the output.
        job, printed, outcome = (stack.enter_context(TemporaryFile()) for _ in range(3))
        limits = {
            "RLIMIT_AS": MOST_MEMORY,
            "RLIMIT_FSIZE": _LARGEST_OUTCOME,
            "RLIMIT_NOFILE": _MOST_OPEN_FILES,
            "RLIMIT_CORE": 0,
        }
        order = {"code": code, "variables": variables, "limits": limits, "outcome": outcome.fileno()}
        job.write(json.dumps(order).encode())
        job.seek(0)
        source = Path(__file__).with_name("inside_bubblewrap.py").read_text(encoding="utf-8")
        mount = ["--ro-bind", os.path.realpath(context.workspace), WORKSPACE, "--chdir", WORKSPACE]
        with _started(program, source, mount, stdin=job, output=printed, keep=(outcome.fileno(),)) as process:
            status = in_time(process.wait, context, process.kill)
        stdout = _start_of(printed, MOST_OUTPUT + 1)
        check_printed(stdout)
        return _result(_start_of(outcome, _LARGEST_OUTCOME), status), stdout.decode(errors="replace")


def _result(outcome: bytes, status: int) -> Any:
    if len(outcome) >= _LARGEST_OUTCOME:
        raise StepFailedError(f"The result is over the limit of {MOST_OUTPUT:,} characters.")
    try:
        told = json.loads(outcome)
        if "error" in told:
            raise StepFailedError(f"The code failed: {told['error']}")
        return told["result"]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise StepFailedError(f"The code ended with status {status} and gave no result.") from error


@cache
def _probe(program: str) -> None:
    """Being installed is not enough: many systems forbid the namespaces. Only a success is remembered."""
    if platform.machine() not in MACHINES:
        raise StepFailedError(f"The bubblewrap sandbox needs Linux on {' or '.join(MACHINES)}. {_ADVICE}")
    with TemporaryFile() as said:
        try:
            with _started(program, "pass", [], stdin=subprocess.DEVNULL, output=said) as process:
                if process.wait(_PROBE_SECONDS) == 0:
                    return
            cause = _start_of(said, 300).decode(errors="replace").strip() or f"status {process.returncode}"
        except OSError as error:
            cause = str(error)
        except subprocess.TimeoutExpired:
            cause = "it hangs"
    raise StepFailedError(f"bubblewrap does not work here ({cause}). {_ADVICE}")


@contextmanager
def _started(
    program: str,
    source: str,
    mount: list[str],
    *,
    stdin: IO[bytes] | int,
    output: IO[bytes],
    keep: tuple[int, ...] = (),
) -> Iterator[subprocess.Popen[bytes]]:
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    base = os.path.realpath(sys.base_prefix)
    # Not the whole prefix, which may be a folder such as ~/.local.
    libraries = [f"{root}/{name}" for root in ("", "/usr", base) for name in ("lib", "lib64")]
    command = [program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--hostname", "sandbox"]
    for path in dict.fromkeys([*libraries, "/etc/ld.so.cache", python]):
        command += ["--ro-bind-try", path, path]
    for device in ("/dev/null", "/dev/urandom"):
        command += ["--dev-bind", device, device]
    with TemporaryFile() as rules:
        rules.write(filter_for(platform.machine()))
        rules.seek(0)
        command += [*mount, "--remount-ro", "/", "--seccomp", str(rules.fileno())]
        # There is no /proc, without which the loader cannot find a library relative to the program.
        environment = {"LD_LIBRARY_PATH": f"{base}/lib", "MALLOC_ARENA_MAX": "1"}
        for name, value in environment.items():
            command += ["--setenv", name, value]
        command += ["--", python, "-I", "-S", "-B", "-X", "utf8", "-c", source]
        descriptors = (rules.fileno(), *keep)
        with subprocess.Popen(
            command, stdin=stdin, stdout=output, stderr=output, env={}, pass_fds=descriptors
        ) as child:
            try:
                yield child
            finally:
                child.kill()


def _start_of(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    return file.read(size)
