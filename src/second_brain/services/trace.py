"""The latest recall traces, in memory."""

import threading
from collections import deque

from second_brain.contracts import RetrievalTrace
from second_brain.errors import InvalidInputError


class TraceCollector:
    """Keeps the newest `max_traces` traces. Safe to share between threads."""

    def __init__(self, max_traces: int = 1000) -> None:
        if max_traces < 1:
            raise InvalidInputError(f"max_traces must be at least 1 (got {max_traces})")
        self._traces: deque[RetrievalTrace] = deque(maxlen=max_traces)
        self._lock = threading.Lock()

    def record(self, trace: RetrievalTrace) -> None:
        with self._lock:
            self._traces.append(trace)

    def get_traces(self) -> list[RetrievalTrace]:
        """Oldest first."""
        with self._lock:
            return list(self._traces)

    def clear(self) -> None:
        with self._lock:
            self._traces.clear()
