"""The folders and files that the person added, and the parts of them since forgotten."""

import os
from dataclasses import dataclass
from pathlib import Path

from second_brain.services.sqlite import Database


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
        except OSError:
            return True


@dataclass(frozen=True)
class Sources:
    roots: tuple[Root, ...] = ()
    forgotten: frozenset[Path] = frozenset()

    def root_of(self, path: Path) -> Root | None:
        """The innermost root that holds a path."""
        holding = [root for root in self.roots if path.is_relative_to(root.path)]
        return max(holding, key=lambda root: len(root.path.parts), default=None)


class SourceRegistry:
    def __init__(self, state: Database) -> None:
        self._state = state

    def current(self) -> Sources:
        with self._state.read() as db:
            rows = db.execute("SELECT * FROM sources ORDER BY path").fetchall()
        roots = tuple(Root(Path(row["path"]), row["device"]) for row in rows if not row["forgotten"])
        return Sources(roots, frozenset(Path(row["path"]) for row in rows if row["forgotten"]))

    def add(self, path: Path) -> None:
        with self._state.write() as db:
            db.execute("REPLACE INTO sources VALUES (?, 0, ?)", (str(path), Root.at(path).device))

    def forget(self, path: Path) -> None:
        """Drop the roots at or under a path, and keep it out of any root above it."""
        with self._state.write() as db:
            known = [Path(row["path"]) for row in db.execute("SELECT path FROM sources")]
            db.executemany("DELETE FROM sources WHERE path = ?", [(str(p),) for p in known if p.is_relative_to(path)])
            if any(other in path.parents for other in known):
                db.execute("INSERT INTO sources VALUES (?, 1, '')", (str(path),))
