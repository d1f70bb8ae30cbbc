"""Where the outcome of an attempt at a step is kept the moment it is known."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

StepResult = dict[str, Any]
"""A step's status, with its `detail` or `output`, and `outage` if it waits for the chat model. Plain JSON."""


class Checkpoints:
    """Keeps nothing, for runs that are in memory and so end with their process."""

    @contextmanager
    def opened(self, stop: threading.Event) -> Iterator[None]:
        """`run` and `outcome_of` work only inside this. Raises StoppedError if `stop` is set while it waits."""
        yield

    def run(self, attempt_id: str, work: Callable[[], StepResult], timeout: float) -> StepResult:
        """`work` keeps to the `timeout` by itself, which is given for whoever has the step done elsewhere."""
        return work()

    def outcome_of(self, attempt_id: str) -> StepResult | None:
        """None if the attempt never came to its end."""
        return None

    def close(self) -> None:
        """Let go of what `opened` has left ready for the next run."""
