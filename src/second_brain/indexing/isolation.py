"""Reads documents in a process of their own, so that a parser's hang, crash or hunger stops nothing else."""

import faulthandler
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from second_brain.index.prepared import PreparedNote
from second_brain.indexing.loading import MEGABYTE, export_megabytes, load_note
from second_brain.indexing.retries import CRASHED, TOO_SLOW
from second_brain.notes.model import UnreadableFileError

LONGEST_READ_SECONDS = 60.0
_SECONDS_PER_EXPORTED_MEGABYTE = 3
MOST_MEMORY = 2000 * MEGABYTE
_LOOK_UP_SECONDS = 0.05
NoteOrReason = PreparedNote | str
"""A note, or the reason why there is none."""


class IsolatedReader:
    """The process starts with the first document, and again after one has killed it."""

    def __init__(self, date_order: str | None, work: Callable[[str, str | None], NoteOrReason] | None = None) -> None:
        self._work = work
        self._date_order = date_order
        self._process: subprocess.Popen[bytes] | None = None
        self._outcomes: queue.SimpleQueue[NoteOrReason | None] = queue.SimpleQueue()

    def read(self, path: str, give_up: Callable[[], bool]) -> NoteOrReason | None:
        """None when `give_up` came first, which says nothing against the file."""
        process = self._process or self._start()
        assert process.stdin is not None
        seconds = LONGEST_READ_SECONDS + _SECONDS_PER_EXPORTED_MEGABYTE * export_megabytes(Path(path))
        with suppress(OSError):  # A dead process is noticed below.
            pickle.dump((self._work, path, self._date_order, seconds), process.stdin)
            process.stdin.flush()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if give_up():
                self.close()
                return None
            with suppress(queue.Empty):
                if outcome := self._outcomes.get(timeout=_LOOK_UP_SECONDS):
                    return outcome
                self.close()
                return f"{CRASHED}; the file may be damaged"
        self.close()
        return f"{TOO_SLOW} of {seconds:g} seconds"

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]

    def _start(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        self._outcomes = queue.SimpleQueue()
        threading.Thread(target=_collect, args=(self._process.stdout, self._outcomes), daemon=True).start()
        return self._process


def outcome_of(path: str, date_order: str | None) -> NoteOrReason:
    try:
        return load_note(Path(path), date_order)
    except UnreadableFileError as error:
        return str(error)


def _collect(pipe: IO[bytes], outcomes: "queue.SimpleQueue[NoteOrReason | None]") -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            outcomes.put(pickle.load(pipe))
    outcomes.put(None)


def _serve() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    # Whatever a library prints must not land among the outcomes.
    with os.fdopen(os.dup(1), "wb") as outcomes, suppress(EOFError):
        os.dup2(2, 1)
        while True:
            work, path, date_order, seconds = pickle.load(sys.stdin.buffer)
            # This ends a hang even when the indexer is no longer there to do it.
            faulthandler.dump_traceback_later(2 * seconds, exit=True)
            pickle.dump((work or outcome_of)(path, date_order), outcomes)
            outcomes.flush()
            faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
