"""Work on another thread, waiting for it, and stopping it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.05
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class StoppedError(Exception):
    """Whoever wanted the work has given up on it."""


@contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """Lets a caller stop the work done on its behalf, however deep. A thread started within must share the context."""
    token = _stop.set(event)
    try:
        yield
    finally:
        _stop.reset(token)


def is_stopped() -> bool:
    return bool((event := _stop.get()) and event.is_set())


def raise_if_stopped() -> None:
    if is_stopped():
        raise StoppedError


def in_background(work: Callable[[], T], *, share_context: bool = False) -> Future[T]:
    """On a daemon thread: unlike a pool's, one that hangs does not keep the process from ending."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    context = copy_context()
    threading.Thread(target=(lambda: context.run(settle)) if share_context else settle, daemon=True).start()
    return future


def wait_unless(future: Future[T], give_up: Callable[[], object]) -> bool:
    """Whether the work ended before `give_up` came true."""
    while not wait([future], POLL_SECONDS).done:
        if give_up():
            return False
    return True
