"""Work on another thread, and waiting for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.05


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
