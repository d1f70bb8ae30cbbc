"""Lets a caller stop every model call made on its behalf, however deep."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from second_brain.threads import POLL_SECONDS

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)
T = TypeVar("T")


@contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """A thread started within has to be given a copy of the context."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def is_stopped() -> bool:
    return bool((event := _stop.get()) and event.is_set())


async def unless_stopped(request: Coroutine[Any, Any, T]) -> T:
    """Raises TimeoutError on a stop, having closed the request's connection."""
    task = asyncio.create_task(request)
    while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
        if is_stopped():
            task.cancel()
            raise TimeoutError("stopped")
    return task.result()
