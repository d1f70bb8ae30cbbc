"""Holds a step to its timeout, and to the run's cancellation."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from second_brain.tasks.tools.context import StepContext, StepFailedError
from second_brain.threads import in_background, stopped_by, wait_unless

T = TypeVar("T")

_STOPPING_SECONDS = 1.0


class Deadline:
    def __init__(self, context: StepContext) -> None:
        self._context = context
        self._ends_at = time.monotonic() + context.timeout

    def reason_to_stop(self) -> str | None:
        if self._context.cancelled.is_set():
            return "The step was cancelled."
        if time.monotonic() >= self._ends_at:
            return f"The step timed out after {self._context.timeout:g} s."
        return None


def in_time(work: Callable[[], T], context: StepContext, stop: Callable[[], None] | None = None) -> T:
    """The work's result. At the timeout or on cancel, `stop` ends the work; without one, its result is dropped."""
    deadline, future = Deadline(context), in_background(work)
    if wait_unless(future, deadline.reason_to_stop):
        return future.result()
    reason = deadline.reason_to_stop()
    if stop:
        stop()
        wait([future], _STOPPING_SECONDS)
    raise StepFailedError(reason)


def stoppably(work: Callable[[], T], context: StepContext) -> T:
    """A timeout or a cancel ends a search at its next passage, and closes the requests to a chat model."""
    stop = threading.Event()

    def stoppable() -> T:
        with stopped_by(stop):
            return work()

    return in_time(stoppable, context, stop.set)
