"""Lets a tool, in its thread, tell the host how it is getting on."""

from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any

from anyio import from_thread

_listener: ContextVar[Callable[[str], None] | None] = ContextVar("progress", default=None)


def report_progress(message: str) -> None:
    """Does nothing outside an MCP call. In one that the host has cancelled, it ends the work by raising."""
    if listener := _listener.get():
        listener(" ".join(message.split()))


@contextmanager
def progress_to(send: Callable[[float, None, str], Coroutine[Any, Any, None]]) -> Iterator[None]:
    """Worker threads that are started inside report through `send`."""
    steps = count(1)

    def listener(message: str) -> None:
        from_thread.check_cancelled()
        from_thread.run(send, float(next(steps)), None, message)

    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
