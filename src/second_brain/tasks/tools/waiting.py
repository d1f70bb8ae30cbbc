"""Holds a step to its timeout, and to the run's cancellation."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from second_brain.tasks.tools.context import StepContext, StepFailedError

T = TypeVar("T")

POLL_SECONDS = 0.05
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
    deadline = Deadline(context)
    outcome: Future[T] = Future()

    def carry_out() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=carry_out, name="step", daemon=True).start()
    while not wait([outcome], POLL_SECONDS).done:
        if reason := deadline.reason_to_stop():
            if stop:
                stop()
                wait([outcome], _STOPPING_SECONDS)
            raise StepFailedError(reason)
    return outcome.result()
