"""Giving up on a wait when a run is told to stop."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.05


class StoppedError(Exception):
    """The run was cancelled, or its process is closing."""


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a thread that does not keep the process alive."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=settle, name="second-brain-run", daemon=True).start()
    return future


def unless_stopped(work: Callable[[], T], stopped: Callable[[], bool], seconds: float = math.inf) -> T:
    """For work without effects, which can be left behind. Raises StoppedError or TimeoutError."""
    future, deadline = in_background(work), time.monotonic() + seconds
    while not wait([future], POLL_SECONDS).done:
        if stopped():
            raise StoppedError
        if time.monotonic() > deadline:
            raise TimeoutError
    return future.result()
