"""Ends a request to a model when its caller gives up."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from second_brain.threads import POLL_SECONDS, is_stopped

T = TypeVar("T")


async def unless_stopped(request: Coroutine[Any, Any, T]) -> T:
    """Raises TimeoutError on a stop, having closed the request's connection."""
    task = asyncio.create_task(request)
    while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
        if is_stopped():
            task.cancel()
            raise TimeoutError("stopped")
    return task.result()
