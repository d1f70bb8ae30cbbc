"""Keeps a caller's snapshot of the notes as fresh as the index."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from second_brain.contracts import RetrievalFilters
from second_brain.index.facts import FactSource
from second_brain.querying.snapshot import Snapshot, listing

_MOST_KEPT = 3


class NoteTables:
    def __init__(self, source: FactSource, date_order: str | None) -> None:
        self.source = source
        self._date_order = date_order
        self._lock = threading.RLock()
        self._kept: dict[object, Snapshot] = {}

    @contextmanager
    def opened(self, filters: RetrievalFilters | None = None) -> Iterator[Snapshot]:
        """Of the notes that pass the filters. One thread has it at a time, so do slow work outside."""
        with self._lock, self.source.facts(filters) as reader:
            key = (reader.visible, *reader.roots)
            snapshot = self._kept.pop(key, None)
            if snapshot is None or snapshot.reader.version != reader.version:
                # The version also moves when vectors fill in or a hidden note changes.
                notes = listing(reader)
                if snapshot is None or snapshot.notes != notes:
                    snapshot = Snapshot(reader, notes, self._date_order)
            snapshot.reader = reader
            self._kept = dict([*self._kept.items(), (key, snapshot)][-_MOST_KEPT:])
            yield snapshot

    @contextmanager
    def opened_fresh(self, names: Iterable[str], filters: RetrievalFilters | None = None) -> Iterator[Snapshot]:
        """Like `opened`, once any edited note behind these tables has been read again."""
        with self.opened(filters) as snapshot:
            signatures = snapshot.signatures_behind(names)
        self.source.refresh_changed(signatures)
        with self.opened(filters) as snapshot:
            yield snapshot
