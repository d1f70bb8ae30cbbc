"""Whether something that can fail is worth asking now."""

import threading
from time import monotonic
from typing import Literal

State = Literal["available", "degraded", "unavailable"]
FAILURES_BEFORE_REST = 3
REST_SECONDS = 30


class Health:
    """One failure degrades, several in a row earn a rest, and one success mends. Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._rests_until = 0.0

    @property
    def state(self) -> State:
        if self._failures >= FAILURES_BEFORE_REST:
            return "unavailable"
        return "degraded" if self._failures else "available"

    def admits(self) -> bool:
        """Once a rest is over, one caller gets to try, and the others wait for how that goes."""
        with self._lock:
            if self.state == "unavailable":
                if monotonic() < self._rests_until:
                    return False
                self._rests_until = monotonic() + REST_SECONDS
            return True

    def succeeded(self) -> None:
        with self._lock:
            self._failures = 0

    def failed(self) -> None:
        with self._lock:
            self._failures += 1
            self._rests_until = monotonic() + REST_SECONDS
