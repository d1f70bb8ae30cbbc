"""Giving up on a wait when a run is told to stop."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from second_brain.threads import StoppedError, in_background, wait_unless

T = TypeVar("T")


def unless_stopped(work: Callable[[], T], stopped: Callable[[], bool], seconds: float = math.inf) -> T:
    """For work without effects, which can be left behind. Raises StoppedError or TimeoutError."""
    future, deadline = in_background(work), time.monotonic() + seconds
    if not wait_unless(future, lambda: stopped() or time.monotonic() > deadline):
        raise StoppedError if stopped() else TimeoutError
    return future.result()
