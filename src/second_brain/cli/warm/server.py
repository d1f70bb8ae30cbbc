"""The warm process. It keeps libraries and models; each question opens the home and reads the settings anew."""

import gc
import json
import os
import secrets
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path

from second_brain.cli.output import Relay
from second_brain.cli.warm.meeting import card_path, fingerprint, is_read_once, is_wanted, read_card, receive, send
from second_brain.threads import in_background, wait_unless

_LOOK_UP_SECONDS = 0.5


class WarmProcess:
    def __init__(self, address: str) -> None:
        self._listener = Listener(address, backlog=64)
        self._key = secrets.token_bytes(32)
        self._card = json.dumps([fingerprint(), address, self._key.hex()]).encode()
        self._card_path = Path(card_path())
        # One question at a time, since the variables, the working folder and the streams are the whole process's.
        self._turn = threading.Lock()
        self._caller: Connection | None = None
        self._sending = threading.Lock()
        self._streams = Relay("stdout", self._tell), Relay("stderr", self._tell)
        self._idle_until = time.monotonic() + 10
        self._ending = threading.Event()

    def serve(self) -> None:
        """Until it is idle for long enough, or its card is gone: another took its place, or the home was deleted."""
        self._leave_card()
        try:
            print(self._card.decode(), flush=True)
            os.dup2(2, 1)
            sys.stdout, sys.stderr = self._streams
            in_background(self._accept)
            while not self._ending.wait(_LOOK_UP_SECONDS):
                is_done = time.monotonic() > self._idle_until or not self._has_card()
                if is_done and self._turn.acquire(blocking=False):
                    break
        finally:
            if self._has_card():
                self._card_path.unlink()

    def _leave_card(self) -> None:
        home = self._card_path.parent
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(prefix=".warm-", dir=home)  # which only its owner can read
        try:
            with open(handle, "wb") as file:
                file.write(self._card)
            os.replace(draft, self._card_path)
        finally:
            Path(draft).unlink(missing_ok=True)

    def _has_card(self) -> bool:
        return read_card(str(self._card_path)) == self._card

    def _accept(self) -> None:
        while True:
            threading.Thread(target=self._attend, args=[self._listener.accept()], daemon=True).start()

    def _attend(self, connection: Connection) -> None:
        """Hanging up leaves the question to the caller."""
        with connection, suppress(OSError, EOFError, AuthenticationError):
            deliver_challenge(connection, self._key)
            answer_challenge(connection, self._key)
            request = receive(connection)
            if not self._turn.acquire(blocking=False):
                return
            self._caller = connection
            answering = in_background(lambda: self._answer(*request))
            status = None
            try:
                # A caller says nothing more, so there is something to read only once it has gone, as after Ctrl-C.
                if wait_unless(answering, connection.poll) and not answering.exception():
                    status = answering.result()
            finally:
                if status is None:
                    self._ending.set()
            if status is not None:
                self._caller = None
                self._turn.release()
                send(connection, "status", status)

    def _tell(self, kind: str, content: object) -> None:
        with self._sending:
            if self._caller:
                send(self._caller, kind, content)

    def _answer(self, arguments: list[str], folder: str, variables: dict[str, str], *terminals: bool) -> int | None:
        _become_like_the_caller(folder, variables)
        for stream, is_terminal in zip(self._streams, terminals, strict=True):
            stream.is_terminal = is_terminal
        from second_brain.cli import app

        app.prepare()
        from second_brain.config import Settings
        from second_brain.encoders.network import kept_networks

        if not is_wanted(settings := Settings.load()):
            return None
        kept_networks.is_on = True
        status = app.run(arguments)
        os.chdir(Path(sys.executable).anchor)
        _forget_the_question()
        self._idle_until = time.monotonic() + settings.warm_seconds
        return status


def _become_like_the_caller(folder: str, variables: dict[str, str]) -> None:
    os.chdir(folder)
    for name in os.environ.keys() - variables.keys():
        if not is_read_once(name):
            del os.environ[name]
    os.environ.update({name: value for name, value in variables.items() if name})
    if sys.platform != "win32":
        time.tzset()


def _forget_the_question() -> None:
    """A new process would know nothing of it. Our bounded caches hold what was read; the others, what we ship."""
    from second_brain.encoders.download import forget_outages

    forget_outages()
    for name in [name for name in list(sys.modules) if name.startswith("second_brain.")]:
        for value in vars(sys.modules[name]).values():
            if hasattr(value, "cache_info") and value.__module__ == name and value.cache_info().maxsize:
                value.cache_clear()
    gc.collect()
    gc.freeze()  # What is left is there to stay, and need not be searched again.


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="brain-") as private:
            WarmProcess(rf"\\.\pipe\{Path(private).name}" if os.name == "nt" else f"{private}/socket").serve()
    finally:
        os._exit(0)  # A question that was given up may still be at work.
