"""A store that is kept elsewhere: opened on first use, and never waited for past a deadline."""

import threading
from collections.abc import Callable
from concurrent.futures import wait

from second_brain.providers.protocol import MemoryStore, SearchQuery, SearchResult
from second_brain.threads import in_background


class TimedStore:
    """`open_store` does the slow work on this machine, such as fetching a model, so it has no deadline."""

    def __init__(self, name: str, open_store: Callable[[], MemoryStore], timeout: float) -> None:
        self.name = name
        self._open_store = open_store
        self._timeout = min(timeout, threading.TIMEOUT_MAX)
        self._store: MemoryStore | None = None
        self._lock = threading.Lock()

    def opened(self) -> MemoryStore:
        with self._lock:
            if self._store is None:
                self._store = self._open_store()
            return self._store

    def search(self, query: SearchQuery) -> SearchResult:
        """Raises TimeoutError at the deadline."""
        store = self.opened()
        return in_background(lambda: store.search(query)).result(self._timeout)

    def close(self) -> None:
        with self._lock:
            store, self._store = self._store, None
        if store is not None:
            wait([in_background(store.close)], self._timeout)
