"""The command's side. Its imports are most of a warm question's time, so they are few."""

import json
import os
import subprocess
import sys
from contextlib import closing, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge
from typing import Any

from second_brain.cli.output import show, warn
from second_brain.cli.progress import ProgressDisplay
from second_brain.cli.warm.meeting import card_path, fingerprint, is_wanted, read_card, receive, send
from second_brain.errors import BrainError

_GREETING_SECONDS = 2
_WINDOWS_DETACHED = 0x08000000 | 0x00000200  # no window, and out of Ctrl-C's reach
# Help is laid out for the terminal, and these paths mean something else to each process.
_ONLY_HERE = ("-h", "--help", "/dev/", "/proc/", "--notes=/dev/", "--notes=/proc/")
_NO_REPLY = (OSError, EOFError, AuthenticationError)


def hand_over(arguments: list[str]) -> int | None:
    """The command's exit status, or None if it has to be run here."""
    if any(argument.startswith(_ONLY_HERE) for argument in arguments):
        return None
    try:
        folder = os.getcwd()
        if not (connection := _connect(read_card(card_path())) or _start()):
            return None
        with connection:
            send(connection, arguments, folder, dict(os.environ), sys.stdout.isatty(), sys.stderr.isatty())
            status, output = _await_reply(connection)
    except _NO_REPLY:
        return None
    try:
        for kind, content in output:
            _put_out(kind, content)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            warn(f"Error: {error}")
        os._exit(1)  # Leaving in the usual way would try to write it again.
    return status


def _connect(card: bytes) -> Connection | None:
    with suppress(*_NO_REPLY, ValueError, TypeError, AssertionError):
        its_fingerprint, address, key = json.loads(card)
        if its_fingerprint == fingerprint():
            connection = Client(address)
            # Given the key, Client would wait for ever for a process that is stopped.
            if connection.poll(_GREETING_SECONDS):
                answer_challenge(connection, bytes.fromhex(key))
                deliver_challenge(connection, bytes.fromhex(key))
                return connection
    return None


def _start() -> Connection | None:
    """The new process takes the place of any other, which then ends."""
    from second_brain.config import Settings

    with suppress(BrainError):  # The command itself says what is wrong with the settings.
        if is_wanted(Settings.load()):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "second_brain.cli.warm.server"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
            )
            process.returncode = 0  # Nobody waits for it, on purpose.
            assert process.stdout is not None
            with process.stdout:
                return _connect(process.stdout.readline())
    return None


def _await_reply(connection: Connection) -> tuple[int, list[tuple[str, Any]]]:
    """Notices and progress show at once. The reply is held until it is whole, so that a crash cannot show it twice."""
    held: list[tuple[str, Any]] = []
    with closing(ProgressDisplay()) as progress:
        while True:
            kind, content = receive(connection)
            if kind == "status":
                return content, held
            if kind == "progress":
                progress.update(*content)
            elif kind == "stderr" and not held:
                _put_out(kind, content)
            else:
                held.append((kind, content))


def _put_out(kind: str, content: Any) -> None:
    if kind == "show":
        show(*content)
    else:
        print(content, end="", file=sys.stdout if kind == "stdout" else sys.stderr, flush=True)
