"""The folders and files that the person added, and the parts of them since forgotten."""

import json
import logging
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from second_brain.errors import StorageError
from second_brain.index.paths import at_and_above
from second_brain.storage.drafts import draft_in
from second_brain.storage.sqlite import MAKE_ROOM, Database

_Rows = dict[Path, str | None]
"""The device of each path that was added, and None for one that was forgotten."""
_STORED = "SELECT path, CASE WHEN NOT forgotten THEN device END FROM sources ORDER BY path"
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Root:
    path: Path
    device: str

    @classmethod
    def at(cls, path: Path) -> "Root":
        return cls(path, str(path.stat().st_dev))

    def is_missing(self) -> bool:
        """Gone, or an empty mount point whose disk was unplugged."""
        try:
            return str(self.path.stat().st_dev) != self.device and not os.listdir(self.path)
        except NotADirectoryError:
            return False
        except (OSError, UnicodeEncodeError):  # The latter: an ASCII locale cannot name it.
            return True

    def was_removed_from(self, outer: "Root") -> bool:
        """Gone from another root on the same disk, which is still there: deleted or renamed, not unplugged."""
        nested = self.device == outer.device and outer.path in self.path.parents
        return nested and not os.path.lexists(self.path) and not outer.is_missing()


@dataclass(frozen=True)
class Sources:
    roots: tuple[Root, ...] = ()
    forgotten: frozenset[Path] = frozenset()

    def root_of(self, path: Path) -> Root | None:
        """The innermost root that holds a path."""
        return next(filter(None, map(self._by_path.get, at_and_above(path))), None)

    def is_forgotten(self, path: Path) -> bool:
        """Whether it, or a folder above it, was forgotten and not added again."""
        marked = (place for place in at_and_above(path) if place in self.forgotten or place in self._by_path)
        return bool(self.forgotten) and next(marked, None) in self.forgotten

    def holds(self, path: Path) -> bool:
        """Whether it lies in a root, and is not forgotten."""
        return self.root_of(path) is not None and not self.is_forgotten(path)

    @cached_property
    def _by_path(self) -> dict[Path, Root]:
        return {root.path: root for root in self.roots}

    @cached_property
    def _nested(self) -> list[tuple[Root, Root]]:
        """Each root with each root around it."""
        known = self._by_path
        return [(root, known[above]) for root in self.roots for above in root.path.parents if above in known]


class SourceRegistry:
    """The inbox comes back by itself when the state is lost, so what was forgotten in it is kept in a file as well."""

    def __init__(self, state: Database, home: Path, inbox: Path) -> None:
        self._state = state
        self._home = home
        self._inbox = inbox
        self._copy = home / "inbox-forgotten.json"

    def current(self) -> Sources:
        with self._state.read() as db:
            stored = tuple(map(tuple, db.execute(_STORED)))
        return _without_removed(_as_stored(stored))

    def add(self, *paths: Path) -> None:
        self._change(lambda rows: rows | {path: Root.at(path).device for path in paths})

    def add_remembered(self, note: Path) -> None:
        def added(rows: _Rows) -> _Rows:
            # Adding a forgotten inbox again would bring its old notes back.
            path = note if _sources(rows).is_forgotten(note) else self._inbox
            return rows | {path: Root.at(path).device}

        self._change(added)

    def forget(self, path: Path) -> None:
        """Drop the roots at or under a path. Whatever was forgotten there before stays so."""

        def forgotten(rows: _Rows) -> _Rows:
            kept = {other: device for other, device in rows.items() if not (device and other.is_relative_to(path))}
            inbox = [self._inbox] if self._inbox.is_relative_to(path) and self._inbox.exists() else []
            return kept | dict.fromkeys([path, *inbox])

        self._change(forgotten)

    def find_inbox(self) -> None:
        """Take up an inbox that the state does not know, because the state is new or the home has moved."""
        with self._state.read() as db:
            rows = _rows(db)
        if self._with_inbox(rows) != rows or (self._to_copy(rows) and not self._copy.exists()):
            self._change(self._with_inbox)

    def _change(self, change: Callable[[_Rows], _Rows]) -> None:
        with self._state.write() as db:
            after = change(before := _rows(db))
            db.executemany("DELETE FROM sources WHERE path = ?", [(str(path),) for path in before.keys() - after])
            new = [(str(path), device is None, device or "") for path, device in after.items() - before.items()]
            db.executemany("REPLACE INTO sources VALUES (?, ?, ?)", new)
            if self._to_copy(before) or self._to_copy(after):
                self._write_copy(self._to_copy(after))

    def _with_inbox(self, rows: _Rows) -> _Rows:
        inbox = self._inbox
        if inbox in rows or not os.path.isdir(inbox):
            return rows
        device = Root.at(inbox).device
        places = self._former_places(rows)
        # With several, one is a folder of the person's that is away. What is forgotten in any of them stays out.
        moved = {
            path: inbox / path.relative_to(place)
            for place in places
            for path in rows
            if path.is_relative_to(place) and (len(places) == 1 or rows[path] is None)
        }
        known = {path: device if added else None for path, added in self._read_copy().items()}
        known |= {new: rows[old] and device for old, new in moved.items()}
        rows = known | {path: value for path, value in rows.items() if path not in moved or len(places) > 1}
        return rows if inbox in rows or _sources(rows).is_forgotten(inbox) else rows | {inbox: device}

    def _former_places(self, rows: _Rows) -> list[Path]:
        """Where the inbox may have been, before the home that holds it was moved or copied."""
        if self._home not in self._inbox.parents:
            return []
        ending = self._inbox.relative_to(self._home).parts
        namesakes = {path: path.parents[len(ending) - 1] for path in rows if path.parts[-len(ending) :] == ending}
        places = [
            path
            for path, home in namesakes.items()
            if not os.path.exists(path) or os.path.exists(home / self._state.path.name)
        ]
        # One that lies in a vault is more likely a folder of the person's.
        return [path for path in places if rows.keys().isdisjoint(path.parents)] or places

    def _to_copy(self, rows: _Rows) -> dict[str, bool]:
        """Whether each path in the inbox is added, if any is forgotten. Relative to the home, which may move."""
        inside = {path: bool(device) for path, device in rows.items() if path.is_relative_to(self._inbox)}
        names = {path: path.relative_to(self._home) if path.is_relative_to(self._home) else path for path in inside}
        return {} if all(inside.values()) else {str(names[path]): added for path, added in inside.items()}

    def _write_copy(self, paths: dict[str, bool]) -> None:
        try:
            with draft_in(self._home, self._home) as draft:
                draft.write_text(json.dumps({"format": 1, "added": paths}), encoding="utf-8")
                draft.replace(self._copy)
        except OSError as error:
            raise StorageError(f"Cannot write {self._copy}: {error.strerror}. {MAKE_ROOM}") from error

    def _read_copy(self) -> dict[Path, bool]:
        try:
            paths = {self._home / name: added for name, added in json.loads(self._copy.read_bytes())["added"].items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            logger.warning("%s cannot be read, so the inbox stays out until `brain add %s`.", self._copy, self._inbox)
            return {self._inbox: False}
        return {path: added for path, added in paths.items() if path.is_relative_to(self._inbox)}


def _rows(db: sqlite3.Connection) -> _Rows:
    return {Path(path): device for path, device in db.execute(_STORED)}


def _sources(rows: _Rows) -> Sources:
    return _without_removed(_as_stored(tuple(rows.items())))


@lru_cache(maxsize=1)
def _as_stored(rows: tuple[tuple[str | Path, str | None], ...]) -> Sources:
    """Cached, since a sync asks again before each document."""
    roots = tuple(Root(Path(path), device) for path, device in rows if device is not None)
    return Sources(roots, frozenset(Path(path) for path, device in rows if device is None))


def _without_removed(sources: Sources) -> Sources:
    if removed := {root for root, outer in sources._nested if root.was_removed_from(outer)}:
        return Sources(tuple(root for root in sources.roots if root not in removed), sources.forgotten)
    return sources
