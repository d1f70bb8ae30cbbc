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
        holding = [root for root in self.roots if path.is_relative_to(root.path)]
        return max(holding, key=lambda root: len(root.path.parts), default=None)

    def is_forgotten(self, path: Path) -> bool:
        """Whether it, or a folder above it, was forgotten and not added again."""
        root = self.root_of(path)
        above = [gone for gone in self.forgotten if path.is_relative_to(gone)]
        return any(root is None or gone.is_relative_to(root.path) for gone in above)


class SourceRegistry:
    def __init__(self, state: Database) -> None:
        self._state = state

    def current(self) -> Sources:
        with self._state.read() as db:
            rows = db.execute("SELECT * FROM sources ORDER BY path").fetchall()
        added = [Root(Path(row["path"]), row["device"]) for row in rows if not row["forgotten"]]
        roots = tuple(root for root in added if not any(root.was_removed_from(outer) for outer in added))
        return Sources(roots, frozenset(Path(row["path"]) for row in rows if row["forgotten"]))

    def add(self, path: Path) -> None:
        with self._state.write() as db:
            db.execute("REPLACE INTO sources VALUES (?, 0, ?)", (str(path), Root.at(path).device))

    def forget(self, path: Path, *, keep_out: bool = False) -> None:
        """Drop the roots at or under a path. It is marked as forgotten if a root lies above it, or if `keep_out`."""
        with self._state.write() as db:
            known = [Path(row["path"]) for row in db.execute("SELECT path FROM sources")]
            db.executemany("DELETE FROM sources WHERE path = ?", [(str(p),) for p in known if p.is_relative_to(path)])
            if keep_out or any(other in path.parents for other in known):
                db.execute("INSERT INTO sources VALUES (?, 1, '')", (str(path),))
