"""Makes the index's passages equal to the files."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from second_brain.config import Settings
from second_brain.contracts import IndexProgress
from second_brain.indexing.loading import content_digest, load_note
from second_brain.indexing.scan import Scan, Scanner, is_placeholder
from second_brain.indexing.signature import UNSETTLED, signature_of, signature_to_store
from second_brain.notes.model import UnreadableFileError
from second_brain.providers.local.conditions import EVERYTHING, under
from second_brain.providers.local.index_file import IndexFile, get_meta, set_meta
from second_brain.providers.local.writer import PreparedNote, writing
from second_brain.services.sources import Sources

_COMMIT_SECONDS = 0.5
_MOST_SEPARATE_PATHS = 200


@dataclass
class Changes:
    added: int = 0
    updated: int = 0
    removed: int = 0
    embedded: int = 0
    behind: bool = False
    """Whether slow work was left for later."""
    notices: list[str] = field(default_factory=list)


class Synchroniser:
    def __init__(self, index: IndexFile, sources: Callable[[], Sources], settings: Settings) -> None:
        self._index = index
        self._sources = sources
        self._settings = settings

    def has_changed(self, path: str, signature: str) -> bool:
        """Whether the file may differ from what was indexed."""
        try:
            facts = os.stat(path)
            if is_placeholder(facts) or signature_of(facts) != signature.removesuffix(UNSETTLED):
                return True
            if not signature.endswith(UNSETTLED):
                return False
            settled, digest = signature_to_store(facts), content_digest(Path(path).read_bytes())
        except OSError:
            return True
        with self._index.read() as db:
            same = db.execute("SELECT 1 FROM notes WHERE path = ? AND digest = ?", (path, digest)).fetchone()
        if same and settled != signature:
            with self._index.write() as db:
                db.execute("UPDATE notes SET signature = ? WHERE path = ? AND digest = ?", (settled, path, digest))
        return not same

    def sync(
        self,
        within: Collection[Path] | None,
        progress: Callable[[IndexProgress], None],
        should_stop: Callable[[], bool],
        *,
        patient: bool,
    ) -> Changes:
        """Catch up with everything, or with what lies at or below some paths.

        Unless `patient`, documents that take long to read are postponed.
        """
        settings = self._settings
        if within is not None and (settings.follow_links or len(within) > _MOST_SEPARATE_PATHS):
            within = None
        self._expire_if_read_otherwise()
        # Read before the scan: a note that another process adds meanwhile must not look deleted.
        where = EVERYTHING if within is None else under(within, "path")
        with self._index.read() as db:
            indexed = dict(db.execute(f"SELECT path, signature FROM notes WHERE {where.sql}", where.values).fetchall())
            skipped = {row["path"]: row for row in db.execute(f"SELECT * FROM skipped WHERE {where.sql}", where.values)}
        own = [settings.home, settings.model_cache]
        scan = Scanner(self._sources(), own, follow_links=settings.follow_links).scan(within)
        stale = [
            path
            for path, signature in scan.files.items()
            if signature != (skipped[path]["signature"] if path in skipped else indexed.get(path))
            and (path not in indexed or path in skipped or self.has_changed(path, indexed[path]))
        ]
        changes = Changes()
        self._read(stale, scan, indexed.keys(), changes, progress)
        # Removals come last, so that a renamed note finds its old vectors.
        gone = [
            path
            for path in {*indexed, *skipped}
            if path not in scan.files and path not in scan.skipped
            if not any(map(Path(path).is_relative_to, scan.kept))
        ]
        unlisted = {
            path: reason
            for path, reason in scan.skipped.items()
            if path not in skipped or skipped[path]["reason"] != reason
        }
        if gone or unlisted:
            with writing(self._index) as writer:
                for path in gone:
                    writer.remove(path)
                for path, reason in unlisted.items():
                    writer.skip(path, reason, None, keep_note=Path(path) in scan.kept)
        changes.removed = sum(path in indexed and Path(path) not in scan.kept for path in [*gone, *unlisted])
        return changes

    def _read(
        self,
        paths: list[str],
        scan: Scan,
        indexed: Collection[str],
        changes: Changes,
        progress: Callable[[IndexProgress], None],
    ) -> None:
        done = 0
        if paths:
            progress(IndexProgress(stage="reading", done=0, total=len(paths)))
        for batch in self._batches(paths):
            with writing(self._index) as writer:
                for path, outcome in batch:
                    if isinstance(outcome, str):
                        writer.skip(path, outcome, scan.files[path])
                        continue
                    writer.put(outcome)
                    changes.updated += path in indexed
                    changes.added += path not in indexed
            done += len(batch)
            progress(IndexProgress(stage="reading", done=done, total=len(paths)))

    def _batches(self, paths: list[str]) -> Iterator[list[tuple[str, PreparedNote | str]]]:
        batch: list[tuple[str, PreparedNote | str]] = []
        due = time.monotonic() + _COMMIT_SECONDS
        for path in paths:
            try:
                batch.append((path, load_note(Path(path), self._settings.date_order)))
            except UnreadableFileError as error:
                batch.append((path, str(error)))
            if time.monotonic() > due:
                yield batch
                batch, due = [], time.monotonic() + _COMMIT_SECONDS
        if batch:
            yield batch

    def _expire_if_read_otherwise(self) -> None:
        order = self._settings.date_order or ""
        with self._index.read() as db:
            if (get_meta(db, "date_order") or "") == order:
                return
        with self._index.write() as db:
            db.execute("UPDATE notes SET signature = ''")
            set_meta(db, "date_order", order)
